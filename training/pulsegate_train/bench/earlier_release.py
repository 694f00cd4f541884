"""Runs a benchmark with the code and models of an earlier commit, for a comparison in one run."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from pulsegate.errors import InputError
from pulsegate_train.workspace import Workspace

_CHECKOUT = Path(__file__).parents[3]


def run_at(commit: str, benchmark: str, workspace: Workspace) -> None:
    """That commit's own benchmark runs, so its tables have the rows that it had."""
    command = ["git", "-C", str(_CHECKOUT), "archive", "--end-of-options", commit]
    archive = subprocess.run(command, capture_output=True, check=False)
    if archive.returncode:
        raise InputError(f"cannot check out {commit}: {archive.stderr.decode().strip()}")
    options = {name: getattr(workspace, name) for name in ("data", "utiris", "mmu", "effort")}
    options |= {"only": benchmark, "seed": workspace.seed, "work": workspace.work / commit}
    arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
    click.echo(f"\nAt {commit}:")
    with TemporaryDirectory() as folder:
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        sources = os.pathsep.join(str(Path(folder, each)) for each in ("edge", "training"))
        main = "from pulsegate_train.cli import main; main()"
        ran = subprocess.run(
            [sys.executable, "-c", main, "bench", *arguments],
            env=os.environ | {"PYTHONPATH": sources},
            check=False,
        )
    if ran.returncode:
        raise InputError(f"the benchmark {benchmark} did not run at {commit}")

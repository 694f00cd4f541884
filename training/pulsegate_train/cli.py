"""The `pulsegate-train` command."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import click

from pulsegate.cli.common import run_commands, tell
from pulsegate.errors import InputError
from pulsegate.models import SHIPPED
from pulsegate_train.workshop import Workshop

F = TypeVar("F", bound=Callable[..., Any])
_PARTS = ("fingerprint", "ecg", "sclera", "fusion")
_BENCHMARKS = ("fingerprints", "search", "qrs", "liveness", "heart_identity", "eyes", "decisions")
_NEED_UTIRIS = ("eyes", "decisions")
_EXISTING = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


def _shared_options(command: F) -> F:
    for option in (
        click.option(
            "--data", type=_EXISTING, envvar="PULSEGATE_DATA", required=True, help="The data sets."
        ),
        click.option("--minex", type=_EXISTING, help="NIST's whole MINEX III validation folder."),
        click.option(
            "--work",
            type=_FOLDER,
            default=Path.home() / ".cache/pulsegate",
            help="Checkpoints and caches.",
        ),
        click.option("--seed", type=click.IntRange(0), default=0),
        click.option(
            "--effort", type=click.FloatRange(0.001), default=1.0, help="Scales steps and samples."
        ),
    ):
        command = option(command)
    return command


def _module(name: str, extra: str) -> Any:
    try:
        return import_module(f"pulsegate_train.{name}")
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is missing; install Pulsegate's [{extra}] extra") from error


@click.group("pulsegate-train")
def commands() -> None:
    """Train and measure Pulsegate's models."""


@commands.command("all")
@_shared_options
@click.option(
    "--out", type=_FOLDER, default="build/models", help="Where the models go (build/models)."
)
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Train just these parts.")
def train_all(only: tuple[str, ...], **places: Any) -> None:
    """Train, export and calibrate every model. Run it again to resume."""
    _module("recipe", "train").train(Workshop(**places), only or _PARTS)
    tell(f"the models are in {places['out']}")


@commands.command()
@_shared_options
@click.option(
    "--utiris", type=_EXISTING, help="UTIRIS colour images, for the eye and the decision."
)
@click.option("--only", type=click.Choice(_BENCHMARKS), multiple=True, help="Run just these.")
def bench(only: tuple[str, ...], **places: Any) -> None:
    """Measure the installed models on the test sets, and print the tables."""
    _module("bench.report", "bench").use_one_thread()
    for name in only or _BENCHMARKS:
        if name in _NEED_UTIRIS and not places["utiris"] and not only:
            tell(f"skipping {name}, which needs --utiris")
        else:
            _module(f"bench.{name}", "bench").run(Workshop(out=SHIPPED, **places))


def main() -> None:
    run_commands(commands)

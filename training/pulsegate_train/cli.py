"""The `pulsegate-train` command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import click

from pulsegate.cli.common import run_commands, tell
from pulsegate.errors import InputError
from pulsegate.recognition.models import EARLIER, SHIPPED
from pulsegate_train.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])
_PARTS = (
    "fingerprint",
    "ecg",
    "sclera",
    "fusion",
    "parallel",
    "face",
    "iris",
    "border",
    "densenet",
)
# Each benchmark, with the option that it cannot do without.
_BENCHMARKS = {
    "fingerprints": "data",
    "search": "data",
    "crowd": "data",
    "qrs": "data",
    "liveness": "data",
    "heart_identity": "data",
    "front_ends": "data",
    "learning": "data",
    "self_check": "data",
    "sheets": "data",
    "eyes": "utiris",
    "assurance": "utiris",
    "eye_search": "utiris",
    "eye_distance": "utiris",
    "decisions": "utiris",
    "parallel": "utiris",
    "fusers": "utiris",
    "faces": "data",
    "irises": "mmu",
    "border": "mmu",
    "finger_mode": "data",
    "finger_residue": "data",
    "door": "utiris",
    "enrolment": "data",
    "interfaces": "data",
    "policy": "data",
    "fleet": "data",
}
_EXISTING = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


def _options(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def _data_option(required: bool) -> Callable[[Any], Any]:
    return click.option(
        "--data", type=_EXISTING, envvar="PULSEGATE_DATA", required=required, help="The data sets."
    )


_run_options = _options(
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
)
_training_options = _options(
    _data_option(required=True),
    click.option("--minex", type=_EXISTING, help="NIST's whole MINEX III validation folder."),
    _run_options,
)
_eye_options = _options(
    click.option("--utiris", type=_EXISTING, help="UTIRIS colour images."),
    click.option("--mmu", type=_EXISTING, help="MMU1 infrared images, as <person>/<side>/."),
)


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    """The commands import what they need when run, so that help works without the extras."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is missing; install Pulsegate's [{extra}] extra") from error


@click.group("pulsegate-train")
def commands() -> None:
    """Train and measure Pulsegate's models."""


@commands.command("all")
@_training_options
@click.option(
    "--out", type=_FOLDER, default="build/models", help="Where the models go (build/models)."
)
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Train just these parts.")
@_needing("train")
def train_all(only: tuple[str, ...], **places: Any) -> None:
    """Train, export and calibrate every model. Run it again to resume."""
    from pulsegate_train.recipe import train

    train(Workspace(**places), only or _PARTS)
    tell(f"the models are in {places['out']}")


@commands.command()
@click.argument("folder", type=_EXISTING)
@click.option("--into", type=_EXISTING, default=SHIPPED, help="The installed models (models_onnx).")
def install(folder: Path, into: Path) -> None:
    """Install the models in FOLDER, and keep those that enrolled templates still need."""
    from pulsegate_train.install import install as install_models

    installed = install_models(folder, into)
    tell(f"installed: {', '.join(installed.changed) or 'nothing new'}")
    for name in installed.kept:
        tell(f"the replaced models are kept in {into / EARLIER / name}")


@commands.command()
@_training_options
@_eye_options
@click.option("--only", type=click.Choice(list(_BENCHMARKS)), multiple=True, help="Run just these.")
@click.option("--beside", metavar="COMMIT", help="Follow each with that commit's own run of it.")
@_needing("bench")
def bench(only: tuple[str, ...], beside: str | None, **places: Any) -> None:
    """Measure the installed models on the test sets, and print the tables."""
    from pulsegate_train.bench.earlier_release import run_at
    from pulsegate_train.bench.report import use_one_thread

    use_one_thread()
    workspace = Workspace(out=SHIPPED, **places)
    for name in only or _BENCHMARKS:
        if not places[_BENCHMARKS[name]] and not only:
            tell(f"skipping {name}, which needs --{_BENCHMARKS[name]}")
            continue
        import_module(f"pulsegate_train.bench.{name}").run(workspace)
        if beside:
            run_at(beside, name, workspace)


@commands.command()
@_data_option(required=False)
@click.option("--fvc", type=_EXISTING, help="FVC2004, with files such as DB1_B/101_1.tif.")
@click.option("--mitbih", type=_EXISTING, help="MIT-BIH, with records such as 100.hea.")
@click.option("--sbvpi", type=_EXISTING, help="SBVPI, with files such as 1/1L_s_1.jpg.")
@_eye_options
@_run_options
@click.option(
    "--out", type=_FOLDER, default="build/reproduce", help="For the report (build/reproduce)."
)
@_needing("train")
def reproduce(
    out: Path, fvc: Path | None, mitbih: Path | None, sbvpi: Path | None, **places: Any
) -> None:
    """Run the papers' comparisons, and write one report. Any set not given is generated."""
    from pulsegate_train.bench.report import use_one_thread
    from pulsegate_train.reproduce.report import write_report
    from pulsegate_train.reproduce.sources import OwnFolders

    use_one_thread()
    with TemporaryDirectory() as empty:
        workspace = Workspace(places.pop("data") or Path(empty), SHIPPED, **places)
        report = write_report(workspace, OwnFolders(fvc, mitbih, sbvpi), out)
    tell(f"the report is {report}")


def main() -> None:
    run_commands(commands)

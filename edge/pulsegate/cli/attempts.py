"""Commands for one attempt."""

from pathlib import Path
from typing import Any

import click

from pulsegate.cli.common import DENIED, UNUSABLE, recogniser, sample_options, say, tell
from pulsegate.cli.devices import on_sensors
from pulsegate.errors import InputError
from pulsegate.sources import FILES

Paths = tuple[Path, ...]


@click.command()
@click.argument("name")
@sample_options
def verify(name: str, **samples: Any) -> None:
    """One attempt as NAME. With files, the lock stays still."""
    _attempt(name, **samples)


@click.command()
@sample_options
def identify(**samples: Any) -> None:
    """One attempt as anyone enrolled. With files, the lock stays still."""
    _attempt(None, **samples)


def _attempt(
    name: str | None,
    mode: str | None,
    dpi: float,
    rate: float | None,
    column: str | None,
    **files: Paths,
) -> None:
    report: dict[str, Any]
    if any(files.values()):
        from pulsegate.files.samples import SampleReader
        from pulsegate.operations.admission import admit_samples

        if len(files["ecg"]) > 1:
            raise InputError("an attempt takes one --ecg")
        engine, reader = recogniser(mode), SampleReader(dpi, rate, column)
        claim = None if name is None else engine.store.person(name)
        samples = {
            trait: [reader.read(trait, path) for path in each] for trait, each in files.items()
        }
        report = admit_samples(engine, claim, samples).report(engine.settings, FILES)
    else:
        report = on_sensors(mode, action="attempt", name=name)
    context = click.get_current_context()
    if report["outcome"] == "fault":
        tell(f"pulsegate: {report['reason']}")
        if context.meta.get("json"):
            say(report, "")
        context.exit(UNUSABLE)
    say(report, f"granted: {report['person']}" if report["granted"] else report["reason"])
    context.exit(0 if report["granted"] else DENIED)

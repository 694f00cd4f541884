"""Commands for one attempt."""

from pathlib import Path
from typing import Any

import click

from pulsegate.cli.common import DENIED, UNUSABLE, recogniser, sample_options, say, tell
from pulsegate.cli.door import on_sensors
from pulsegate.errors import InputError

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
    name: str | None, finger: Paths, eye: Paths, ecg: Paths, dpi: float, rate: float | None
) -> None:
    from pulsegate.controller.requests import Request

    if finger or eye or ecg:
        from pulsegate.files.ecg import read_ecg
        from pulsegate.files.samples import SampleReader
        from pulsegate.operations.attempt import attempt_on_samples

        if len(ecg) > 1:
            raise InputError("an attempt takes one --ecg")
        engine, reader = recogniser(), SampleReader(dpi)
        claim = None if name is None else engine.store.person(name)
        images = {
            trait: [reader.read(trait, path) for path in paths]
            for trait, paths in (("fingerprint", finger), ("sclera", eye))
        }
        decision = attempt_on_samples(
            engine, claim, images, read_ecg(ecg[0], rate) if ecg else None
        )
        report: dict[str, Any] = decision.report(engine.settings.mode, "files")
    else:
        report = on_sensors(Request(action="attempt", name=name))
    context = click.get_current_context()
    if report["outcome"] == "fault":
        tell(f"pulsegate: {report['reason']}")
        if context.meta.get("json"):
            say(report, "")
        context.exit(UNUSABLE)
    say(report, f"granted: {report['person']}" if report["granted"] else report["reason"])
    context.exit(0 if report["granted"] else DENIED)

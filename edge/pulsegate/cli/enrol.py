"""The command that enrols."""

from pathlib import Path
from typing import Any

import click

from pulsegate.cli.common import FILE, progress, recogniser, sample_options, say
from pulsegate.cli.devices import on_sensors
from pulsegate.cli.people import counts
from pulsegate.errors import InputError, PoorSampleError
from pulsegate.recognition.fusion.modes import SAMPLE_NAMES
from pulsegate.sources import FILES

_TRAITS = {name: trait for trait, name in SAMPLE_NAMES.items()} | {"duress": "duress"}


@click.command()
@click.argument("name")
@click.option("--consent", is_flag=True, help="The person has agreed to be enrolled.")
@click.option("--waive", type=click.Choice(["finger", "eye"]), help="They cannot give this trait.")
@click.option("--only", type=click.Choice(list(_TRAITS)), multiple=True, help="From the sensors.")
@click.option("--duress", type=FILE, multiple=True, help="An image of their duress finger.")
@sample_options
def enroll(
    name: str,
    consent: bool,
    waive: str | None,
    only: tuple[str, ...],
    mode: str | None,
    dpi: float,
    rate: float | None,
    column: str | None,
    **by_trait: tuple[Path, ...],
) -> None:
    """Enrol NAME, or add samples to them: from files, or else from the sensors."""
    if not consent:
        raise InputError("enrolment needs the person's consent; ask, then pass --consent")
    waived = _TRAITS[waive] if waive else None
    report: dict[str, Any]
    if files := [(trait, path) for trait in _TRAITS.values() for path in by_trait[trait]]:
        from pulsegate.files.samples import SampleReader
        from pulsegate.operations.enrolment import Enrolment, matched_as

        if only:
            raise InputError("--only is for the sensors; with files, give just those to add")
        enrolment = Enrolment(recogniser(mode), name, FILES, waived)
        reader = SampleReader(dpi, rate, column)
        for trait, path in progress(files, "samples"):
            try:
                enrolment.add(trait, reader.read(matched_as(trait), path))
            except PoorSampleError as refusal:
                raise InputError(f"{path} is too poor to enrol: {refusal}") from refusal
        report = enrolment.commit()
    else:
        traits = [_TRAITS[each] for each in only]
        report = on_sensors(mode, action="enrol", name=name, only=traits, waived=waived)
    lines = [f"enrolled {report['person']}: {counts(report['added'])}"]
    if "verified" in report:
        lines.append(
            "A fresh attempt " + ("passed." if report["verified"] else "failed; enrol again.")
        )
    if "waiver" in report:
        lines.append(report["waiver"]["advice"])
    say(report, "\n".join(lines))

"""The command that enrols."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pulsegate.cli import common
from pulsegate.cli.common import FILE, mode_option, progress, sample_options, say, store
from pulsegate.cli.devices import on_sensors
from pulsegate.cli.people import counts
from pulsegate.errors import InputError, PoorSampleError
from pulsegate.events import FILES
from pulsegate.recognition.traits.catalogue import DURESS, TRAITS, trait_of

if TYPE_CHECKING:
    from pulsegate.people.application import Application

_KINDS = {trait.option: trait.name for trait in TRAITS.values()} | {DURESS: DURESS}
_WAIVABLE = [trait.option for trait in TRAITS.values() if trait.can_be_waived]


@click.command()
@click.argument("name")
@click.option("--consent", is_flag=True, help="The person has agreed to be enrolled.")
@click.option("--badge", help="The ID that they type at a kiosk.")
@click.option("--new", "is_new", is_flag=True, help="They are not the NAME who is on the roster.")
@click.option("--add", "is_vouched_for", is_flag=True, help="These are NAME's, though none match.")
@click.option("--waive", type=click.Choice(_WAIVABLE), help="They cannot give this trait.")
@click.option("--only", type=click.Choice(list(_KINDS)), multiple=True, help="From the sensors.")
@click.option(f"--{DURESS}", type=FILE, multiple=True, help="An image of their duress finger.")
@mode_option
@sample_options
def enroll(waive: str | None, only: tuple[str, ...], mode: str | None, **options: Any) -> None:
    """Enrol NAME, or add samples to them: from files, or else from the sensors."""
    from pulsegate.people.application import Application

    files = [(kind, path) for kind in _KINDS.values() for path in options.pop(kind)]
    reading = {name: options.pop(name) for name in ("dpi", "rate", "column")}
    options["waived"] = _KINDS[waive] if waive else None
    application = Application(origin=common.origin(FILES.source), **options)
    if files and only:
        raise InputError("--only is for the sensors; with files, give just those to add")
    if files:
        report = _from_files(application, files, reading, mode)
    else:
        report = on_sensors(mode, action="enrol", only=[_KINDS[each] for each in only], **options)
    lines = [f"enrolled {report['person']}: {counts(report['added'])}"]
    if "verified" in report:
        lines.append(
            "A fresh attempt " + ("passed." if report["verified"] else "failed; add more.")
        )
    if "waiver" in report:
        lines.append(report["waiver"]["advice"])
    if "duress_alarm" in report:
        lines.append(report["duress_alarm"])
    say(report, "\n".join(lines))


def _from_files(
    application: "Application",
    files: list[tuple[str, Path]],
    reading: dict[str, Any],
    mode: str | None,
) -> dict[str, Any]:
    from pulsegate.files.samples import SampleReader
    from pulsegate.people.enrolment import Enrolment
    from pulsegate.recognition.gallery import Gallery

    galleries = partial(Gallery, common.pipeline(mode), store().templates)
    enrolment = Enrolment(store(), common.settings(mode), galleries, application)
    reader = SampleReader(**reading)
    for kind, path in progress(files, "samples"):
        try:
            enrolment.add(kind, reader.read(trait_of(kind), path))
        except PoorSampleError as refusal:
            raise InputError(f"{path} is too poor to enrol: {refusal}") from refusal
    return enrolment.commit()

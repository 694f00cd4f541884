"""Commands for the roster and the log."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from pulsegate.cli.common import home, json_option, progress, recogniser, sample_options, say
from pulsegate.cli.door import on_sensors
from pulsegate.errors import InputError, PoorSampleError

Paths = tuple[Path, ...]


@click.command()
@click.argument("name")
@click.option("--consent", is_flag=True, help="The person has agreed to be enrolled.")
@sample_options
def enroll(
    name: str, consent: bool, finger: Paths, eye: Paths, ecg: Paths, dpi: float, rate: float | None
) -> None:
    """Enrol NAME, or add samples to them: from files, or else from the sensors."""
    from pulsegate.controller.requests import Request

    if not consent:
        raise InputError("enrolment needs the person's consent; ask, then pass --consent")
    by_trait = {"fingerprint": finger, "sclera": eye, "ecg": ecg}
    if files := [(trait, path) for trait, paths in by_trait.items() for path in paths]:
        from pulsegate.files.samples import SampleReader
        from pulsegate.operations.enrolment import Enrolment

        enrolment, reader = Enrolment(recogniser(), name, "files"), SampleReader(dpi, rate)
        for trait, path in progress(files, "samples"):
            try:
                enrolment.add(trait, reader.read(trait, path))
            except PoorSampleError as refusal:
                raise InputError(f"{path} is too poor to enrol: {refusal}") from refusal
        report: dict[str, Any] = enrolment.commit()
    else:
        report = on_sensors(Request(action="enrol", name=name))
    say(report, f"enrolled {report['person']}: {_counts(report['added'])}")


@click.command()
@json_option
def people() -> None:
    """List who is enrolled."""
    with closing(home().open_store()) as store:
        listed = store.listing()
    lines = [f"{each.name}\t{each.consented_at}\t{_counts(each.samples)}" for each in listed]
    say([asdict(each) for each in listed], "\n".join(lines) or "nobody is enrolled")


@click.command()
@click.argument("name")
@json_option
def erase(name: str) -> None:
    """Remove NAME and their templates, and their name from the log."""
    with closing(home().open_store()) as store:
        person = store.person(name)
        store.erase(person)
    say({"erased": person.name}, f"erased {person.name}")


@click.command()
@click.option("--last", type=click.IntRange(1, 10**9), default=50, help="How many events (50).")
@json_option
def log(last: int) -> None:
    """Show the latest events."""
    with closing(home().open_store()) as store:
        events = [asdict(event) for event in store.events(last)]
    lines = ["\t".join(value or "-" for value in event.values()) for event in events]
    say(events, "\n".join(lines) or "the log is empty")


def _counts(samples: dict[str, int]) -> str:
    return ", ".join(f"{count} {trait}" for trait, count in samples.items())

"""Commands that show how well the product works, and why."""

from pathlib import Path
from typing import Any

import click

from pulsegate.cli.common import (
    FILE,
    OUT,
    chosen_models,
    home,
    json_option,
    keep_apart,
    models_option,
    origin,
    reader_options,
    say,
    store,
)
from pulsegate.cli.devices import ask_controller
from pulsegate.errors import InputError
from pulsegate.recognition.traits.catalogue import TRAITS

_PICTURE_KINDS = ("png", "jpg", "jpeg", "svg", "pdf")


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--trial", metavar="NAME", help="A field trial of this door, in place of FILE.")
@click.option("--out", type=OUT, required=True, help="REPORT.html, or DET.csv, .svg, .pdf, .png")
@click.option("--against", type=FILE, help="Another system's scores of the same pairs.")
@click.option("--distances", is_flag=True, help="Lower scores in FILE are more alike.")
@click.option("--by", metavar="COLUMN", help="Give the rates for each value of this column.")
@click.option("--people", type=FILE, help="A table with the columns person and that of --by.")
@json_option
def report(
    file: Path | None,
    trial: str | None,
    out: Path,
    against: Path | None,
    distances: bool,
    by: str | None,
    people: Path | None,
) -> None:
    """Report error rates from a trial, or from the output of `score` or `replay`."""
    from pulsegate.evaluation.reports.people import Subgroups
    from pulsegate.evaluation.reports.sources import read_results, read_scores
    from pulsegate.evaluation.reports.writing import check_suffix, write_report
    from pulsegate.evaluation.trials.findings import findings

    check_suffix(out)
    keep_apart(out, file, against, people)
    if people and not by:
        raise InputError("--people needs --by, to name one of its columns")
    subgroups = Subgroups.read(by, people) if by else None
    if file and trial is None:
        found = read_results(file, distances, subgroups)
    elif trial is not None and not file:
        found = findings(store(), trial)
        if subgroups:
            found = subgroups.applied_to(found)
    else:
        raise InputError("give either a FILE or --trial NAME")
    summary = write_report(found, out, read_scores(against, distances=False) if against else None)
    say(summary.facts, "\n".join([*summary.lines, f"wrote {out}"]))


@click.command()
@click.argument("trait", type=click.Choice(list(TRAITS)))
@click.argument("file", type=FILE)
@click.option("--out", type=OUT, required=True, metavar="PICTURE.png")
@models_option
@reader_options
@json_option
def inspect(trait: str, file: Path, out: Path, models: Path | None, **reading: Any) -> None:
    """Draw what the pipeline saw in one sample, even one that it refuses."""
    from pulsegate.evaluation.reports.inspection import inspect_sample
    from pulsegate.files.output import replacing
    from pulsegate.files.samples import SampleReader
    from pulsegate.recognition.pipeline import all_matchers

    keep_apart(out, file)
    kind = out.suffix.lower().lstrip(".") or "png"
    if kind not in _PICTURE_KINDS:
        raise InputError(f"{out} must end in .png, .jpg, .svg or .pdf")
    sample = SampleReader(**reading).read(trait, file)
    seen = inspect_sample(all_matchers(chosen_models(models))[trait], sample)
    with replacing(out) as picture:
        seen.figure.savefig(picture, format=kind, dpi=110)
    say(seen.facts | {"out": str(out)}, f"{file}: {seen.verdict}\nwrote {out}")


@click.command("field-report")
@click.option("--trial", metavar="NAME", help="Add the error rates of this field trial.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True)
@json_option
def field_report(trial: str | None, out: Path) -> None:
    """Write this door's timings and error rates as JSON, with no personal data. Nothing is sent."""
    from pulsegate.evaluation.field_report import report
    from pulsegate.evaluation.field_report.machine import Machine
    from pulsegate.evaluation.trials.running import TrialEvent
    from pulsegate.files.output import replacing
    from pulsegate.sim.people import GeneratedPerson

    name = None if trial is None else store().trials.named(trial).name
    with replacing(out, public=True) as file:
        service = ask_controller(action="status")
        found = report.field_report(
            store(), home().settings, service, name, Machine(), GeneratedPerson.from_seed
        )
        file.write(f"{report.readable(found)}\n".encode())
    if name:
        store().log(TrialEvent.REPORT, None, origin(), name)
    say({"out": str(out)}, f"wrote {out}; nothing was sent, so read it before you pass it on")

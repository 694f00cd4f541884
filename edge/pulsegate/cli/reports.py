"""Commands that show how well the product works, and why."""

from dataclasses import asdict
from pathlib import Path

import click

from pulsegate.cli.common import FILE, json_option, reader_options, say, store
from pulsegate.errors import InputError
from pulsegate.recognition.traits.catalogue import TRAITS

_OUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--trial", metavar="NAME", help="A field trial of this door, in place of FILE.")
@click.option("--out", type=_OUT, required=True, metavar="REPORT.html")
@json_option
def report(file: Path | None, trial: str | None, out: Path) -> None:
    """Make one HTML file of error rates from a trial, or the output of `score` or `replay`."""
    from pulsegate.files.output import replacing
    from pulsegate.trials.reports.page import percent
    from pulsegate.trials.reports.report import report_on_trial
    from pulsegate.trials.reports.score_report import report_on_scores
    from pulsegate.trials.reports.sources import ScoreFile, read_results

    if file and trial is None:
        _keep_apart(file, out)
        found = read_results(file)
    elif trial is not None and not file:
        from pulsegate.trials.findings import findings

        found = findings(store(), trial)
    else:
        raise InputError("give either a FILE or --trial NAME")
    made = report_on_scores(found) if isinstance(found, ScoreFile) else report_on_trial(found)
    with replacing(out) as html:
        html.write(made.html().encode())
    lines = [
        f"{name}: {percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)}),"
        f" {rate.count:,} of {rate.total:,}" + f"; {rate.shortfall}" * bool(rate.shortfall)
        if rate.total
        else f"{name}: no data"
        for name, rate in made.headline.items()
    ]
    rates = {name: asdict(rate) for name, rate in made.headline.items()}
    summary = {"out": str(out), "rates": rates, "too_little_data": made.shortfalls()}
    say(summary, "\n".join([*lines, f"wrote {out}"]))


@click.command()
@click.argument("trait", type=click.Choice(list(TRAITS)))
@click.argument("file", type=FILE)
@click.option("--out", type=_OUT, required=True, metavar="PICTURE.png")
@reader_options
@json_option
def inspect(
    trait: str, file: Path, out: Path, dpi: float | None, rate: float | None, column: str | None
) -> None:
    """Draw what the pipeline saw in one sample, even one that it refuses."""
    from pulsegate.files.output import replacing
    from pulsegate.files.samples import SampleReader
    from pulsegate.recognition.models import Models
    from pulsegate.recognition.traits.matcher import all_matchers
    from pulsegate.trials.reports.inspection import inspect_sample

    _keep_apart(file, out)
    if (kind := out.suffix.lower().lstrip(".") or "png") not in (
        "png",
        "jpg",
        "jpeg",
        "svg",
        "pdf",
    ):
        raise InputError(f"{out} must end in .png, .jpg, .svg or .pdf")
    sample = SampleReader(dpi, rate, column).read(trait, file)
    seen = inspect_sample(all_matchers(Models())[trait], sample)
    with replacing(out) as picture:
        seen.figure.savefig(picture, format=kind, dpi=110)
    say(seen.facts | {"out": str(out)}, f"{file}: {seen.verdict}\nwrote {out}")


def _keep_apart(source: Path, out: Path) -> None:
    if source.exists() and out.exists() and out.samefile(source):
        raise InputError(f"--out would overwrite {source}")

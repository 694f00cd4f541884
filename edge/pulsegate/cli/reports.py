"""Commands that show how well the product works, and why."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pulsegate.cli.common import (
    FILE,
    chosen_models,
    json_option,
    models_option,
    reader_options,
    say,
    store,
)
from pulsegate.errors import InputError
from pulsegate.recognition.traits.catalogue import TRAITS

if TYPE_CHECKING:
    from pulsegate.trials.reports.page import Report
    from pulsegate.trials.reports.records import Trial
    from pulsegate.trials.reports.sources import ScoreFile

_OUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--trial", metavar="NAME", help="A field trial of this door, in place of FILE.")
@click.option("--out", type=_OUT, required=True, help="REPORT.html, or DET.csv, .svg, .pdf, .png")
@click.option("--against", type=FILE, help="Another system's scores of the same pairs.")
@click.option("--distances", is_flag=True, help="Lower scores in FILE are more alike.")
@click.option("--by", default="", metavar="COLUMN", help="Give a replay's rates by this column.")
@json_option
def report(
    file: Path | None, trial: str | None, out: Path, against: Path | None, distances: bool, by: str
) -> None:
    """Report error rates from a trial, or from the output of `score` or `replay`."""
    from pulsegate.trials.findings import findings
    from pulsegate.trials.reports import det
    from pulsegate.trials.reports.page import percent
    from pulsegate.trials.reports.sources import ScoreFile, read_results

    if bool(file) == (trial is not None):
        raise InputError("give either a FILE or --trial NAME")
    if out.suffix.lower() not in ("", ".html", ".htm", *det.SUFFIXES):
        raise InputError(f"{out} must end in .html, {', '.join(det.SUFFIXES)}")
    if trial is not None and (by or distances):
        raise InputError("--by and --distances need a FILE")
    for source in filter(None, (file, against)):
        _keep_apart(source, out)
    found = read_results(file, distances, by) if file else findings(store(), trial or "")
    curves, lines = det.curves_of(found), []
    summary: dict[str, object] = {"out": str(out)}
    if against:
        other = read_results(against)
        if not (isinstance(found, ScoreFile) and isinstance(other, ScoreFile)):
            raise InputError("--against compares two score files")
        gap = det.paired_difference(found, other)
        curves |= det.curves_of(replace(other, name=f"against {other.name}"))
        summary["eer_difference"] = asdict(gap)
        lines.append(f"EER difference: {gap.value:+.2%} ({gap.low:+.2%} to {gap.high:+.2%})")
    summary["eer"] = rates = {name: each.equal_error_rate() for name, each in curves.items()}
    lines = [*(f"EER, {name}: {percent(rate)}" for name, rate in rates.items()), *lines]
    if out.suffix.lower() in det.SUFFIXES:
        det.write_curves(out, curves)
    else:
        made = _write_html(found, out)
        summary["rates"] = {name: asdict(rate) for name, rate in made.headline.items()}
        summary["too_little_data"] = made.shortfalls()
        lines += made.headline_lines()
    say(summary, "\n".join([*lines, f"wrote {out}"]))


def _write_html(found: "ScoreFile | Trial", out: Path) -> "Report":
    from pulsegate.files.output import replacing
    from pulsegate.trials.reports.report import report_on_trial
    from pulsegate.trials.reports.score_report import report_on_scores
    from pulsegate.trials.reports.sources import ScoreFile

    made = report_on_scores(found) if isinstance(found, ScoreFile) else report_on_trial(found)
    with replacing(out) as html:
        html.write(made.html().encode())
    return made


@click.command()
@click.argument("trait", type=click.Choice(list(TRAITS)))
@click.argument("file", type=FILE)
@click.option("--out", type=_OUT, required=True, metavar="PICTURE.png")
@models_option
@reader_options
@json_option
def inspect(trait: str, file: Path, out: Path, models: Path | None, **reading: Any) -> None:
    """Draw what the pipeline saw in one sample, even one that it refuses."""
    from pulsegate.files.output import replacing
    from pulsegate.files.samples import SampleReader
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
    sample = SampleReader(**reading).read(trait, file)
    seen = inspect_sample(all_matchers(chosen_models(models))[trait], sample)
    with replacing(out) as picture:
        seen.figure.savefig(picture, format=kind, dpi=110)
    say(seen.facts | {"out": str(out)}, f"{file}: {seen.verdict}\nwrote {out}")


def _keep_apart(source: Path, out: Path) -> None:
    if source.exists() and out.exists() and out.samefile(source):
        raise InputError(f"--out would overwrite {source}")

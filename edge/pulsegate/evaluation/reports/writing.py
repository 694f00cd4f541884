"""Writes a report as a page, or its DET curves alone, by the ending of the file's name."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pulsegate.errors import InputError
from pulsegate.evaluation.reports.charts import det_figure
from pulsegate.evaluation.reports.page import percent
from pulsegate.evaluation.reports.people import trials_by_subgroup
from pulsegate.evaluation.reports.rates import Scores
from pulsegate.evaluation.reports.records import Trial
from pulsegate.evaluation.reports.report import report_on_trial
from pulsegate.evaluation.reports.score_file import ScoreFile
from pulsegate.evaluation.reports.score_report import (
    comparison,
    paired_difference,
    report_on_scores,
)
from pulsegate.evaluation.reports.transactions import Transactions
from pulsegate.files.output import replacing
from pulsegate.files.tables import write_table

_PAGE_SUFFIXES = ("", ".html", ".htm")
_CURVE_SUFFIXES = (".csv", ".svg", ".pdf", ".png")


@dataclass(frozen=True)
class ReportSummary:
    """A report's main figures, as data and as lines of text."""

    facts: dict[str, object]
    lines: list[str]


def check_suffix(out: Path) -> None:
    if out.suffix.lower() not in (*_PAGE_SUFFIXES, *_CURVE_SUFFIXES):
        raise InputError(f"{out} must end in .html, {', '.join(_CURVE_SUFFIXES)}")


def write_report(
    found: ScoreFile | Trial, out: Path, against: ScoreFile | None = None
) -> ReportSummary:
    curves, compared = _curves_of(found), []
    summary = ReportSummary({"out": str(out), "models": found.models}, [])
    if against:
        if not isinstance(found, ScoreFile):
            raise InputError("--against compares two score files")
        if against.name == found.name:
            against = replace(against, name=f"{against.name} (against)")
        difference = paired_difference(found, against)
        curves |= _curves_of(against)
        compared = [comparison(against, curves, difference)]
        summary.facts["eer_difference"] = asdict(difference)
        summary.lines.append(f"EER difference: {difference}")
    curves |= _subgroup_curves(found)
    summary.facts["eer"] = rates = {name: each.equal_error_rate() for name, each in curves.items()}
    summary.lines[:0] = [f"EER, {name}: {percent(rate)}" for name, rate in rates.items()]
    if out.suffix.lower() in _CURVE_SUFFIXES:
        _write_curves(out, curves)
        return summary
    report = report_on_scores(found) if isinstance(found, ScoreFile) else report_on_trial(found)
    report = replace(report, sections=[*compared, *report.sections])
    with replacing(out, public=True) as page:
        page.write(report.html().encode())
    summary.facts["rates"] = {name: asdict(rate) for name, rate in report.headline.items()}
    summary.facts["too_little_data"] = report.shortfalls()
    if report.subgroups:
        summary.facts["subgroups"] = {
            group: {name: asdict(rate) for name, rate in rates.items()}
            for group, rates in report.subgroups.items()
        }
    summary.lines.extend(report.headline_lines())
    return summary


def _curves_of(found: ScoreFile | Trial) -> dict[str, Scores]:
    """The scores of each DET curve, by file or by trait. Refused samples are left out."""
    if isinstance(found, ScoreFile):
        compared = {found.name: found.comparisons.completed()}
    else:
        traits = sorted({trait for attempt in found.attempts for trait in attempt.evidence})
        compared = dict(zip(traits, map(Transactions(found).comparisons, traits), strict=True))
    return {name: scores for name, each in compared.items() if (scores := each.both_sides())}


def _subgroup_curves(found: ScoreFile | Trial) -> dict[str, Scores]:
    """The curves of each subgroup, with its name after theirs."""
    groups: Mapping[str, ScoreFile | Trial]
    if isinstance(found, ScoreFile):
        groups = {name: replace(found, comparisons=each) for name, each in found.subgroups.items()}
    else:
        groups = trials_by_subgroup(found)
    return {
        f"{name}, {group}": scores
        for group, part in groups.items()
        for name, scores in _curves_of(part).items()
    }


def _write_curves(out: Path, curves: Mapping[str, Scores]) -> None:
    if not curves:
        raise InputError("a DET curve needs scores for pairs from one person and from two")
    if out.suffix.lower() == ".csv":
        rows = (
            (name, *map(float, point))
            for name, scores in curves.items()
            for point in zip(scores.thresholds(), *scores.curve(), strict=True)
        )
        write_table(out, ("system", "threshold", "fmr", "fnmr"), rows)
        return
    with replacing(out, public=True) as file:
        det_figure(curves).savefig(file, format=out.suffix.lower().lstrip("."))

"""DET curves by themselves, as points or as a figure, and the difference between two systems."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import InputError
from pulsegate.files.output import replacing
from pulsegate.files.tables import write_table
from pulsegate.trials.reports.charts import det_figure
from pulsegate.trials.reports.comparisons import Comparisons
from pulsegate.trials.reports.rates import Scores
from pulsegate.trials.reports.records import Trial
from pulsegate.trials.reports.sources import ScoreFile
from pulsegate.trials.reports.transactions import Transactions

SUFFIXES = (".csv", ".svg", ".pdf", ".png")
_RESAMPLES = 400


@dataclass(frozen=True)
class Difference:
    """The first system's EER less the second's, with its 95% interval."""

    value: float
    low: float
    high: float


def curves_of(found: ScoreFile | Trial) -> dict[str, Scores]:
    """They are keyed by the file's name, or by trait. Refused samples are left out."""
    if isinstance(found, ScoreFile):
        compared = {found.name: found.comparisons.completed()}
    else:
        traits = sorted({trait for attempt in found.attempts for trait in attempt.evidence})
        compared = dict(zip(traits, map(Transactions(found).comparisons, traits), strict=True))
    return {name: scores for name, each in compared.items() if (scores := each.both_sides())}


def write_curves(out: Path, curves: Mapping[str, Scores]) -> None:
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
    with replacing(out) as file:
        det_figure(curves).savefig(file, format=out.suffix.lower().lstrip("."))


def paired_difference(first: ScoreFile, second: ScoreFile) -> Difference:
    """People are resampled, and both systems meet the same people each time.

    A refused sample counts as a miss, so that refusing hard ones gains a system nothing.
    """
    if first.pairs_digest != second.pairs_digest:
        raise InputError(f"{first.name} and {second.name} must list the same pairs in one order")
    people, rng = len(first.pseudonyms), np.random.default_rng(0)
    one, other = _Ranked(first.comparisons), _Ranked(second.comparisons)

    def difference(counts: Array) -> float:
        return one.equal_error_rate(counts) - other.equal_error_rate(counts)

    draws = rng.multinomial(people, np.full(people, 1 / people), _RESAMPLES)
    low, high = np.nanpercentile([difference(counts) for counts in draws], [2.5, 97.5])
    return Difference(difference(np.ones(people)), float(low), float(high))


class _Ranked:
    """Comparisons that are sorted once, so that each resample only weighs them."""

    def __init__(self, comparisons: Comparisons) -> None:
        scores = np.nan_to_num(comparisons.scores, nan=-np.inf)
        self._ranks = np.unique(scores, return_inverse=True)[1]
        self._first, self._second = comparisons.first, comparisons.second

    def equal_error_rate(self, counts: Array) -> float:
        """`counts` says how often each person was drawn."""
        is_mated = self._first == self._second
        weights = counts[self._first] * np.where(is_mated, 1, counts[self._second])
        mated = np.bincount(self._ranks, weights * is_mated).cumsum()
        non_mated = np.bincount(self._ranks, weights * ~is_mated).cumsum()
        if not (mated[-1] and non_mated[-1]):
            return np.nan
        misses, false_matches = mated / mated[-1], 1 - non_mated / non_mated[-1]
        closest = np.argmin(np.abs(misses - false_matches))
        return float(misses[closest] + false_matches[closest]) / 2

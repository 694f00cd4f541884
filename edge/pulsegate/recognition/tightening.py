"""Judges whether strangers match more often than a calibration predicts, and tightens it.

The comparisons come as a square array of people x people, which holds the evidence of each pair
that was compared, once, and NaN elsewhere.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import MAX_EVIDENCE

FEWEST_PEOPLE = 4  # Among fewer, nothing is left once a person and a pair are left out.
_COUNTED_LEVELS, _QUOTED_LEVELS = (1, 2, 3, 4), (4, 8)  # of evidence
_KNOTS = np.linspace(0, MAX_EVIDENCE, 41)  # of shipped evidence
_TESTED_LEVELS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0)  # of evidence
_TOLERATED_RATIO = 2.0  # of the measured rate to the nominal one
_SIGNIFICANCE = 0.01  # Far fewer sound doors fail, as the matches are first thinned out.
# A sensor that makes strangers alike also spreads their scores, which a few pairs cannot show.
_LEAST_STRETCH = 1.5
_TAIL_SHARES = (1 / 4, 1 / 16, 1 / 64)  # of the pairs
_LEAST_TAIL_PAIRS = 10
_LEAST_RANK = 3  # The few best pairs may be relatives, or luck.
_LEAST_CHANGE = 0.1  # of evidence


@dataclass(frozen=True)
class Measurement:
    """How often strangers matched on a shipped calibration."""

    people: int
    pairs: int
    matches: Mapping[int, int]  # the pairs that reached each level of evidence

    @classmethod
    def of(cls, evidence: Array) -> Self:
        matches = {level: int(np.sum(evidence >= level)) for level in _COUNTED_LEVELS}
        return cls(len(evidence), int(np.isfinite(evidence).sum()), matches)

    def nominal(self, level: int) -> float:
        """The matches that the calibration predicts."""
        return self.pairs / 10.0**level

    def __str__(self) -> str:
        counts = ", ".join(
            f"{count} reached evidence {level} (nominal {self.nominal(level):g})"
            for level, count in self.matches.items()
        )
        return f"of {self.pairs} pairs among {self.people} people, {counts}"


@dataclass(frozen=True)
class Tightening:
    """What shipped evidence is worth at one door. It rises with it, and is never more."""

    worth: tuple[float, ...]  # at evenly spaced evidence, from 0 to MAX_EVIDENCE

    def __call__(self, evidence: Array) -> Array:
        return np.asarray(np.minimum(np.interp(evidence, _KNOTS, self.worth), evidence))

    def __str__(self) -> str:
        worth = {level: float(self(np.array(level))) for level in _QUOTED_LEVELS}
        return ", ".join(f"evidence {each} counts as {worth[each]:.1f}" for each in worth)

    def joined_with(self, later: "Tightening") -> "Tightening":
        """The stricter of the two at each evidence. A trifling difference changes nothing."""
        if np.max(np.subtract(self.worth, later.worth)) < _LEAST_CHANGE:
            return self
        return Tightening(tuple(np.minimum(self.worth, later.worth).tolist()))


def match_too_often(evidence: Array, samples: int = 1) -> bool:
    """Whether these strangers match far more often than chance and the calibration allow.

    A faulty sensor links many people. So the person with the most matches is left out, and so is
    each pair who match only each other, such as twins or one person who is enrolled twice.
    If these people are one of many `samples` of a roster, chance has had that many tries.
    """
    from scipy.special import bdtrc  # The store reads this module, and most commands need no scipy.

    compared = np.isfinite(evidence) | np.isfinite(evidence.T)
    for level in _TESTED_LEVELS if len(evidence) >= FEWEST_PEOPLE else ():
        matched = (evidence >= level) | (level <= evidence.T)
        others = np.arange(len(matched)) != np.argmax(matched.sum(axis=1))
        matches_of = matched[others][:, others].sum(axis=1)
        is_single = matches_of == 1
        lone_pairs = matched[others][:, others][is_single][:, is_single].sum() // 2
        matches = int(matches_of.sum() // 2 - lone_pairs)
        pairs = int(compared[others][:, others].sum() // 2)
        is_far_over = matches > _TOLERATED_RATIO * pairs * 10**-level
        # The second term is the chance of at least so many matches among independent pairs.
        if is_far_over and bdtrc(matches - 1, pairs, 10**-level) < _SIGNIFICANCE / samples:
            return True
    return False


def fit_tightening(evidence: Array) -> Tightening:
    """A straight line that gives no evidence more worth than these strangers have shown it has.

    The slope comes from the mean excess over a threshold, as for an exponential tail.
    """
    falling = np.sort(evidence[np.isfinite(evidence)])[::-1]
    pairs, stretch = len(falling), _LEAST_STRETCH
    for share in _TAIL_SHARES:
        tail = falling[: round(share * pairs) + 1]
        if len(tail) > _LEAST_TAIL_PAIRS:
            excess = np.minimum(tail[:-1], tail[_LEAST_RANK - 1]) - tail[-1]
            stretch = max(stretch, math.log(10) * float(excess.mean()))
    measured = -np.log10(np.arange(1, pairs + 1) / (pairs + 1))
    shift = np.max((falling - stretch * measured)[_LEAST_RANK - 1 :], initial=0)
    return Tightening(tuple((np.maximum(_KNOTS - shift, 0) / stretch).round(3).tolist()))

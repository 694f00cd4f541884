"""Turns a score into evidence: e means that a stranger does as well once in 10**e tries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pulsegate.arrays import Array

MAX_EVIDENCE = 10.0  # for one trait


@dataclass(frozen=True)
class Calibration:
    """A rising, piecewise linear curve, flat beyond its ends."""

    scores: Array
    evidence: Array

    @classmethod
    def from_manifest(cls, entry: Mapping[str, Any]) -> Self:
        return cls(np.array(entry["scores"]), np.array(entry["evidence"]))

    def __call__(self, scores: Array) -> Array:
        return np.asarray(np.interp(scores, self.scores, self.evidence))


def best_of(evidence: Array, tries: Array | int) -> Array:
    """What the best of several tries is worth, however alike the tries are (Bonferroni)."""
    worth: Array = np.maximum(evidence - np.log10(np.maximum(tries, 1)), 0)
    return worth

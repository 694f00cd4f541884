"""The rules that bind every decision, whatever a network says.

Evidence is an array of people x traits. A missing trait has evidence zero, the worst there is.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pulsegate.arrays import Array

THEFT_RATE = 1 / 2000
# How THEFT_RATE is shared between the ways to pass once a trait is left out. The shares sum to
# one, so the rate holds for their union. The mode's last trait gets the large share: the ECG can
# least spare evidence, and in the border mode it is the iris that must make up for the face.
_SHARES = {"last": 0.7, "each other": 0.1, "together": 0.2}
_SHARES_WITHOUT_THE_LAST = {"last": 0.3, "each other": 0.3, "together": 0.4}
# People do not choose evenly, so a PIN of six digits counts for less than one in a million.
PIN_EVIDENCE = 5.0
# A PIN is a second way to a grant, and may add only this share to the rate of the first.
_PIN_SHARE = 0.01


def survives_any_theft(evidence: Array) -> Array:
    """Whichever trait is left out, a stranger reaches the rest at most at THEFT_RATE."""
    traits = range(evidence.shape[1])
    survives = np.ones(len(evidence), bool)
    for stolen in traits:
        shares = _SHARES_WITHOUT_THE_LAST if stolen == traits[-1] else _SHARES
        rest = np.delete(evidence, stolen, axis=1)
        others = rest[:, :-1]
        survives &= (
            (rest[:, -1] >= _needed(shares["last"]))
            | (others >= _needed(shares["each other"] / max(others.shape[1], 1))).any(axis=1)
            | (fisher(rest) >= _needed(shares["together"]))
        )
    return survives


def passes_with_pin(evidence: Array, threshold: float) -> Array:
    """For someone who has typed the right PIN, which stands in for any one trait.

    The PIN may be the thing that was stolen, so the traits must meet the theft rule without it.
    """
    ways = list(_singles_and_pairs(evidence))
    traits_alone = np.max(ways, axis=0) - np.log10(len(ways))
    is_rare_enough = traits_alone + PIN_EVIDENCE >= threshold - np.log10(_PIN_SHARE)
    return np.asarray((traits_alone >= _needed(1)) & is_rare_enough)


def overall_threshold(false_grant_rate: float, people: int) -> float:
    """The fused evidence needed when the attempt could be granted as any of `people`."""
    return float(-np.log10(false_grant_rate / people))


def fisher(evidence: Array) -> Array:
    """The evidence in independent traits together, by Fisher's method."""
    total = evidence.sum(axis=1)
    terms = [(total * np.log(10)) ** k / math.factorial(k) for k in range(evidence.shape[1])]
    return np.asarray(total - np.log10(sum(terms)))


def _needed(share: float) -> float:
    """The evidence that a stranger reaches at this share of THEFT_RATE."""
    return -math.log10(THEFT_RATE * share)


def _singles_and_pairs(evidence: Array) -> Iterator[Array]:
    for size in (1, 2):
        for columns in combinations(range(evidence.shape[1]), size):
            yield fisher(evidence[:, list(columns)])

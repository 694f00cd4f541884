"""The rules that bind every decision, whatever a network says.

Evidence is people x three traits. A missing trait has evidence zero, the worst there is.
"""

import math

import numpy as np

from pulsegate.arrays import Array

TRAITS = ("fingerprint", "sclera", "ecg")
THEFT_RATE = 1 / 2000
# For each pair of traits, how THEFT_RATE is shared between three ways to pass: the first alone,
# the second alone, and both together. The shares sum to one, so the rate holds for their union.
# The last trait gets the large share. The ECG can least spare evidence, and in the border mode
# it is the iris that must make up for the face.
_SHARES = {(0, 1): (0.3, 0.3, 0.4), (0, 2): (0.1, 0.7, 0.2), (1, 2): (0.1, 0.7, 0.2)}


def survives_any_theft(evidence: Array) -> Array:
    """Whichever trait is left out, a stranger reaches the rest at most at THEFT_RATE."""
    survives = np.ones(len(evidence), bool)
    for (first, second), shares in _SHARES.items():
        together = fisher(evidence[:, [first, second]])
        ways = np.stack([evidence[:, first], evidence[:, second], together], axis=1)
        survives &= (ways >= -np.log10(THEFT_RATE * np.array(shares))).any(axis=1)
    return survives


def overall_threshold(false_grant_rate: float, people: int) -> float:
    """The fused evidence needed when the attempt could be granted as any of `people`."""
    return float(-np.log10(false_grant_rate / people))


def fisher(evidence: Array) -> Array:
    """The evidence in two or three independent traits together, by Fisher's method."""
    total = evidence.sum(axis=1)
    terms = [(total * np.log(10)) ** k / math.factorial(k) for k in range(evidence.shape[1])]
    return np.asarray(total - np.log10(sum(terms)))

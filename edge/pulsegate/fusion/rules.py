"""The rules that bind every decision, whatever a network says.

Evidence is an array of people x TRAITS. A missing trait has evidence zero, the worst there is.
"""

import numpy as np

from pulsegate.arrays import Array

TRAITS = ("fingerprint", "sclera", "ecg")
THEFT_RATE = 1 / 2000
# For each pair of traits, how THEFT_RATE is shared between three ways to pass: the first alone,
# the second alone, and both together. The shares sum to one, so the rate holds for their union.
# The ECG gets the large share, as it is the trait that can least spare evidence.
_SHARES = {(0, 1): (0.3, 0.3, 0.4), (0, 2): (0.1, 0.7, 0.2), (1, 2): (0.1, 0.7, 0.2)}


def survives_any_theft(evidence: Array) -> Array:
    """Whichever trait is left out, a stranger reaches the rest at most at THEFT_RATE."""
    survives = np.ones(len(evidence), bool)
    for (first, second), shares in _SHARES.items():
        together = _fisher(evidence[:, first] + evidence[:, second])
        ways = np.stack([evidence[:, first], evidence[:, second], together], axis=1)
        survives &= (ways >= -np.log10(THEFT_RATE * np.array(shares))).any(axis=1)
    return survives


def overall_bar(false_grant_rate: float, people: int) -> float:
    """The fused evidence needed when the attempt could be granted as any of `people`."""
    return float(-np.log10(false_grant_rate / people))


def _fisher(total: Array) -> Array:
    """The evidence in two independent traits whose evidence adds up to `total`."""
    combined: Array = total - np.log10(1 + total * np.log(10))
    return combined

"""What a window's odds must reach: to prove a heart, or to be worth comparing with a known one."""

from dataclasses import dataclass

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.liveness.odds import Odds

# Each array has a value for a looped beat, for taps and for noise, in log odds.
_FULL_SECONDS = 8.0
_COST_OF_HALVING = np.array([1.0, 1.0, 1.0])  # a window half as long must show this much more
# The limit for a loop is what stops most looped copies of a person's own beat.
_MOST_SHORTFALL = np.array([3.5, 5.0, 1.0])
_LEAST_EVIDENCE = 0.5
_EVIDENCE_PER_LOG_ODDS = 0.3


def discounted(odds: Odds) -> Array:
    """The odds, less the cost of a short window. An attempt has many of those and one long one."""
    halvings = max(np.log2(_FULL_SECONDS / odds.seconds), 0)
    return np.asarray(odds.against - halvings * _COST_OF_HALVING)


@dataclass(frozen=True)
class Thresholds:
    log_odds: Array

    def evidence_needed(self, odds: Odds) -> float | None:
        """Of identity. Zero if the window proves a heart, and None if no similarity would do."""
        shortfall = self.log_odds - discounted(odds)
        if not np.all(shortfall <= _MOST_SHORTFALL):
            return None
        if np.all(shortfall <= 0):
            return 0
        return float(_LEAST_EVIDENCE + _EVIDENCE_PER_LOG_ODDS * shortfall.max())

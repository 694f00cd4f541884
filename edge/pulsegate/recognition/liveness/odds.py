"""Runs the liveness network on one window."""

from dataclasses import dataclass

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.liveness.window import gate_input
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.qrs import find_beats
from pulsegate.recognition.traits.ecg.signal import Recording, low_passed, without_baseline

MIN_SECONDS = 1.5
SLACK_SECONDS = 0.02  # by which a recording may fall short of a window's end
NON_HEARTS = ("loop", "taps", "noise")  # the network's outputs after the first, a heart
_MIN_BEATS = 2


@dataclass(frozen=True)
class Odds:
    against: Array  # the log odds of a living heart against each of NON_HEARTS
    seconds: float  # of contact
    cleaned: Array

    def has_beats(self, models: Models) -> bool:
        return len(find_beats(models, self.cleaned)) >= _MIN_BEATS


def window_odds(models: Models, window: Recording) -> Odds | None:
    """None where the electrodes were touched too briefly."""
    contact = np.flatnonzero(window.in_contact())
    seconds = len(contact) / window.rate
    if seconds < MIN_SECONDS - SLACK_SECONDS:
        return None
    smooth = low_passed(Recording(window.samples[contact[0] : contact[-1] + 1], window.rate))
    cleaned = without_baseline(smooth)
    logits = models["ecg_liveness"](gate_input(smooth, cleaned)[None, :, None])[0]
    return Odds(logits[0] - logits[1:], seconds, cleaned)

"""Passes as soon as a window of the ECG shows a beating heart."""

from dataclasses import dataclass

import numpy as np

from pulsegate.recognition.liveness.window import gate_input
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.qrs import find_beats
from pulsegate.recognition.traits.ecg.signal import Recording, clean

MAX_SECONDS = 8.0
# Windows in the order that they end. The late starts let a person settle on the electrodes.
WINDOWS = ((0, 2.5), (0, 3), (0, 3.5), (0, 4), (0, 5), (2, 6), (0, 6.5), (4, 8), (0, 8))
MIN_SECONDS = WINDOWS[0][1]
_MIN_BEATS = 2
_SLACK = 0.02  # seconds by which a recording may fall short of a window's end
NO_HEART = -100.0


@dataclass(frozen=True)
class Verdict:
    live: bool
    reason: str
    seconds: float  # of signal used


class Gate:
    """One attempt's gate. Each window is judged once, however often the recording grows."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._threshold = models.calibration("liveness")["threshold"]
        self._windows = list(WINDOWS)
        self._passed: Verdict | None = None

    def judge(self, recording: Recording) -> Verdict:
        while not self._passed and self._windows:
            start, end = self._windows[0]
            if end > recording.seconds + _SLACK:
                break
            del self._windows[0]
            if window_score(self._models, recording.between(start, end)) >= self._threshold:
                self._passed = Verdict(True, "live heartbeat", end)
        if self._passed:
            return self._passed
        heard = recording.between(0, MAX_SECONDS)
        return Verdict(False, _why_not(heard), heard.seconds)


def window_score(models: Models, window: Recording) -> float:
    """The log odds that the window holds a living heart."""
    contact = np.flatnonzero(window.in_contact())
    if len(contact) < (MIN_SECONDS - _SLACK) * window.rate:
        return NO_HEART
    cleaned = clean(Recording(window.samples[contact[0] : contact[-1] + 1], window.rate))
    if len(find_beats(models, cleaned)) < _MIN_BEATS:
        return NO_HEART
    return float(models["ecg_liveness"](gate_input(cleaned)[None, :, None])[0])


def _why_not(recording: Recording) -> str:
    if recording.seconds < MIN_SECONDS - _SLACK:
        return f"under {MIN_SECONDS} s of signal"
    if recording.in_contact().mean() < 0.5:
        return "no contact with the electrodes"
    return "no live heartbeat"

"""How long a guided enrolment listens to the heart. Time passes only while the guide pauses."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from pulsegate.door import guided_enrolment
from pulsegate.door.guided_enrolment import GuidedEnrolment
from pulsegate.door.jobs import Guide
from pulsegate.recognition.traits.ecg.signal import Recording

RATE = 200
EYE, HEART = "sclera", "ecg"


class Electrodes:
    def __init__(self, off_seconds):
        self.samples, self.heard = np.sin(np.arange(120 * RATE, dtype=float)), 0
        self.samples[off_seconds.start * RATE : off_seconds.stop * RATE] = np.nan
        self.latest = None

    def wait(self, seconds):
        self.heard += round(seconds * RATE)

    def mark(self):
        return self.heard

    def touched(self):
        return np.isfinite(self.samples[self.heard])

    def since(self, mark):
        return Recording(self.samples[mark : self.heard], RATE)


@pytest.mark.parametrize(
    ("kinds", "off_seconds", "pace", "seconds"),
    [
        pytest.param([EYE, HEART], range(0), 1, 20, id="held through the pictures"),
        pytest.param([EYE, HEART], range(3, 5), 1, 28, id="let go for a moment"),
        pytest.param([EYE, HEART], range(3, 10), 1, 30, id="let go until asked again"),
        pytest.param([EYE, HEART], range(0), 3, 44, id="slow pictures"),
        pytest.param([HEART, EYE], range(21, 120), 1, 28, id="the heart first"),
    ],
)
def test_twenty_unbroken_seconds_are_enrolled(kinds, off_seconds, pace, seconds, monkeypatch):
    monkeypatch.setattr(guided_enrolment, "take_sample", lambda *_: (None, "a frame"))
    ecg, guide, added = Electrodes(off_seconds), Guide(patience=0.5), {}
    guide.pause = ecg.wait
    pipeline = SimpleNamespace(matchers={EYE: SimpleNamespace(way_to_move=lambda *_: "")})
    sensors = SimpleNamespace(ecg=ecg, cameras={EYE: Mock()})
    enrolment = SimpleNamespace(add=added.__setitem__)
    GuidedEnrolment(pipeline, sensors, enrolment, guide, pace).run(kinds)
    assert added[HEART].seconds == 20 and added[HEART].in_contact().all()
    assert ecg.heard / RATE == seconds

"""Generated people, and what they present at the door."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.sim.eyes import Eye
from pulsegate.sim.fingers import Finger
from pulsegate.sim.hearts import Heart
from pulsegate.sim.optics import photograph
from pulsegate.sim.portraits import Pose, paint
from pulsegate.traits.ecg.signal import Recording

_FRAME = (416, 736)


@dataclass(frozen=True)
class Visit:
    """Samples for the bench to play: generated, or read from files of real people."""

    finger: Array | None
    eye: Array | None
    ecg: Recording | None
    face: Array | None = None
    iris: Array | None = None


def eye_frame(rng: Generator, eye: Eye, harshness: float = 0.2) -> Array:
    """A picture of the eye on the target."""
    centre = complex(*_FRAME[::-1]) / 2 + complex(*rng.normal(0, 10, 2))
    gaze = complex(*rng.normal(0, [0.08, 0.04]))
    pose = Pose(
        _FRAME, centre, rng.uniform(115, 135), rng.normal(0, 0.05), gaze, rng.uniform(0.92, 1.05)
    )
    return photograph(rng, paint(rng, eye, pose).image, harshness)


@dataclass(frozen=True)
class GeneratedPerson:
    finger: Finger
    eye: Eye
    heart: Heart
    rng: Generator

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        return cls(Finger.random(rng), Eye.random(rng), Heart.random(rng), rng)

    def visit(self) -> Visit:
        """New samples each time."""
        rng = self.rng
        return Visit(self.finger.press(rng), eye_frame(rng, self.eye), self.heart.record(rng, 24))

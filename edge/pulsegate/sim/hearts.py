"""Generated hearts: five waves a beat, with the small changes that breathing brings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.recognition.traits.ecg.signal import Recording

# The P, Q, R, S and T waves: ranges of time (s), width (s) and height (mV).
_WAVES = np.array(
    [
        [(-0.19, -0.12), (0.015, 0.028), (0.03, 0.14)],
        [(-0.032, -0.02), (0.006, 0.011), (-0.2, 0.0)],
        [(0.0, 0.0), (0.008, 0.015), (0.55, 1.2)],
        [(0.02, 0.045), (0.007, 0.016), (-0.55, 0.0)],
        [(0.2, 0.3), (0.032, 0.06), (0.12, 0.42)],
    ]
)


@dataclass(frozen=True)
class Heart:
    waves: Array  # rows of time, width, height
    interval: float  # seconds between beats at rest

    @classmethod
    def random(cls, rng: Generator) -> Self:
        return cls(rng.uniform(_WAVES[..., 0], _WAVES[..., 1]), rng.uniform(0.65, 1.05))

    @classmethod
    def unusual(cls, rng: Generator) -> Self:
        """A heart with low or inverted P and T waves, a QRS that may be wide, and any pace."""
        waves = cls.random(rng).waves
        waves[0, 2] *= rng.uniform(0, 1)
        waves[1:4, :2] *= rng.uniform(1, 2)
        waves[4, 2] *= rng.choice([rng.uniform(-0.1, 0.1), rng.uniform(-1, 0.5)])
        return cls(waves, rng.uniform(0.42, 1.3))

    def record(self, rng: Generator, seconds: float, rate: float = 250) -> Recording:
        """A recording in millivolts."""
        times = np.arange(round(seconds * rate)) / rate
        interval = self.interval * rng.uniform(0.93, 1.07)
        phase, pace = rng.uniform(0, 2 * np.pi), rng.uniform(1.2, 2.0)
        millivolts = 0.05 * np.sin(pace * times + phase) + rng.normal(0, 0.008, len(times))
        beat = -rng.uniform(0, interval)
        while beat < seconds + 0.3:
            breath = np.sin(pace * beat + phase)
            near = slice(max(0, int((beat - 0.4) * rate)), max(0, int((beat + 0.7) * rate)))
            for time, width, height in self.waves:
                centre = beat + (time if time < 0.1 else time * np.sqrt(interval / 0.8))
                size = height * (1 + 0.06 * breath + rng.normal(0, 0.025))
                millivolts[near] += size * np.exp(-0.5 * ((times[near] - centre) / width) ** 2)
            beat += interval * (1 + 0.04 * breath + rng.normal(0, 0.015))
        return Recording(millivolts, rate)


def flat_line(rng: Generator, seconds: float, rate: float = 250) -> Recording:
    """Electrodes bridged by something dead: only the converter's noise."""
    steps = np.round(rng.normal(0, rng.uniform(0.3, 3), round(seconds * rate)))
    return Recording(0.003 * steps, rate)


def mains_hum(rng: Generator, seconds: float, rate: float = 250, hertz: float = 50) -> Recording:
    angle = 2 * np.pi * (hertz + rng.normal(0, 0.1)) * np.arange(round(seconds * rate)) / rate
    hum = np.sin(angle + rng.uniform(0, 7))
    for harmonic in (2, 3):
        if harmonic * hertz < rate / 2:
            hum += 0.2 * rng.random() ** 2 * np.sin(harmonic * angle + rng.uniform(0, 7))
    return Recording(0.5 * hum + flat_line(rng, seconds, rate).samples, rate)

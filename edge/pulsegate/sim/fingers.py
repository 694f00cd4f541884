"""Generated fingers: ridges grown from noise along a loop, whorl or arch."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.recognition.plane import pixel_grid
from pulsegate.sim.fields import Warp, smooth_noise
from pulsegate.sim.impressions import contact_patch, four_bit, scan

R307, R503 = (288, 256), (192, 192)
_GROWN = (208, 176)  # ridges grow at half the resolution of a scan
_ROUNDS = 9


@dataclass(frozen=True)
class Finger:
    ridges: Array  # 1 on a crest, -1 in a valley, at 500 dpi

    @classmethod
    def random(cls, rng: Generator) -> Self:
        flow = _flow(rng)
        weights = [np.ones_like(flow.real), flow.real, flow.imag, (flow**2).real, (flow**2).imag]
        kernels = _kernels(round(rng.uniform(4.2, 5.0), 1))
        seeds = rng.random(_GROWN) < 0.004
        field = (seeds * rng.choice([-1, 1], _GROWN)).astype(np.float32)
        for _ in range(_ROUNDS):
            grown = sum(
                w * cv2.filter2D(field, -1, k) for w, k in zip(weights, kernels, strict=True)
            )
            field = np.tanh(5 * grown)
        smooth = cv2.GaussianBlur(field, (0, 0), 0.7)
        return cls(1.4 * cv2.resize(smooth, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC))

    def press(self, rng: Generator, shape: tuple[int, int] = R307, harshness: float = 0.3) -> Array:
        """One impression, as a reader with this window uploads it."""
        origin = complex(*self.ridges.shape[::-1]) / 2 + complex(*rng.normal(0, 12, 2))
        warp = Warp.random(rng, shape, origin, complex(np.exp(1j * rng.normal(0, 0.15))), 0.04)
        contact = contact_patch(rng, shape, complex(*shape[::-1]) / 2, rng.uniform(105, 135))
        return four_bit(scan(rng, warp.apply(self.ridges), contact, harshness))


def smudge(impression: Array) -> Array:
    """The same touch with a wet, sliding finger."""
    return four_bit(cv2.GaussianBlur(impression, (0, 0), 7))


def _flow(rng: Generator) -> Array:
    """The direction across the ridges with its angle doubled, by the zero-pole model."""
    place = pixel_grid(_GROWN) - complex(*_GROWN[::-1]) / 2

    def point(x: float, y: float) -> Array:
        return place - complex(x + rng.normal(0, 7), y + rng.normal(0, 7))

    side, kind = rng.choice([-1, 1]), rng.random()
    if kind < 0.62:
        flow = point(0, -12) * point(side * rng.uniform(15, 55), 50).conj()
    elif kind < 0.93:
        flow = point(0, -18) * point(0, 8) * (point(-55, 55) * point(55, 55)).conj()
    else:
        slope = place.real / 30 * np.exp(-((place.real / 50) ** 2) - ((place.imag + 20) / 70) ** 2)
        flow = (1 + 1j * slope) ** 2
    angle = np.angle(flow) + np.pi + 0.2 * smooth_noise(rng, _GROWN, 55)
    return np.asarray(np.exp(1j * angle), np.complex64)


@lru_cache(maxsize=16)
def _kernels(period: float) -> list[Array]:
    """A ridge filter as five angular harmonics, whose weighted sum turns it to any direction."""
    frequency = np.fft.fftfreq(64) + 1j * np.fft.fftfreq(64)[:, None]
    ring, angle = np.exp(-(((np.abs(frequency) * period - 1) / 0.3) ** 2)), np.angle(frequency)
    harmonics = [0.3, 0.47 * np.cos(2 * angle), 0.47 * np.sin(2 * angle)]
    harmonics += [0.23 * np.cos(4 * angle), 0.23 * np.sin(4 * angle)]
    spreads = (np.fft.fftshift(np.fft.ifft2(ring * each).real) for each in harmonics)
    return [spread[27:38, 27:38].astype(np.float32) for spread in spreads]

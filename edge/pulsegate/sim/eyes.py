"""What is fixed about a generated eye. Lengths are in iris radii, colours are B, G, R."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array

SKIN_TONES = np.array([(0.13, 0.17, 0.26), (0.3, 0.42, 0.62), (0.5, 0.63, 0.85), (0.74, 0.8, 0.95)])
_IRIS_COLOURS = np.array(
    [
        (0.05, 0.07, 0.12),
        (0.06, 0.17, 0.36),
        (0.2, 0.26, 0.42),
        (0.25, 0.42, 0.42),
        (0.58, 0.48, 0.36),
    ]
)
_STEP = 0.035  # between the points of a vessel


@dataclass(frozen=True)
class Vessel:
    path: Array  # complex, from the iris's centre
    width: float
    strength: float
    deep: bool  # deep vessels look blurred


@dataclass(frozen=True)
class Eye:
    vessels: list[Vessel]
    skin: Array
    iris: Array
    white: Array
    corners: tuple[complex, complex]
    upper_lid: float
    lower_lid: float
    inner_side: int  # -1 where the nose is to the left in the image

    @classmethod
    def random(cls, rng: Generator, vessels: bool = True) -> Self:
        white = rng.uniform(0.78, 0.92) * (1 + rng.normal(0, [0.035, 0.012, 0.02]))
        left, right = rng.uniform(2.0, 2.8, 2) * [-1, 1] + 1j * rng.uniform(-0.1, 0.55, 2)
        return cls(
            vessels=_grow_vessels(rng) if vessels else [],
            skin=blend(rng, SKIN_TONES, 0.05),
            iris=blend(rng, _IRIS_COLOURS, 0.12),
            white=white.astype(np.float32),
            corners=(left, right),
            upper_lid=rng.uniform(0.6, 1.15),
            lower_lid=rng.uniform(0.8, 1.4),
            inner_side=int(rng.choice([-1, 1])),
        )


def blend(rng: Generator, colours: Array, spread: float) -> Array:
    """A colour from somewhere along a scale."""
    place = rng.uniform(0, len(colours) - 1)
    colour = [np.interp(place, range(len(colours)), channel) for channel in colours.T]
    return np.asarray(colour * np.exp(rng.normal(0, spread, 3)), np.float32)


def _grow_vessels(rng: Generator) -> list[Vessel]:
    """Vessels run in from the edge of the eye, winding and branching as they thin."""
    redness = rng.uniform(0.45, 1.2)
    vessels: list[Vessel] = []

    def grow(start: complex, heading: float, width: float, length: float, deep: bool) -> None:
        count = max(int(length / _STEP), 4)
        bends = np.convolve(
            rng.normal(0, rng.uniform(0.15, 0.8), count + 2), [0.5, 0.8, 0.5], "valid"
        )
        headings = heading + bends + np.cumsum(rng.normal(0, 0.12, count))
        path = start + np.cumsum(_STEP * np.exp(1j * headings))
        strength = min(redness * rng.uniform(0.25, 1) * (width / 0.025) ** 0.5, 1)
        vessels.append(Vessel(np.r_[start, path], width, strength, deep))
        for fork in rng.integers(count, size=rng.integers(1, 4) if width > 0.011 else 0):
            turn = rng.choice([-1, 1]) * rng.uniform(0.4, 1.3)
            grow(
                path[fork], headings[fork] + turn, width * 0.6, length * rng.uniform(0.3, 0.7), deep
            )

    trunks, capillaries = rng.integers(16, 36), rng.integers(40, 110)
    for number in range(trunks + capillaries):
        side = rng.choice([0.15, np.pi - 0.15]) + rng.normal(0, 0.45)
        start = rng.uniform(1.25, 2.5) * np.exp(1j * side)
        width = 0.008 + 0.022 * rng.random() ** 2 if number < trunks else rng.uniform(0.004, 0.008)
        length = rng.uniform(0.4, 1.3) if number < trunks else rng.uniform(0.2, 0.7)
        grow(start, side + np.pi + rng.normal(0, 0.9), width, length, rng.random() < 0.25)
    return vessels

"""Random fields and smooth warps, the raw material of generated images."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.recognition.plane import pixel_grid, sample_at


def smooth_noise(rng: Generator, shape: tuple[int, ...], grain: float) -> Array:
    """Noise of about unit spread whose blobs are `grain` pixels wide."""
    height, width = shape[:2]
    cells = (int(height / grain) + 3, int(width / grain) + 3, *shape[2:])
    return cv2.resize(
        rng.standard_normal(cells, np.float32), (width, height), interpolation=cv2.INTER_CUBIC
    )


def soft_step(values: Array) -> Array:
    """Rises from 0 to 1 as values go from -1 to 1."""
    stepped: Array = np.clip(values * 0.5 + 0.5, 0, 1)
    return stepped


def mix(base: Array, colour: Array | float, cover: Array) -> Array:
    """Paint over an image that has channels, as far as `cover` says."""
    mixed: Array = base + (colour - base) * cover[..., None]
    return mixed


@dataclass(frozen=True)
class Warp:
    """Maps a view's pixels to its source: an affine map plus a few long waves."""

    shape: tuple[int, int]
    origin: complex  # the source point at the centre of the view
    turn: complex  # rotation and scale
    shear: complex
    waves: Array  # rows of wave vector, phase, amplitude

    @classmethod
    def random(
        cls, rng: Generator, shape: tuple[int, int], origin: complex, turn: complex, strain: float
    ) -> Self:
        def directions(count: int) -> Array:
            return np.asarray(np.exp(2j * np.pi * rng.random(count)))

        vectors = directions(3) * 2 * np.pi / rng.uniform(220, 600, 3)
        amplitudes = directions(3) * rng.uniform(0, strain, 3) / np.abs(vectors)
        waves = np.stack([vectors, rng.uniform(0, 2 * np.pi, 3), amplitudes], axis=1)
        return cls(shape, origin, turn, turn * directions(1)[0] * rng.uniform(0, strain), waves)

    def to_source(self, points: Array) -> Array:
        centred = points - complex(self.shape[1], self.shape[0]) / 2
        source: Array = self.origin + self.turn * centred + self.shear * centred.conj()
        for vector, phase, amplitude in self.waves.tolist():
            source += amplitude * np.sin((centred * vector.conjugate()).real + phase.real)
        return source

    def from_source(self, points: Array) -> Array:
        guess = np.zeros_like(points)
        for _ in range(10):
            guess = guess + (points - self.to_source(guess)) / self.turn
        return guess

    def apply(self, image: Array) -> Array:
        """The view of `image`, zero where it has no pixels."""
        return sample_at(image, self.to_source(pixel_grid(self.shape)))

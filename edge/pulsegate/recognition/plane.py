"""Image positions as complex numbers x + iy, so that a product rotates and scales them."""

import cv2
import numpy as np

from pulsegate.arrays import Array


def pixel_grid(shape: tuple[int, ...]) -> Array:
    x, y = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)
    grid: Array = x + 1j * y[:, None]
    return grid


def sample_at(image: Array, positions: Array) -> Array:
    """Interpolate `image` at a 2-D array of positions; zero outside it."""
    x, y = positions.real.astype(np.float32), positions.imag.astype(np.float32)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR)


def similarity(source: Array, target: Array) -> tuple[complex, complex]:
    """The turn (with its scale) and the shift that best carry one set of points onto another."""
    centred = source - source.mean()
    turn = complex(np.vdot(centred, target) / np.vdot(centred, centred))
    return turn, complex(target.mean() - turn * source.mean())

"""The ridges' orientation field, block by block."""

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.plane import sample_at
from pulsegate.recognition.traits.fingerprint.ridges import MAP_STEP

BLOCK = 4  # ridge-map pixels across a block
BLOCK_PIXELS = BLOCK * MAP_STEP  # image pixels across a block


def block_means(image: Array) -> Array:
    return cv2.resize(image, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)


def slopes(ridges: Array) -> tuple[Array, Array]:
    across = cv2.Sobel(ridges, -1, 1, 0, ksize=1, scale=0.5)
    down = cv2.Sobel(ridges, -1, 0, 1, ksize=1, scale=0.5)
    return across, down


def ridge_flow(across: Array, down: Array) -> Array:
    """The structure tensor of each block: a complex number with twice the angle of the slope."""
    flow: Array = block_means(across * across - down * down) + 2j * block_means(across * down)
    return flow


def smoothed(field: Array, spread_cells: float) -> Array:
    """A Gaussian blur of a complex field."""
    side = 2 * round(2 * spread_cells) + 1
    return _joined(cv2.GaussianBlur(_planes(field), (side, side), spread_cells))


def field_at(field: Array, positions: Array, cell_pixels: int = BLOCK_PIXELS) -> Array:
    """A complex field at a 2-D array of positions in the image; zero outside it."""
    cells = (positions - (cell_pixels - 1) * (0.5 + 0.5j)) / cell_pixels
    return _joined(sample_at(_planes(field), cells))


def _planes(field: Array) -> Array:
    return field.astype(np.complex64, copy=False)[..., None].view(np.float32)


def _joined(planes: Array) -> Array:
    return planes.view(np.complex64)[..., 0]

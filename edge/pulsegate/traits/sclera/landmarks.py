"""Bends and forks of the vessels, each with a descriptor, inside the sclera only."""

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.plane import pixel_grid, sample_at
from pulsegate.traits.sclera.locate import CutOut

DESCRIPTOR_SCALE = 127
_MAX_LANDMARKS = 300
_FAINTEST = 0.02  # the least vessel contrast around a landmark
_SIDE, _STEP = 10, 2.5  # of a descriptor's grid, in vessel-map pixels
_GRID = (pixel_grid((_SIDE, _SIDE)) - (_SIDE - 1) * (0.5 + 0.5j)).ravel()
_WINDOW = np.exp(-(np.abs(_GRID) ** 2) / (2 * 3.5**2))


def inner_sclera(eye: CutOut) -> Array:
    """From 0 to 1, drawn in from the lids, whose edges and lashes must not be matched."""
    inside = cv2.erode((eye.sclera > 0.5).astype(np.uint8), np.ones((5, 5), np.uint8))
    return cv2.GaussianBlur(inside.astype(np.float32), (5, 5), 1.2) * inside


def find_landmarks(eye: CutOut, vessels: Array) -> tuple[Array, Array]:
    """Places, in iris radii from the iris's centre, and int8 descriptors."""
    inside = inner_sclera(eye)
    smooth = cv2.GaussianBlur(np.sqrt(vessels), (0, 0), 1.0)
    relief = (smooth - cv2.blur(smooth, (15, 15))) * inside
    corners = cv2.goodFeaturesToTrack(
        relief, _MAX_LANDMARKS, 0.003, 3, mask=(inside > 0.9).astype(np.uint8), blockSize=3
    )
    if corners is None:
        return np.zeros(0, np.complex64), np.zeros((0, _SIDE**2), np.int8)
    points = corners.reshape(-1, 2).astype(np.float32).view(np.complex64)
    places = (2 * points + (0.5 + 0.5j) - eye.iris.centre) / eye.iris.radius
    # Each grid points away from the iris, so a tilted head leaves the descriptors as they are.
    grids = points + _STEP * _GRID * np.exp(1j * np.angle(places))
    patches = sample_at(cv2.GaussianBlur(relief, (0, 0), 1.0), grids)
    patches = (patches - patches.mean(axis=1, keepdims=True)) * _WINDOW
    lengths = np.linalg.norm(patches, axis=1)
    kept = lengths > _FAINTEST * np.linalg.norm(_WINDOW)
    descriptors = np.round(patches[kept] / lengths[kept, None] * DESCRIPTOR_SCALE)
    return places[kept, 0].astype(np.complex64), descriptors.astype(np.int8)

"""Classical ridge enhancement: an orientation field, then Gabor filters along it."""

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.ridges import normalise_contrast

_DIRECTIONS = 16
_PERIODS = (7.0, 9.0, 11.5)


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def ridge_normals(detail: Array) -> Array:
    """The angle across the ridges at each pixel, from the smoothed structure tensor."""
    smooth = blur(detail, 1.0)
    dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    normals: Array = np.arctan2(blur(2 * dx * dy, 7), blur(dx * dx - dy * dy, 7)) / 2
    return normals


def enhance(image: Array) -> tuple[Array, Array]:
    """Ridges from -1 to 1, and how much of the local detail they explain, from 0 to 1."""
    detail = normalise_contrast(image)
    nearest = np.round(ridge_normals(detail) / np.pi * _DIRECTIONS).astype(int) % _DIRECTIONS
    responses = np.stack([_filter(detail, nearest, period) for period in _PERIODS])
    weights = np.stack([blur(response**2, 10) for response in responses]) ** 3 + 1e-12
    ridges = (responses * weights).sum(axis=0) / weights.sum(axis=0)
    ridges = np.clip(ridges / np.sqrt(2 * blur(ridges**2, 5) + 1e-4), -1, 1)
    explained = blur(ridges * detail, 7) / np.sqrt(0.5 * (blur(detail**2, 7) + 0.05))
    return ridges, np.clip(explained, 0, 1)


def _filter(detail: Array, nearest: Array, period: float) -> Array:
    response = np.zeros_like(detail)
    for index in range(_DIRECTIONS):
        angle = index * np.pi / _DIRECTIONS
        kernel = cv2.getGaborKernel((21, 21), 0.42 * period, angle, period, 0.9, 0, cv2.CV_32F)
        kernel -= kernel.mean()
        filtered = cv2.filter2D(detail, -1, kernel / np.sum(kernel**2))
        np.copyto(response, filtered, where=nearest == index)
    return response

"""Turns a ridge pattern into what a reader sees of dry, wet, creased or lightly pressed skin."""

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.recognition.plane import pixel_grid
from pulsegate.sim.fields import smooth_noise, soft_step


def contact_patch(rng: Generator, shape: tuple[int, int], centre: complex, radius: float) -> Array:
    """How firmly each pixel is touched, from 0 to 1: a ragged oval."""
    offset = (pixel_grid(shape) - centre) * complex(np.exp(1j * rng.normal(0, 0.3)))
    distance = np.hypot(offset.real, offset.imag / rng.uniform(1.0, 1.4))
    return soft_step((radius - distance + 7 * smooth_noise(rng, shape, 40)) / rng.uniform(3, 20))


def scan(rng: Generator, ridges: Array, contact: Array, harshness: float) -> Array:
    """An 8-bit scan of `ridges` (1 on a crest, -1 in a valley). Harshness runs from 0 to 1."""
    darkness = _touching_skin(rng, ridges, harshness) * contact
    darkness = _crease(rng, darkness, harshness)
    return _sensor(rng, darkness, harshness)


def four_bit(image: Array) -> Array:
    """The grey levels that a UART reader uploads."""
    quantised: Array = (image >> 4) * np.uint8(17)
    return quantised


def with_residue(image: Array, earlier: Array, strength: float) -> Array:
    """The image through glass that keeps this share of an earlier print's darkness."""
    return np.asarray(image * (1 - strength + strength * earlier / 255), np.uint8)


def sensor_view(image: Array, shape: tuple[int, int]) -> Array:
    """The 4-bit window that a reader of this size would upload, centred on the print."""
    grey = image.astype(np.float32)
    spread = np.sqrt(np.maximum(cv2.blur(grey**2, (16, 16)) - cv2.blur(grey, (16, 16)) ** 2, 0))
    foreground = np.argwhere(spread > 0.3 * np.percentile(spread, 99))
    centre = foreground.mean(axis=0) if len(foreground) else np.array(image.shape) / 2
    lacking = np.maximum(np.subtract(shape, image.shape), 0)
    padded = np.pad(image, [(gap // 2, gap - gap // 2) for gap in lacking], constant_values=255)
    corner = np.round(centre + lacking // 2 - np.array(shape) / 2).astype(int)
    top, left = np.clip(corner, 0, np.subtract(padded.shape, shape))
    return four_bit(padded[top : top + shape[0], left : left + shape[1]])


class SimulatedGlass:
    """A reader's glass. It stays clean unless `residue_strength` is raised above 0."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._shape, self.residue_strength = shape, 0.0
        self._last: Array | None = None

    def press(self, image: Array) -> Array:
        """What the reader sees of this finger, which then leaves its own print."""
        earlier, self._last = self._last, sensor_view(image, self._shape)
        if earlier is None or not self.residue_strength:
            return self._last
        return four_bit(with_residue(self._last, earlier, self.residue_strength))


def _touching_skin(rng: Generator, ridges: Array, harshness: float) -> Array:
    shape = ridges.shape
    dryness = harshness * (rng.uniform(-1.1, 1.0) + 0.35 * smooth_noise(rng, shape, 60))
    roughness = (0.15 + harshness * rng.uniform(0, 0.65)) * smooth_noise(
        rng, shape, rng.uniform(2, 6)
    )
    pores = np.maximum(smooth_noise(rng, shape, 3.5) - 1.2, 0) * rng.uniform(0, 2)
    touching = soft_step((ridges + roughness - pores - dryness) * rng.uniform(0.7, 3))
    fading = soft_step(
        1 + harshness * (smooth_noise(rng, shape, 70) * rng.uniform(0, 0.9) - rng.uniform(0, 0.8))
    )
    blots = soft_step(2 * smooth_noise(rng, shape, rng.uniform(8, 40)) - 6.5 + 2.5 * harshness)
    return np.asarray(np.maximum(touching * fading, blots * rng.random()), np.float32)


def _crease(rng: Generator, darkness: Array, harshness: float) -> Array:
    creases = np.zeros(darkness.shape, np.uint8)
    heading = rng.uniform(0, np.pi)
    for _ in range(rng.poisson(harshness * rng.random() ** 2 * darkness.size / 2500)):
        start = rng.random(2) * darkness.shape[::-1]
        angle = heading + rng.normal(0, 0.5)
        end = start + rng.uniform(20, 130) * np.array([np.cos(angle), np.sin(angle)])
        ends = start.astype(int).tolist(), end.astype(int).tolist()
        cv2.line(creases, *ends, 255, int(rng.integers(1, 5)), cv2.LINE_AA)
    creased: Array = darkness * (1 - creases.astype(np.float32) / 255 * rng.uniform(0.6, 1))
    return creased


def _sensor(rng: Generator, darkness: Array, harshness: float) -> Array:
    shape = darkness.shape
    blur_x, blur_y = 0.4 + rng.random(2) ** 2 * (0.5 + 1.3 * harshness)
    darkness = cv2.GaussianBlur(darkness, (0, 0), blur_x, sigmaY=blur_y)
    paper = 255 - rng.random() ** 2 * 130 * harshness
    depth = paper * (1 - rng.random() ** 1.5 * 0.75 * harshness)
    residue = rng.random() ** 2 * smooth_noise(rng, shape, rng.uniform(1.5, 7))
    shading = rng.random() * smooth_noise(rng, shape, 90)
    banding = rng.random() ** 4 * rng.standard_normal((shape[0], 1), np.float32)
    grey = paper - depth * darkness + harshness * depth * 0.13 * (residue + shading + banding)
    return np.asarray(np.clip(grey, 0, 255), np.uint8)

"""What surrounds an eye or a face in a camera's frame."""

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.sim.fields import smooth_noise


def add_clutter(rng: Generator, image: Array, masks: Array) -> None:
    """Backdrops around the face, and bright or dark shapes that are neither eye nor face."""
    height, width = size = image.shape[:2]
    cover = np.zeros(size, np.uint8)
    if rng.random() < 0.7:
        cover[:] = 1
        if rng.random() < 0.9:
            left, right, top, bottom = rng.uniform(-0.15, 0.35, 4) * [width, width, height, height]
            cv2.rectangle(
                cover, (int(left), int(top)), (int(width - right), int(height - bottom)), 0, -1
            )
    grain = 2 * 30 ** rng.random()
    texture = (
        smooth_noise(rng, image.shape, grain) * 0.3 + smooth_noise(rng, size, grain)[..., None]
    )
    colour = (
        rng.random() * (1 + rng.normal(0, 0.15, 3))
        if rng.random() < 0.7
        else image.mean(axis=(0, 1))
    )
    backdrop = np.maximum(colour + texture * rng.choice([0, 0.05, 0.3]), 0)
    np.copyto(image, backdrop, where=cover[..., None] > 0, casting="same_kind")
    for _ in range(rng.integers(5)):
        shape = np.zeros(size, np.uint8)
        centre, axes = rng.integers([width, height]).tolist(), rng.integers(2, 25, 2).tolist()
        cv2.ellipse(
            shape, centre, axes, rng.uniform(0, 180), 0, 360, 1, int(rng.choice([-1, -1, 2]))
        )
        if not masks[shape > 0].any():
            image[shape > 0] = rng.choice([0.05, 0.5, 0.9]) * (1 + rng.normal(0, 0.08, 3))
    masks[cover > 0] = 0

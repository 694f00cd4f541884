"""Generated scenes with an eye, and the pictures and masks that the U-Nets learn from."""

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.recognition.traits.frames import normalise_light
from pulsegate.sim.eyes import Eye
from pulsegate.sim.optics import photograph
from pulsegate.sim.portraits import Pose, paint
from pulsegate_train.clutter import add_clutter

SHAPE = (112, 160)
WHITE = 170  # in a stored scene, which leaves room for glints


def generated_scene(rng: Generator, radius: float) -> Array:
    """Layers of B, G, R, sclera and iris."""
    centre = complex(*(rng.uniform(0.3, 0.7, 2) * SHAPE[::-1]))
    gaze = complex(*rng.normal(0, [0.4, 0.18]))
    openness = rng.uniform(0.7, 1.2) if rng.random() < 0.88 else rng.uniform(-0.3, 0.7)
    pose = Pose(SHAPE, centre, radius, rng.normal(0, 0.17), gaze, max(openness, 0))
    portrait = paint(rng, Eye.random(rng), pose)
    layers = np.dstack([portrait.image, portrait.sclera, portrait.iris])
    return np.asarray(np.clip(layers * WHITE, 0, 255), np.uint8)


def example(rng: Generator, scene: Array, most_gain: float = 1) -> tuple[Array, Array]:
    """A network's input and its target. A `most_gain` above 1 burns some pictures out."""
    layers = scene[:, :: rng.choice([-1, 1])] / np.float32(WHITE)
    image, masks = layers[..., :3].copy(), layers[..., 3:].copy()
    if rng.random() < 0.4:
        add_clutter(rng, image, masks)
    grey = image.mean(axis=2, keepdims=True)
    image = np.maximum(grey + (image - grey) * rng.uniform(0.5, 1.35), 0) ** rng.uniform(0.65, 1.5)
    if most_gain > 1:
        image *= most_gain ** rng.random() ** 4
    picture = photograph(rng, image, rng.uniform(0.5, 1.2), blur=1.0)
    halved = cv2.resize(masks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return normalise_light(picture), halved.transpose(2, 0, 1)

"""What a camera does to a scene: exposure, the light's colour, focus, noise and JPEG."""

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array

GAMMA = 2.2  # A pixel's value goes with the light to the power of one over this.


def exposed(picture: Array, stops: float) -> Array:
    """The 8-bit picture with twice the light for each stop. What passes white is lost."""
    return np.asarray(cv2.convertScaleAbs(picture, alpha=2 ** (stops / GAMMA)))


def photograph(rng: Generator, scene: Array, harshness: float, blur: float = 2.0) -> Array:
    """An 8-bit picture of a scene in which 1 is white. `blur` is the most, in pixels."""
    warmth, tint = harshness * rng.normal(0, [0.13, 0.03])
    exposure = np.exp(harshness * rng.uniform(-0.9, 0.55))
    gains = (255 * exposure * np.exp([-warmth, tint, warmth])).astype(np.float32)
    image = cv2.GaussianBlur(scene, (0, 0), 0.3 + harshness * blur * rng.random() ** 1.5) * gains
    if rng.random() < 0.5:  # a sensor that saturated before the picture was darkened
        image = np.minimum(image, 255) * np.float32(1 - 0.5 * harshness * rng.random())
    grain = 0.5 + 6 * harshness * rng.random() ** 2
    picture = np.clip(image + grain * rng.standard_normal(image.shape, np.float32), 0, 255)
    picture = picture.astype(np.uint8)
    if rng.random() < 0.4 * harshness:
        encoded = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))]
        )[1]
        picture = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    return np.asarray(picture)


def photograph_grey(rng: Generator, scene: Array, harshness: float, blur: float = 2.0) -> Array:
    return photograph(rng, np.dstack([scene] * 3), harshness, blur)[..., 1].copy()

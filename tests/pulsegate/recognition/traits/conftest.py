import numpy as np
import pytest

from pulsegate.sim.fields import smooth_noise
from pulsegate.sim.fingers import Finger


@pytest.fixture(scope="session")
def junk():
    """Grey images of nothing, of noise, of stripes and of a finger, and of odd sizes."""
    rng, shape = np.random.default_rng(0), (240, 320)
    noises = [128 + 60 * smooth_noise(rng, shape, grain) for grain in (1, 3, 10, 30, 80)]
    stripes = 128 + 100 * np.sin(np.indices(shape).sum(axis=0) / 6)
    blanks = [np.full(size, level) for size in (shape, (1, 1), (2, 900)) for level in (0, 255)]
    images = [*noises, stripes, *blanks, Finger.random(rng).press(rng)]
    return [np.clip(image, 0, 255).astype(np.uint8) for image in images]

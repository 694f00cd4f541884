"""How well a cut-out eye is likely to match, and what to do about a poor one."""

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.traits.sclera.landmarks import inner_sclera
from pulsegate.traits.sclera.locate import CutOut

NO_EYE = "look at the target, with the eye open"
CLOSER, WIDER, TARGET = "come closer", "open the eye wider", "look at the target"
GLARE, STILL = "take off glasses, or shade the light", "hold still, at the target's distance"
_LEAST_RADIUS, _GOOD_RADIUS = 40, 90  # of the iris in the frame, in pixels
_LEAST_SCLERA, _GOOD_SCLERA = 0.3, 1.2  # in squared iris radii
_LEAST_LANDMARKS, _LEAST_VESSEL_PIXELS = 12, 30


def check_view(eye: CutOut) -> None:
    """Refuses, before any costly step, an eye that is too small or nearly shut."""
    if eye.frame_radius < _LEAST_RADIUS:
        raise PoorSampleError(CLOSER)
    if _sclera_area(eye) < _LEAST_SCLERA:
        raise PoorSampleError(WIDER)


def assess(eye: CutOut, vessels: Array, landmarks: int) -> float:
    """From 0 to 1. Blur and glare show as a lack of sharp vessels away from the lids."""
    smooth = cv2.GaussianBlur(vessels, (0, 0), 1.0)
    sharp = smooth - cv2.blur(smooth, (7, 7)) > 0.03
    deep_inside = cv2.erode(inner_sclera(eye), np.ones((7, 7), np.uint8)) > 0
    vessel_pixels = np.count_nonzero(sharp & deep_inside)
    if landmarks < _LEAST_LANDMARKS or vessel_pixels < _LEAST_VESSEL_PIXELS:
        raise PoorSampleError(hint(eye))
    return float(1 - np.exp(-vessel_pixels / 1000))


def hint(eye: CutOut) -> str:
    inside = eye.sclera > 0.5
    darkest = cv2.resize(eye.image, inside.shape[::-1], interpolation=cv2.INTER_NEAREST)[inside]
    if np.mean(darkest.min(axis=1) >= 250) > 0.3:
        return GLARE
    if eye.frame_radius < _GOOD_RADIUS:
        return CLOSER
    if _sclera_area(eye) < _GOOD_SCLERA:
        return WIDER
    aside = abs(2 * np.nonzero(inside)[1].mean() - eye.iris.centre.real) / eye.iris.radius
    return TARGET if aside > 1.1 else STILL


def _sclera_area(eye: CutOut) -> float:
    return float(4 * np.count_nonzero(eye.sclera > 0.5) / eye.iris.radius**2)

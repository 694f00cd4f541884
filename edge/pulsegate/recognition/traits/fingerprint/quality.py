"""How well a traced print is likely to match, and what to do about a poor one."""

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.traits.fingerprint.ridges import CELL, Tracing

_MIN_MINUTIAE = 2
_MIN_READABLE = 60 * 60  # pixels
_HOPELESS = 0.06
PRESS, CENTRE, WIPE = "press harder", "centre the finger", "wipe the reader and the finger"


def assess(image: Array, tracing: Tracing) -> float:
    """From 0 to 1. Raises where nothing could be matched."""
    readable = (tracing.clarity > 0.5).sum() * CELL**2
    if len(tracing.minutiae) < _MIN_MINUTIAE or readable < _MIN_READABLE:
        raise PoorSampleError(hint(image, tracing))
    sureness = np.sum(tracing.minutiae[:, 3] ** 2)
    sharpness = np.sum(tracing.ridges**2) / (0.5 * 4 * tracing.clarity.sum())
    quality = float(min(sharpness, 1) ** 0.5 * (1 - np.exp(-sureness / 8)))
    if quality < _HOPELESS:
        raise PoorSampleError(hint(image, tracing))
    return quality


def hint(image: Array, tracing: Tracing) -> str:
    if np.mean(image < 70) > 0.55:
        return WIPE
    rows, columns = np.nonzero(tracing.clarity > 0.5)
    if len(rows):
        offset = np.array([rows.mean(), columns.mean()]) / tracing.clarity.shape - 0.5
        if np.abs(offset).max() > 0.18:
            return CENTRE
    return PRESS

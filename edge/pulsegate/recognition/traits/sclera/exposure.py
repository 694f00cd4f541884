"""Meters a frame on its sclera. A camera that meters on the skin burns the white of the eye out."""

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.models import Network
from pulsegate.recognition.traits.sclera.locate import search, window_around
from pulsegate.recognition.traits.sclera.quality import SATURATED

_GAMMA = 2.2
_PERCENTILE = 80  # of the sclera's green, which passes over a glint
_TARGET, _GOOD_ENOUGH = 205, (150, 238)  # grey levels
_STOPS_IF_ALL_WHITE = 1.0  # A burnt-out pixel does not show how much too bright it is.
_LEAST_PIXELS = 5


def exposure_error(finder: Network, frame: Array) -> float | None:
    """Stops by which the sclera is too bright; negative if too dark, and None with no eye."""
    green = _sclera_pixels(finder, frame)
    if len(green) < _LEAST_PIXELS:
        return None
    level = max(float(np.percentile(green, _PERCENTILE)), 1)
    if _GOOD_ENOUGH[0] <= level <= _GOOD_ENOUGH[1]:
        return 0.0
    burnt_out = np.mean(green >= SATURATED)
    return float(_GAMMA * np.log2(level / _TARGET) + _STOPS_IF_ALL_WHITE * burnt_out)


def _sclera_pixels(finder: Network, frame: Array) -> Array:
    overview = search(finder, frame)
    is_sclera = np.zeros(overview.sclera.shape, bool)
    for iris in overview.irises:
        window = window_around(iris.scaled(1 / overview.step))
        is_sclera[window] = overview.sclera[window] > 0.5
    places = ((np.argwhere(is_sclera) + 0.5) * overview.step).astype(int)
    rows, columns = places[(places < frame.shape[:2]).all(axis=1)].T
    return np.asarray(frame[rows, columns, 1])

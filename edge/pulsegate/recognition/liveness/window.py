"""What the liveness network sees of one window: the signal, and how far it repeats itself."""

import numpy as np
from scipy import ndimage

from pulsegate.arrays import Array
from pulsegate.recognition.traits.ecg.signal import RATE, to_beat_height, upright

_SHORTEST_PERIOD, _LONGEST_PERIOD = round(0.25 * RATE), round(2.1 * RATE)
_LEAST_OVERLAP = RATE
_EDGE = 10  # samples at each end that the filters disturb


def gate_input(cleaned: Array) -> Array:
    """Two channels. In the second, a looped beat cancels itself and a living one does not."""
    wave = upright(cleaned)
    residue = _less_own_echo(wave - ndimage.gaussian_filter1d(wave, 12))
    height = np.percentile(np.abs(wave), 99.5) + 1e-12
    return np.stack([to_beat_height(wave), np.arcsinh(60 * residue / height) / 2], dtype=np.float32)


def _less_own_echo(wave: Array) -> Array:
    inner = wave[_EDGE:-_EDGE].astype(np.float64)
    period = _best_period(inner)
    first = int(np.ceil(period))
    echo = ndimage.map_coordinates(inner, [np.arange(first, len(inner)) - period], mode="mirror")
    return np.pad(inner[first:] - echo, (first + _EDGE, _EDGE))


def _best_period(wave: Array) -> float:
    """The lag, to a fraction of a sample, at which the wave is most like itself."""
    lags = np.arange(_SHORTEST_PERIOD - 1, min(_LONGEST_PERIOD, len(wave) - _LEAST_OVERLAP))
    products = np.fft.irfft(np.abs(np.fft.rfft(wave, 2 * len(wave))) ** 2)[lags]
    energy = np.cumsum(wave**2)
    overlap = energy[-1 - lags] + energy[-1] - energy[lags - 1]
    # The floor keeps a quiet overlap with no beat in it from winning.
    likeness = 2 * products / (overlap + 0.1 * energy[-1] + 1e-20)
    best = int(likeness[1:-1].argmax()) + 1
    before, peak, after = (products / (overlap + 1e-20))[best - 1 : best + 2]
    bend = min(before - 2 * peak + after, -1e-12)
    return float(lags[best] + np.clip((before - after) / (2 * bend), -1, 1))

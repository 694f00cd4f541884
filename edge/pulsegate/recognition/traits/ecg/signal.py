"""An ECG recording, and its reduction to one rate and band with no baseline."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy import ndimage

from pulsegate.arrays import Array

RATE = 250
MIN_RATE, MAX_RATE = 125, 20_000
_DEAD_SECONDS = 1.0  # a value that holds this long is a rail or a gap


@dataclass(frozen=True)
class Recording:
    samples: Array  # in any unit and polarity; NaN while a lead is off
    rate: float

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def between(self, start: float, end: float) -> "Recording":
        return Recording(self.samples[round(start * self.rate) : round(end * self.rate)], self.rate)

    def in_contact(self) -> Array:
        """Per sample, whether the electrodes gave a signal."""
        changes = np.flatnonzero(np.diff(self.samples) != 0) + 1
        runs = np.diff(changes, prepend=0, append=len(self.samples))
        moving = np.repeat(runs < _DEAD_SECONDS * self.rate, runs)
        contact: Array = moving & np.isfinite(self.samples)
        return contact


def clean(recording: Recording) -> Array:
    """The signal at RATE, low-passed, less its median baseline; zero with no contact."""
    return without_baseline(low_passed(recording))


def low_passed(recording: Recording) -> Array:
    """The signal at RATE, with no hum. A straight line bridges each gap in the contact."""
    known = np.flatnonzero(recording.in_contact())
    if len(known) < 2:
        return np.zeros(round(recording.seconds * RATE), np.float32)
    values = recording.samples[known].astype(np.float64)
    values = (values - values.mean()) / (np.ptp(values) or 1)
    bridged = np.interp(np.arange(len(recording.samples)), known, values)
    low_pass = _low_pass(75, 41 / (RATE / 2), 6.0)  # flat to 35 Hz; mains hum is 60 dB down
    resampled = resample(bridged, recording.rate, RATE)
    return np.asarray(ndimage.convolve1d(resampled, low_pass, mode="mirror"))


def without_baseline(smooth: Array) -> Array:
    # The short median removes QRS and P waves, the long one T waves; the baseline remains.
    baseline = ndimage.median_filter(ndimage.median_filter(smooth, 51), 151)
    return np.asarray(smooth - baseline, np.float32)


def resample(samples: Array, rate: float, new_rate: float) -> Array:
    """Polyphase to a nearby simple ratio, then interpolation for the little that is left."""
    ratio = Fraction(new_rate / rate).limit_denominator(100)
    up, down = ratio.numerator, ratio.denominator
    near = samples
    if up != down:
        from scipy.signal import resample_poly  # 50 MB, which a door at 250 Hz never needs

        taps = _low_pass(20 * max(up, down) + 1, 1 / max(up, down), 7.0)
        near = resample_poly(samples, up, down, window=taps, padtype="edge")
    steps = np.arange(round(len(samples) * new_rate / rate)) * (rate * up / down / new_rate)
    return np.asarray(np.interp(steps, np.arange(len(near)), near))


@lru_cache(maxsize=128)
def _low_pass(length: int, cutoff: float, beta: float) -> Array:
    """A sinc in a Kaiser window. The cutoff is a share of half the sample rate."""
    taps = np.sinc(cutoff * (np.arange(length) - length // 2)) * np.kaiser(length, beta)
    return np.asarray(taps / taps.sum())


def to_beat_height(cleaned: Array) -> Array:
    """Scale so that nearby beats are about 1 high, and squash what is much taller."""
    seconds = np.arange(0, len(cleaned), RATE // 2)
    peaks = ndimage.maximum_filter1d(np.maximum.reduceat(np.abs(cleaned), seconds), 3)
    height = np.maximum(
        ndimage.median_filter(peaks, 17), 0.2 * np.median(peaks) + 1e-3 * peaks.max()
    )
    scaled = cleaned / (np.interp(np.arange(len(cleaned)), seconds, height) + 1e-12)
    return np.asarray(np.arcsinh(2 * scaled), np.float32)

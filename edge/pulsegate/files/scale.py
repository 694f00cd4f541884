"""Finds a fingerprint image's resolution from what is stated and from the spacing of its ridges."""

import math

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import InputError

_ASSUMED_DPI = 500  # of an image that says nothing credible
_TYPICAL_PERIOD_MM = 0.46
_USUAL_PERIODS_MM = (0.33, 0.64)
_POSSIBLE_PERIODS_MM = (0.26, 0.75)
_SCANNER_DPI = (240, 4000)
_MAX_EDITOR_DPI = 360  # Editors and cameras write up to this, whatever the picture's scale.
_MISFIT_MARGIN = 0.05  # Resolutions within this share of each other cannot be told apart.
_MM_PER_INCH = 25.4

_MEASURED_SIDE = 600  # pixels; a larger image is reduced to this
_MIN_SIDE = 96
_SOUGHT_PERIODS = (2.5, 64)  # pixels
_NOISE_PERIOD = 3.4  # pixels; white noise peaks below this
_BINS = 48  # a tenth of an octave each
_PEAK_BINS = 4  # on each side
_MIN_PEAK_SHARE = 0.55


def resolution(image: Array, stated: float | None, tagged: float | None) -> float:
    """In dpi: the user's, or else a credible tag, or else 500. Raises if the ridges belie it."""
    period = ridge_period(image)
    dpi = stated or _unstated(tagged, period)
    if period and not _fits(period, dpi, _POSSIBLE_PERIODS_MM):
        likely = round(period * _MM_PER_INCH / _TYPICAL_PERIOD_MM, -1)
        raise InputError(
            f"its ridges are {period:.1f} pixels apart, as at about {likely:.0f} dpi and not"
            f" {dpi:g}; give the scanner's resolution with --dpi"
        )
    return dpi


def ridge_period(image: Array) -> float | None:
    """In pixels, from the peak of the radial power spectrum. None where there is no clear peak."""
    if min(image.shape) < _MIN_SIDE:
        return None
    shrink = max(math.sqrt(image.size) / _MEASURED_SIDE, 1)
    size = [max(round(side / shrink), 2) for side in image.shape[::-1]]
    grey = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    height, width = grey.shape
    window = np.sqrt(np.outer(np.hanning(height), np.hanning(width)))
    power = np.abs(np.fft.rfft2((grey - grey.mean()) * window)) ** 2
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    # Weighting by frequency keeps the finger's outline from outweighing its ridges.
    energy, octaves = np.histogram(
        -np.log2(np.maximum(frequency, 1e-9)),
        _BINS,
        (math.log2(_SOUGHT_PERIODS[0]), math.log2(_SOUGHT_PERIODS[1])),
        weights=power * frequency,
    )
    peak = int(np.convolve(energy, np.sqrt(np.hanning(2 * _PEAK_BINS + 3)), "same").argmax())
    near = energy[max(peak - _PEAK_BINS, 0) : peak + _PEAK_BINS + 1].sum()
    period = float(2 ** octaves[peak : peak + 2].mean())
    if near <= _MIN_PEAK_SHARE * energy.sum() or period < _NOISE_PERIOD:
        return None
    return period * shrink


def _unstated(tagged: float | None, period: float | None) -> float:
    """A scanner's tag is preferred to 500 dpi, and that to an editor's, if the ridges allow."""
    if not tagged or not _SCANNER_DPI[0] <= tagged <= _SCANNER_DPI[1]:
        return _ASSUMED_DPI
    preferred, other = tagged, float(_ASSUMED_DPI)
    if tagged <= _MAX_EDITOR_DPI:
        preferred, other = other, preferred
    if period is None or _fits(period, preferred, _USUAL_PERIODS_MM):
        return preferred
    if _misfit(period, preferred) <= _misfit(period, other) + _MISFIT_MARGIN:
        return preferred
    if not _fits(period, preferred, _POSSIBLE_PERIODS_MM):
        return other
    raise InputError(
        f"it is tagged {tagged:g} dpi, but its ridges also fit {_ASSUMED_DPI}; choose with --dpi"
    )


def _fits(period: float, dpi: float, periods_mm: tuple[float, float]) -> bool:
    return periods_mm[0] <= period / dpi * _MM_PER_INCH <= periods_mm[1]


def _misfit(period: float, dpi: float) -> float:
    return abs(math.log(period / dpi * _MM_PER_INCH / _TYPICAL_PERIOD_MM))

"""Tells when mains hum outweighs all else in a recording."""

import numpy as np

from pulsegate.recognition.traits.ecg.signal import Recording

_MAINS_HERTZ = (50, 60)
_TOLERANCE_HERTZ = 1.5
_HEART_BAND_HERTZ = (2, 40)
_LEAST_POWER_RATIO = 3  # of the hum to all that lies in the heart's band


def hum_dominates(recording: Recording) -> bool:
    samples = recording.samples[recording.in_contact()].astype(np.float64)
    if len(samples) < recording.rate:
        return False
    scaled = (samples - samples.mean()) / (np.ptp(samples) or 1)
    power = np.abs(np.fft.rfft(scaled * np.hanning(len(scaled)))) ** 2
    hertz = np.fft.rfftfreq(len(scaled), 1 / recording.rate)
    hum = max(power[np.abs(hertz - mains) < _TOLERANCE_HERTZ].sum() for mains in _MAINS_HERTZ)
    low, high = _HEART_BAND_HERTZ
    return bool(hum > _LEAST_POWER_RATIO * power[(hertz > low) & (hertz < high)].sum())

"""Signals that must not pass for a living heart."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from pulsegate.arrays import Array
from pulsegate.recognition.liveness.gate import MAX_SECONDS
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.sim.hearts import Heart, flat_line, mains_hum
from pulsegate_train.ecg.corpus import Annotated
from pulsegate_train.ecg.front_end import height, log_uniform, noise_excerpt, with_electronics

Maker = Callable[[Generator], Recording]
TAPPING, LOOPED = "tapping", "looped beat"
HELD_OUT = ("60 Hz hum", "triangle wave", "chirp", "random steps")
_TRIES = 1000
_RATES = (125, 200, 250, 250, 300, 360, 500)


def non_hearts(
    noises: Mapping[str, Array], hearts: Sequence[Annotated], seconds: float = MAX_SECONDS
) -> dict[str, Maker]:
    """A maker of attempts for each kind. `hearts` lend the beats that are looped."""
    shapes: dict[str, Callable[[Generator, Array, float], Array]] = {
        "flat line": lambda rng, _, rate: flat_line(rng, seconds, rate).samples,
        "rail saturation": _rails,
        "50 Hz hum": lambda rng, _, rate: mains_hum(rng, seconds, rate, 50).samples,
        "60 Hz hum": lambda rng, _, rate: mains_hum(rng, seconds, rate, 60).samples,
        "white noise": lambda rng, times, _: rng.standard_normal(len(times)),
        "pink noise": lambda rng, times, _: _power_law(rng, len(times), 1),
        "coloured noise": _coloured,
        "baseline wander": partial(_recorded, noises["bw"]),
        "electrode motion": partial(_recorded, noises["em"]),
        "muscle noise": partial(_recorded, noises["ma"]),
        "sine wave": lambda rng, times, _: np.sin(_phase(rng, times)),
        "square wave": lambda rng, times, _: signal.square(_phase(rng, times), _duty(rng)),
        "triangle wave": lambda rng, times, _: signal.sawtooth(_phase(rng, times), _duty(rng)),
        "chirp": _chirp,
        "random steps": _steps,
        TAPPING: _tapping,
    }

    def make(kind: str, rng: Generator) -> Recording:
        rate = float(rng.choice(_RATES))
        times = np.arange(round(seconds * rate)) / rate
        recording = Recording(shapes[kind](rng, times, rate), rate)
        return with_electronics(rng, recording) if rng.random() < 0.6 else recording

    return {kind: partial(make, kind) for kind in shapes} | {
        LOOPED: lambda rng: looped_beat(rng, hearts, seconds)
    }


def _recorded(noise: Array, rng: Generator, times: Array, rate: float) -> Array:
    return noise_excerpt(rng, noise, len(times), rate)


def _phase(rng: Generator, times: Array) -> Array:
    hertz = rng.uniform(0.7, 3) if rng.random() < 0.7 else log_uniform(rng, 0.3, 25)
    return np.asarray(2 * np.pi * (hertz * times + rng.random()))


def _duty(rng: Generator) -> float:
    return 0.5 if rng.random() < 0.5 else log_uniform(rng, 0.02, 0.5)


def _power_law(rng: Generator, count: int, exponent: float) -> Array:
    """Noise whose power falls with this power of the frequency."""
    spectrum = np.fft.rfft(rng.standard_normal(count))
    return np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** (exponent / 2), count)


def _coloured(rng: Generator, times: Array, rate: float) -> Array:
    """From white to brown, and half the time cut to a band like a heart's."""
    noise = _power_law(rng, len(times), rng.uniform(0, 2.2))
    if rng.random() < 0.5:
        return noise
    band = [log_uniform(rng, 0.3, 6), log_uniform(rng, 8, 45)]
    return np.asarray(signal.lfilter(*signal.butter(2, band, "bandpass", fs=rate), noise))


def _chirp(rng: Generator, times: Array, rate: float) -> Array:
    first, last = (log_uniform(rng, 0.3, 30) for _ in range(2))
    return np.asarray(signal.chirp(times, first, times[-1], last))


def _steps(rng: Generator, times: Array, rate: float) -> Array:
    """A loose lead: the level jumps a few times a second."""
    jumps = rng.random(len(times)) < log_uniform(rng, 0.5, 5) / rate
    levels = rng.standard_normal(len(times) + 1)[np.cumsum(jumps)]
    return np.asarray(levels + log_uniform(rng, 0.002, 0.05) * rng.standard_normal(len(times)))


def _rails(rng: Generator, times: Array, rate: float) -> Array:
    swing = ndimage.gaussian_filter1d(
        rng.standard_normal(len(times)), rate * log_uniform(rng, 0.01, 0.5)
    )
    railed = np.clip((swing / swing.std() + rng.uniform(-2, 2)) * log_uniform(rng, 2, 200), -1, 1)
    return np.asarray(railed + rng.choice([0, 0.003]) * rng.standard_normal(len(times)))


def _tap_shape(rng: Generator, rate: float) -> Array:
    times = np.arange(-0.2, 0.6, 1 / rate)
    scaled, after = times / log_uniform(rng, 0.005, 0.06), np.maximum(times, 0)
    bell = np.exp(-0.5 * scaled**2)
    decay = (times >= 0) * np.exp(-after / log_uniform(rng, 0.01, 0.2))
    ringing = 2 * np.pi * log_uniform(rng, 3, 40) * after
    shapes = [
        bell,
        bell * (scaled + rng.normal(0, 0.3)),
        bell * (1 - scaled**2),
        decay,
        decay * (1 - np.exp(-after / log_uniform(rng, 0.002, 0.03))),
        decay * np.sin(ringing),
        decay * np.cos(ringing + rng.normal(0, 0.5)),
        decay * rng.standard_normal(len(times)),
        np.maximum(1 - np.abs(scaled) / 2, 0),
        1.0 * (np.abs(scaled) < 1.5),
    ]
    shape = shapes[rng.integers(len(shapes))]
    if rng.random() < 0.2:  # the finger lifting again
        shape = shape + rng.uniform(-1, 0.6) * np.roll(shape, round(rng.uniform(0.04, 0.2) * rate))
    return np.asarray(shape / (np.abs(shape).max() + 1e-9))


def _tapping(rng: Generator, times: Array, rate: float) -> Array:
    period = rng.uniform(0.33, 1.4)
    gaps = period * (1 + rng.normal(0, log_uniform(rng, 0.005, 0.2), 80))
    places = ((np.cumsum(gaps) - period * rng.random()) * rate).astype(int)
    places = places[(places >= 0) & (places < len(times))]
    strikes = np.zeros(len(times))
    strikes[places] = np.exp(rng.normal(0, log_uniform(rng, 0.02, 0.4), len(places)))
    taps = signal.fftconvolve(strikes, _tap_shape(rng, rate), "same")
    murmur = ndimage.gaussian_filter1d(rng.standard_normal(len(times)), log_uniform(rng, 0.3, 20))
    return np.asarray(taps + murmur / murmur.std() * log_uniform(rng, 0.002, 0.08))


def looped_beat(rng: Generator, hearts: Sequence[Annotated], seconds: float) -> Recording:
    """One beat over and over, as an ECG simulator plays it. It is real three times in four."""
    beat, rate = _generated_beat(rng) if rng.random() < 0.25 else _real_beat(hearts, rng)
    return _looped(rng, beat, rate, seconds)


def looped_copy(rng: Generator, heart: Annotated, seconds: float) -> Recording:
    """A stolen beat of this very heart, over and over."""
    return _looped(rng, *_real_beat([heart], rng), seconds)


def _looped(rng: Generator, beat: Array, rate: float, seconds: float) -> Recording:
    if rng.random() < 0.6:
        beat = beat - np.linspace(0, beat[-1] - beat[0], len(beat))
    count = round(seconds * rate)
    samples = np.resize(np.roll(beat, rng.integers(len(beat))), count)
    if rng.random() < 0.5:
        samples = samples + rng.normal(0, height(beat) * log_uniform(rng, 0.002, 0.04), count)
    # A simulator's clock is not the converter's.
    speed = 1 if rng.random() < 0.5 else rng.uniform(1, 1.03)
    recording = Recording(ndimage.zoom(samples, speed)[:count], rate)
    return with_electronics(rng, recording) if rng.random() < 0.4 else recording


def _real_beat(hearts: Sequence[Annotated], rng: Generator) -> tuple[Array, float]:
    for _ in range(_TRIES):
        heart = hearts[int(rng.integers(len(hearts)))]
        if len(heart.beats) > 2:
            index = rng.integers(len(heart.beats) - 1)
            start, end = heart.beats[index : index + 2] - rng.uniform(0, 0.3)
            if start >= 0 and 0.3 < end - start < 2:
                return heart.recording.between(start, end).samples, heart.recording.rate
    raise ValueError("these recordings have no whole beat to loop")


def generated_heart(rng: Generator) -> Heart:
    return Heart.random(rng) if rng.random() < 0.6 else Heart.unusual(rng)


def _generated_beat(rng: Generator) -> tuple[Array, float]:
    rate, heart = float(rng.choice(_RATES)), generated_heart(rng)
    times = np.arange(round(rng.uniform(0.5, 1.5) * rate)) / rate - 0.22
    time, width, size = heart.waves.T[..., None]
    return (size * np.exp(-0.5 * ((times - time) / width) ** 2)).sum(axis=0), rate

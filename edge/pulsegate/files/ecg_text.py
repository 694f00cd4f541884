"""Parses an ECG log: a column of values, with or without a column of times."""

import re

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import InputError
from pulsegate.files.columns import choices, find_column
from pulsegate.files.logs import Log
from pulsegate.recognition.traits.ecg.signal import Recording


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-zµ])({pattern})(?![a-z])")


_TIME_NAME = _words("t|[mµun]?s|time[a-z]*|m?sec[a-z]*|millis[a-z]*|micros[a-z]*|elapsed")
_ROW_NUMBERS = ("", "index", "counter")  # headings; pandas leaves its own empty
_PER_SECOND = {
    _words("(time)?(ms|msec|millis[a-z]*)"): 1e3,
    _words("(time)?([µu]s|[µu]sec|micros[a-z]*)"): 1e6,
    _words("ns|nanos[a-z]*"): 1e9,
    _words("s|sec[a-z]*"): 1.0,
}


def parse_ecg_text(text: str, rate: float | None, column: str | None = None) -> Recording:
    """Times under a heading win over `rate`, which wins over a first column with no heading."""
    log = Log(text)
    labels = [f"{name} {unit}".lower() for name, unit in zip(log.names, log.units, strict=True)]
    chosen = None if column is None else find_column(column, log.names)
    headed = [each for each, label in enumerate(labels) if _TIME_NAME.search(label)]
    named = [each for each in headed if each in log.numeric]
    if chosen in named[:1]:
        raise InputError(f"column {column} holds the times; give --column the signal")
    if headed and not named and rate is None:
        raise InputError(f"the column {log.names[headed[0]]!r} does not hold plain numbers")
    clock = named[0] if named else log.numeric[0]
    signals = [each for each in log.numeric if each != clock and each not in named]
    if named and len(signals) > 1:
        signals = [each for each in signals if log.names[each].lower() not in _ROW_NUMBERS]
    if chosen is None and len(signals) > 1:
        raise InputError(f"{log.width} columns; give --column the ECG's: {choices(log.names)}")
    if chosen is None and named and not signals:
        raise InputError("there are times, but no other column holds plain numbers")
    signal = chosen if chosen is not None else signals[0] if signals else clock
    first, values = log.columns([clock, signal])
    if named or (rate is None and signal != clock):
        return _on_even_steps(_seconds(first, labels[clock]), values)
    if rate is None:
        raise InputError("there is no column of times; give the sample rate with --rate")
    if chosen is None and signal != clock:
        _steps(first)
    return Recording(values, rate)


def _steps(times: Array) -> Array:
    steps = np.diff(times[np.isfinite(times)])
    if not len(steps) or steps.min() < 0 or steps.max() < 1e-9:
        raise InputError("the times do not rise; if there are none, give --column and --rate")
    return steps


def _seconds(times: Array, label: str) -> Array:
    step = np.median(_steps(times))
    for unit, per_second in _PER_SECOND.items():
        if unit.search(label):
            return times / per_second
    if step < 0.25:
        return times
    if step == 1:
        raise InputError("the first column may count samples or ms; name it time_ms or give --rate")
    return times / 1000


def _on_even_steps(times: Array, values: Array) -> Recording:
    """Rows that the logger dropped become samples with no signal."""
    values, times = values[np.isfinite(times)], times[np.isfinite(times)]
    steps = np.diff(times)
    usual = np.median(steps[steps > 1e-20])
    is_gap = steps > 1.75 * usual
    step = steps[~is_gap].mean()
    strides = np.where(is_gap, np.round(steps / step), 1)
    if strides.sum() > 10 * len(times):
        raise InputError("the times have gaps that are longer than the recording")
    places = np.r_[0, np.cumsum(strides)].astype(int)
    samples = np.full(places[-1] + 1, np.nan)
    samples[places] = values
    return Recording(samples, round(float(1 / step), 2))

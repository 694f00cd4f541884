"""Parses an ECG log: one column of values, with or without a column of times."""

import csv
import re

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import InputError
from pulsegate.traits.ecg.signal import Recording

_NO_SIGNAL = ("!", "")  # "!" is how common sketches print a lead that is off
_TIME_NAME = re.compile(r"(?<![a-z])(t|s|ms|time[a-z]*|sec[a-z]*|milli[a-z]*|elapsed)(?![a-z])")
_MILLISECONDS = re.compile(r"(?<![a-z])(time)?(ms|msec|milli[a-z]*)(?![a-z])")
_SECONDS = re.compile(r"(?<![a-z])(s|sec[a-z]*)(?![a-z])")


def parse_ecg_text(text: str, rate: float | None) -> Recording:
    header, table = _table(text)
    if table.shape[1] > 2:
        raise InputError(f"{table.shape[1]} columns; keep only the times and one signal")
    if table.shape[1] == 2:
        named = [column for column, name in enumerate(header) if _TIME_NAME.search(name)]
        column = named[0] if named else 0
        if named or rate is None:
            name = header[column] if header else ""
            return _on_even_steps(_seconds(table[:, column], name), table[:, 1 - column])
        _steps(table[:, 0])
    if rate is None:
        raise InputError("there is no column of times; give the sample rate with --rate")
    return Recording(table[:, -1], rate)


def _table(text: str) -> tuple[list[str], Array]:
    """The header, if any, and the numbers below it. Lines above them are passed over."""
    lines = text.splitlines()
    middle = "".join(lines[len(lines) // 2 :][:5])
    separator = next((mark for mark in ";\t," if mark in middle), " ")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    header: list[str] = []
    rows: list[list[float]] = []
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if not cells or cells[0].lstrip().startswith("#"):
                continue
            numbers = _numbers(cells)
            if numbers is None and not rows and not _is_spoilt_row(cells, header):
                header = [cell.lower() for cell in cells]
            elif numbers is None:
                raise InputError(f"line {reader.line_num} is not all numbers: {cells!s:.60}")
            elif rows and len(numbers) > len(rows[0]):
                raise InputError(f"line {reader.line_num} has more columns than those above it")
            else:
                rows.append(numbers + [np.nan] * (len(rows[0]) - len(numbers) if rows else 0))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from error
    if len(rows) < 2:
        raise InputError("there are no ECG samples")
    return header if len(header) == len(rows[0]) else [], np.array(rows)


def _is_spoilt_row(cells: list[str], above: list[str]) -> bool:
    """Below a header, a line with a number in it is data and not more of the title."""
    is_header = len(above) == len(cells) and any(map(_TIME_NAME.match, above))
    return is_header and not _has_number(above) and _has_number(cells)


def _has_number(cells: list[str]) -> bool:
    return any(cell.strip() and _numbers([cell]) for cell in cells)


def _numbers(cells: list[str]) -> list[float] | None:
    try:
        return [
            np.nan
            if cell.strip() in _NO_SIGNAL
            else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            for cell in cells
        ]
    except ValueError:
        return None


def _steps(times: Array) -> Array:
    steps = np.diff(times[np.isfinite(times)])
    if not len(steps) or steps.min() < 0 or steps.max() == 0:
        raise InputError("two columns, but the times in them do not rise")
    return steps


def _seconds(times: Array, name: str) -> Array:
    step = np.median(_steps(times))
    if _MILLISECONDS.search(name):
        return times / 1000
    if _SECONDS.search(name) or step < 0.25:
        return times
    if step == 1:
        raise InputError("the first column may count samples or ms; name it time_ms or give --rate")
    return times / 1000


def _on_even_steps(times: Array, values: Array) -> Recording:
    """Rows that the logger dropped become samples with no signal."""
    values, times = values[np.isfinite(times)], times[np.isfinite(times)]
    steps = np.diff(times)
    usual = np.median(steps[steps > 0])
    is_gap = steps > 1.75 * usual
    step = steps[~is_gap].mean()
    strides = np.where(is_gap, np.round(steps / step), 1)
    if strides.sum() > 10 * len(times):
        raise InputError("the times have gaps that are longer than the recording")
    places = np.r_[0, np.cumsum(strides)].astype(int)
    samples = np.full(places[-1] + 1, np.nan)
    samples[places] = values
    return Recording(samples, round(float(1 / step), 2))

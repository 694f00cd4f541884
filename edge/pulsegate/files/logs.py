"""Finds the table of numbers in what a serial monitor, a logger or a spreadsheet saved."""

import csv
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import InputError

_NO_SIGNAL = ("!", "")  # "!" is how common sketches print a lead that is off
_MONITOR_STAMP = re.compile(r"^\d\d:\d\d:\d\d\.\d{3} -> ", re.MULTILINE)  # arrival, not sampling
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT_STARTS = ("#", "//", "%")
_SAMPLED_LINES = 200


class Log:
    """Titles, comments and blank lines are passed over; the last rows show what a row is."""

    def __init__(self, text: str) -> None:
        self._lines = _MONITOR_STAMP.sub("", text).split("\n")
        tail = [line for line in self._lines if _has_content(line)][-_SAMPLED_LINES:]
        self._separator = max(";\t, ", key=lambda mark: _rows_split_by(mark, tail))
        self._survey(tail)
        if self._separator == "," and self.width == 2 and self._has_one_heading():
            self._separator = ";"  # one column, with decimal commas
            self._survey(tail)

    def columns(self, wanted: Sequence[int]) -> list[Array]:
        """The numbers in each wanted column, with NaN where there was no signal."""
        found = [array("d") for _ in wanted]
        grouped: list[list[int]] = [[] for _ in wanted]
        for line, cells in self._rows(self._lines, self._start):
            if len(cells) > self.width:
                raise InputError(f"line {line} has more columns than the others")
            for column, numbers, marks in zip(wanted, found, grouped, strict=True):
                cell = _cell(cells, column)
                number = _number(cell)
                if number is None:
                    raise InputError(f"line {line} has {cell[:40]!r} where a number should be")
                if _GROUPED.fullmatch(cell):
                    marks.append(len(numbers))
                numbers.append(number)
        if len(found[0]) < 2:
            raise InputError("there are no ECG samples")
        return [_ungrouped(np.array(each), at) for each, at in zip(found, grouped, strict=True)]

    def _survey(self, tail: list[str]) -> None:
        shapes = Counter(_shape(cells) for _, cells in self._rows(tail) if cells[-1] != "!")
        shapes = Counter({shape: count for shape, count in shapes.items() if any(shape)})
        if not shapes and "!" not in "".join(tail):
            raise InputError("there are no ECG samples")
        shape = max(shapes, key=lambda each: (shapes[each], sum(each)), default=(True,))
        self.numeric = [column for column, is_number in enumerate(shape) if is_number]
        self._start = len(self._lines)
        above: list[list[str]] = []
        for line, cells in self._rows(self._lines):
            is_cut_off = len(cells) <= self.numeric[-1] and cells != ["!"]
            if not is_cut_off and all(_number(_cell(cells, c)) is not None for c in self.numeric):
                self._start = line - 1
                break
            if above and len(above[-1]) == len(cells) == len(shape) and _is_spoilt(above, cells):
                raise InputError(f"line {line} is not all numbers: {cells!s:.60}")
            above = [*above[-1:], cells]
        self._above = above
        self._name_columns(len(shape))

    def _name_columns(self, width: int) -> None:
        """A header may be a comment, and may have a line of units below it."""
        before = self._lines[self._start - 1 : self._start] if self._start else []
        comment = [cells for _, cells in self._rows([line.lstrip("#/% ") for line in before])]
        headers = [
            cells
            for cells in self._above or comment
            if len(cells) >= width and not any(_shape(cells))
        ]
        if self._separator == " ":
            headers = [cells for cells in headers if len(cells) == width]
        has_units = len(headers) == 2 and all(map(_is_unit, headers[1]))
        names = headers[0 if has_units else -1] if headers else []
        if width == 1 and self._separator != ";":
            names = names[:1] if len(names) == 1 else []
        self.width = max(width, len(names))
        self.names = [_cell(names, column) for column in range(self.width)]
        self.units = [_cell(headers[1] if has_units else [], c) for c in range(self.width)]

    def _has_one_heading(self) -> bool:
        return bool(self._above) and len(self._above[-1]) == 1 and _is_signal(self._above[-1][0])

    def _rows(self, lines: list[str], start: int = 0) -> Iterator[tuple[int, list[str]]]:
        for number in range(start, len(lines)):
            if _has_content(lines[number]) and (cells := _split(lines[number], self._separator)):
                yield number + 1, cells


def _has_content(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(_COMMENT_STARTS)


def _split(line: str, separator: str) -> list[str]:
    line = line.strip(" ")
    if '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    cells = [cell.strip().strip("'") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows_split_by(mark: str, lines: list[str]) -> bool:
    rows = [line for line in lines[len(lines) // 2 :] if line.strip() != "!"]
    return mark == " " or 2 * sum(mark in line for line in rows) >= max(len(rows), 1)


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _shape(cells: list[str]) -> tuple[bool, ...]:
    return tuple(bool(cell) and _number(cell) is not None for cell in cells)


def _is_spoilt(above: list[list[str]], cells: list[str]) -> bool:
    """Right below a header, a line with a number in it is data and not more of the title."""
    return any(map(_is_signal, above[-1])) and not any(_shape(above[-1])) and any(_shape(cells))


def _is_signal(name: str) -> bool:
    return bool(
        re.fullmatch(r"(?i)(ecg|ekg|[mµu]v|adc|value|signal|volt\w*)([ _]?\(?\w+\)?)?", name)
    )


def _is_unit(name: str) -> bool:
    return bool(re.fullmatch(r"(?i)[(\[]?([mµu]?[sv]|sec\w*|milli\w*|counts?|hh:.*|)[)\]]?", name))


def _number(cell: str) -> float | None:
    """A time of day or a date counts as its seconds."""
    try:
        number = float(cell)
    except ValueError:
        if cell in _NO_SIGNAL:
            return math.nan
        plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
        if clock := _CLOCK.fullmatch(plain):
            return (float(clock[1] or 0) * 60 + float(clock[2])) * 60 + float(clock[3])
        try:
            number = datetime.fromisoformat(plain).timestamp() if ":" in plain else float(plain)
        except (ValueError, OverflowError):
            return None
    return None if math.isinf(number) else number


def _ungrouped(numbers: Array, marked: list[int]) -> Array:
    """Among whole counts in the hundreds, 1,023 or 1.023 is a thousand and twenty-three."""
    others = np.delete(numbers, marked)
    others = others[np.isfinite(others)]
    if len(others) and not (others % 1).any() and np.median(np.abs(others)) >= 100:
        numbers[marked] = np.round(numbers[marked] * 1000)
    return numbers

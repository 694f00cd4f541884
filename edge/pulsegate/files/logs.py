"""Finds the table of numbers in what a serial monitor, a logger or a spreadsheet saved."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import InputError
from pulsegate.files.cells import GROUPED, LEAD_OFF, number, parser_of, ungrouped

_MONITOR_STAMP = re.compile(r"^\d\d:\d\d:\d\d\.\d{3} -> ", re.MULTILINE)  # arrival, not sampling
_NO_CONTENT = re.compile(r"\s*($|//|%|#(?!N/A|[A-Z/0]+[!?]))")  # #N/A is a cell, not a comment
_SIGNAL = re.compile(r"(?i)(ecg|ekg|[mµu]v|adc|value|signal|volt\w*)(_\w+| ?\(\w+\))?")
_UNIT = re.compile(r"(?i)[(\[]?([mµu]?[sv]|sec\w*|milli\w*|counts?|hh:.*|)[)\]]?")
_SPOILT = re.compile(r"(?i).*\d[.,]\d.*|-?\d+|n/a|-?inf\w*|#.*")
_SURVEYED_LINES = 200
_MAX_TITLE_LINES = 1000


class Log:
    """The commonest kind of row is the table's. Titles, comments and blanks are passed over."""

    def __init__(self, text: str) -> None:
        self._lines = _MONITOR_STAMP.sub("", text).split("\n")
        stride = len(self._lines) // _SURVEYED_LINES | 1  # odd, as every second line may be blank
        survey = [
            line
            for line in self._lines[::stride]
            if not _NO_CONTENT.match(line) and line.strip() != LEAD_OFF
        ]
        later = survey[len(survey) // 2 :]
        least = max(len(later) / 2, 1)
        marks = (mark for mark in ";\t," if sum(mark in line for line in later) >= least)
        self._separator = next(marks, " ")
        above = self._find_table(survey)
        if self._separator == "," and self.width == 2 and _is_lone_heading(above):
            self._separator = ";"  # one column, with decimal commas
            above = self._find_table(survey)
        self._name_columns(above)

    def columns(self, wanted: Sequence[int]) -> list[Array]:
        """The numbers in each wanted column, with NaN where there was no signal."""
        found = [
            (each, self._parsers.get(each, number), array("d"), list[int]()) for each in wanted
        ]
        for line, cells in self._rows(self._lines, self._start):
            if len(cells) > self.width:
                raise InputError(f"line {line} has more columns than the others")
            if line == len(self._lines) and len(cells) <= max(wanted):
                break  # the logger was stopped in the middle of it
            for column, parse, numbers, marked in found:
                cell = _cell(cells, column)
                if (value := parse(cell)) is None:
                    raise InputError(f"line {line} has {cell[:40]!r} where a number should be")
                if GROUPED.fullmatch(cell):
                    marked.append(len(numbers))
                numbers.append(value)
        if len(found[0][2]) < 2:
            raise InputError("there are no ECG samples")
        return [ungrouped(np.array(numbers), marked) for _, _, numbers, marked in found]

    def _find_table(self, survey: list[str]) -> list[list[str]]:
        """Returns the two rows above the table, or as many as there are."""
        shapes = Counter(tuple(map(parser_of, cells)) for _, cells in self._rows(survey))
        shape = max(
            filter(any, shapes), key=lambda s: (shapes[s], sum(map(bool, s))), default=(number,)
        )
        self._parsers = {column: parse for column, parse in enumerate(shape) if parse}
        self.numeric, self.width = list(self._parsers), len(shape)
        above: list[list[str]] = []
        for line, cells in self._rows(self._lines[:_MAX_TITLE_LINES]):
            if self._is_data(cells):
                self._start = line - 1
                return above
            if above and len(above[-1]) == len(cells) == self.width and _is_spoilt(above, cells):
                raise InputError(f"line {line} is not all numbers: {cells!s:.60}")
            above = [*above[-1:], cells]
        raise InputError("there are no ECG samples")

    def _is_data(self, cells: list[str]) -> bool:
        if len(cells) <= self.numeric[-1] or (self.width == 1 and len(cells) > 1):
            return cells == [LEAD_OFF]
        return all(parse(cells[column]) is not None for column, parse in self._parsers.items())

    def _name_columns(self, above: list[list[str]]) -> None:
        """A header may be a comment, and may have a line of units below it."""
        before = [line.lstrip("#/% ") for line in self._lines[: self._start][-1:]]
        headers = [
            cells
            for cells in above or [cells for _, cells in self._rows(before)]
            if not any(map(parser_of, cells))
            and (len(cells) == self.width or (len(cells) > self.width and self._separator != " "))
        ]
        has_units = len(headers) == 2 and all(map(_UNIT.fullmatch, headers[1]))
        names = headers[0 if has_units else -1] if headers else []
        self.width = max(self.width, len(names))
        self.names = [_cell(names, column) for column in range(self.width)]
        self.units = [_cell(headers[1] if has_units else [], c) for c in range(self.width)]

    def _rows(self, lines: list[str], start: int = 0) -> Iterator[tuple[int, list[str]]]:
        for index in range(start, len(lines)):
            line = lines[index]
            if not _NO_CONTENT.match(line) and (cells := _split(line, self._separator)):
                yield index + 1, cells


def _split(line: str, separator: str) -> list[str]:
    if '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    cells = [cell.strip().strip("'") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _is_lone_heading(above: list[list[str]]) -> bool:
    return bool(above) and len(above[-1]) == 1 and bool(_SIGNAL.fullmatch(above[-1][0]))


def _is_spoilt(above: list[list[str]], cells: list[str]) -> bool:
    """Right below a header, a line with a number in it is data and not more of the title."""
    is_header = any(map(_SIGNAL.fullmatch, above[-1])) and not any(map(parser_of, above[-1]))
    return is_header and any(map(_SPOILT.fullmatch, cells))

"""Reads rosters, trials and scores, and writes results, as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from pulsegate.errors import InputError
from pulsegate.files.output import replacing
from pulsegate.files.text import decode_text, read_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GUARDED_STARTS = tuple(f"'{start}" for start in _FORMULA_STARTS)
_LINE = re.compile(".*\n|.+")
_MAX_TITLE_LINES = 100
_END = "\0"  # follows the last line, where only a quote that is still open takes it in


class MissingHeaderError(InputError):
    """No line names the columns that were asked for."""


class Row(dict[str, str]):
    """Cells by column name: lower case, with `_` between words."""

    line = 0  # in the file, for messages


class Table:
    """The rows below the first line that names all of `columns`."""

    def __init__(self, text: str, name: str, columns: Sequence[str]) -> None:
        self.name, self._text = name, text
        top = [line[0] for line in islice(_LINE.finditer(text), _MAX_TITLE_LINES)]
        self._title_lines, self._separator, self.header = self._find_header(top, columns)
        self._body_start = sum(map(len, top[: self._title_lines]))
        if repeated := [each for each in self.header if each and self.header.count(each) > 1]:
            raise InputError(f"{name} has two columns named {repeated[0]!r}")

    def cells(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, as its line number and a cell for each column."""
        lines = (line[0] for line in _LINE.finditer(self._text, self._body_start))
        reader = csv.reader(chain(lines, [_END]), delimiter=self._separator, skipinitialspace=True)
        width, line, found = len(self.header), self._title_lines + 1, False
        try:
            for raw in reader:
                if raw and raw[-1].endswith(_END):
                    if raw == [_END]:
                        break
                    raise InputError(f"{self.name}: a quote on line {line} is never closed")
                cells = [cell.strip() for cell in raw]
                if len(cells) != width:
                    if any(cells[width:]):
                        raise InputError(f"{self.name}: line {line} has more cells than the header")
                    cells = (cells + [""] * width)[:width]
                if any(cells) and not cells[0].startswith("```"):  # the end of a pasted table
                    found = True
                    yield line, cells
                line = self._title_lines + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.name}: line {line}: {error}") from error
        if not found:
            raise InputError(f"{self.name} has no rows below its header")

    def rows(self) -> list[Row]:
        rows = []
        for line, cells in self.cells():
            named = zip(self.header, cells, strict=True)
            rows.append(Row((column, _as_typed(cell)) for column, cell in named if column))
            rows[-1].line = line
        return rows

    def _find_header(self, top: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
        for number, line in enumerate(top, 1):
            if len(line) > csv.field_size_limit():
                break
            readings = {
                separator: [
                    "_".join(cell.lower().split())
                    for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                ]
                for separator in ",;\t"
            }
            for separator, header in readings.items():
                if set(columns) <= set(header):
                    return number, separator, header
        raise MissingHeaderError(f"{self.name} has no header with the columns {','.join(columns)}")


def read_table(path: Path, columns: Sequence[str]) -> list[Row]:
    return Table(read_text(path), str(path), columns).rows()


def parse_table(data: bytes, name: str, columns: Sequence[str]) -> list[Row]:
    """An uploaded file, which messages call `name`."""
    return Table(decode_text(data, name), name, columns).rows()


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A line at a time, with no text that a spreadsheet would run as a formula."""
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\r\n")  # so that a cell with either is quoted
    for row in chain([header], rows):
        writer.writerow(map(_guarded, row))
        yield line.getvalue()[:-2] + "\n"
        line.seek(0)
        line.truncate()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        file.writelines(line.encode() for line in csv_lines(header, rows))


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _as_typed(cell: str) -> str:
    cell = cell.replace("\N{NO-BREAK SPACE}", " ")
    return cell[1:] if cell.startswith(_GUARDED_STARTS) else cell

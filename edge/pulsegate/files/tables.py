"""Reads rosters, trials and scores from CSV or a workbook, and writes results as CSV."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path
from types import SimpleNamespace

from pulsegate.errors import InputError
from pulsegate.files import headers
from pulsegate.files.formats import markup_format
from pulsegate.files.output import replacing
from pulsegate.files.text import MAX_BYTES, Source, Text
from pulsegate.files.typed import FORMULA_STARTS, unguarded, visible
from pulsegate.files.workbook import is_workbook, workbook_text

MAX_ROWS = 500_000  # that are held at once
_MAX_HELD_BYTES = 200_000_000
_MAX_ROW_LENGTH = 1_000_000  # characters
_MAX_HEADER_LENGTH = 20_000
_MAX_TITLE_LINES = 100
_END = "\0"  # follows the last line, where only a quote that is still open takes it in
_FOOTER = re.compile(
    r"""(?ix)
    (grand\ |sub-?)?(totals?|sum|count)(\ (rows|records|employees|staff|people))?\W*(\d[\d\W]*)?
    | \d+\ (rows?|records?|employees|people|entries)\b.*
    | page\ \d+(\ ?(of|/)\ ?\d+)?
    | (report\ )?(generated|printed|exported|created|prepared|approved|(last\ )?updated)
      (:|\ (on|at|by|from|for)\b|\ \d+\D).*
    | (source:|notes?:|as\ (of|at)\ \d|copyright\b|©).*
    | \W*(end\ of\ (report|list|file)|confidential)\b.*
    | [-=_*]{3,}
    """
)


class MissingHeaderError(InputError):
    """No line names the columns that were asked for."""


class Row(dict[str, str]):
    """A table's row, as cells by column name. Names are lower case, with `_` between words."""

    __slots__ = ("line",)

    def __init__(self, cells: Iterable[tuple[str, str]] = (), line: int = 0) -> None:
        super().__init__(cells)
        self.line = line  # in the file, for messages


class Table:
    """The rows below a header, read from the file as they are asked for.

    The header is the row on `header_line`, or else the one that names all of `columns`. With
    neither it is found by its shape, helped by any `likely` headings.
    """

    def __init__(
        self,
        text: Text | str,
        name: str,
        columns: Sequence[str] = (),
        *,
        likely: Collection[str] = (),
        header_line: int | None = None,
    ) -> None:
        self.name, self._columns = name, set(columns)
        self._text = Text.of(text, name) if isinstance(text, str) else text
        lines = islice(self._text, _MAX_TITLE_LINES)
        top = list(takewhile(lambda line: len(line) < _MAX_HEADER_LENGTH, lines))
        if header_line is not None:
            found = headers.header_on(top, header_line)
        elif columns:
            found = headers.find_named_header(top, columns)
        else:
            found = headers.find_any_header(top, likely)
        kind = markup_format(self._text.source.head)
        if kind and not (found and columns):
            raise InputError(f"{name} is {kind}, which cannot be read here; save it as CSV")
        if not found or not found.filled or not self._columns <= set(found.names):
            wanted = f" with the columns {','.join(columns)}" if columns else ""
            raise MissingHeaderError(f"{name} has no header{wanted}")
        self._found = found
        self.header_line = found.first_line
        self.header = found.names  # the keys of each Row; empty for a column with no heading
        self.keys = [name or f"column_{number}" for number, name in enumerate(self.header, 1)]
        self.ends_short = False  # The last row that was read lacks cells that the one before had.
        self.headings = [" ".join(visible(cell).split()) for cell in found.cells]  # as written
        if repeated := [each for each, count in Counter(self.keys).items() if count > 1]:
            raise InputError(f"{name} has two columns named {repeated[0]!r}")
        self._titles = {line.strip() for line in top[: found.first_line - 1]}

    @classmethod
    def of(
        cls,
        source: Source,
        columns: Sequence[str] = (),
        *,
        likely: Collection[str] = (),
        header_line: int | None = None,
    ) -> "Table":
        """Opens the table in CSV or a workbook, whichever the source holds."""
        text = workbook_text(source) if is_workbook(source) else Text(source)
        return cls(text, source.name, columns, likely=likely, header_line=header_line)

    def cells(self) -> Iterator[tuple[int, list[str]]]:
        """Each row as its line number and a cell for each column.

        Blank rows are left out, and so are the header and titles where each page repeats them.
        """
        width, is_empty = len(self.header), True
        last_width = width
        key = next(column for column, name in enumerate(self.header) if name)
        for line, raw in self._records():
            cells = [visible(cell) for cell in raw]
            if len(cells) != width:
                if any(cells[width:]):
                    raise InputError(f"{self.name}: line {line} has more cells than the header")
                cells = (cells + [""] * width)[:width]
            if not any(cells) or cells[0].startswith("```"):  # the end of a pasted table
                continue
            if headers.column_name(cells[key]) == self.header[key] and self._repeats(cells):
                continue
            is_empty = False
            self.ends_short = len(raw) < width <= last_width
            last_width = len(raw)
            yield line, cells
        if is_empty:
            raise InputError(f"{self.name} has no rows below its header")

    def rows(self, max_rows: int = MAX_ROWS, unheaded: bool = False) -> list[Row]:
        """All the rows, once each has been checked not to be a footer or another header.

        With `unheaded`, a filled cell that has no heading is kept too, under its name in `keys`.
        """
        rows: list[Row] = []
        held_bytes = too_wide = 0
        last_heading = max(column for column, name in enumerate(self.header) if name)
        for line, cells in self.cells():
            if len(rows) == max_rows:
                raise InputError(f"{self.name} has more than {max_rows:,} rows")
            self._check_is_row(line, cells)
            named = zip(self.keys, self.header, cells, strict=True)
            kept = ((key, cell) for key, name, cell in named if name or (unheaded and cell))
            row = Row(((key, unguarded(cell)) for key, cell in kept), line)
            held_bytes += sys.getsizeof(row) + sum(map(sys.getsizeof, filter(None, cells)))
            if held_bytes > _MAX_HELD_BYTES:
                raise InputError(f"{self.name} has too many cells; drop columns or split it")
            too_wide += any(cells[last_heading + 1 :])
            rows.append(row)
        if too_wide == len(rows):
            raise InputError(
                f"{self.name}: every row is wider than line {self.header_line};"
                " delete that line if it is a title, or give each column a heading"
            )
        self._check_end(rows)
        return rows

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        line, length = self._found.last_line + 1, 0

        def lines() -> Iterator[str]:
            nonlocal length
            for text in islice(self._text, self._found.last_line, None):
                # A one-column table's title cannot be told from one of its rows.
                is_title = not length and len(self.header) > 1 and text.strip() in self._titles
                length += len(text)
                if length > _MAX_ROW_LENGTH:
                    raise InputError(f"{self.name}: the row on line {line} is too long")
                yield "\n" if is_title else text
            yield _END

        reader = headers.csv_rows(lines(), self._found.separator)
        try:
            for raw in reader:
                if raw == [_END]:
                    return
                if raw and raw[-1].endswith(_END):
                    raise InputError(f"{self.name}: a quote on line {line} is never closed")
                yield line, raw
                line, length = self._found.last_line + reader.line_num + 1, 0
        except csv.Error as error:
            raise InputError(f"{self.name}: line {line}: {error}") from error

    def _repeats(self, cells: list[str]) -> bool:
        return list(map(headers.column_name, cells)) == self.header

    def _check_is_row(self, line: int, cells: list[str]) -> None:
        first, *others = filter(None, cells)
        is_surname = first.lower() == "sum" and any(cell[0].isalpha() for cell in others)
        if _FOOTER.fullmatch(first) and not is_surname:
            raise self._not_a_row(line, first, "a footer or a row of totals")
        names = {cell.lower().replace(" ", "_") for cell in cells if cell}
        shared = names.intersection(self.header)
        if (self._columns and self._columns <= shared) or 2 * len(shared) > len(self.header):
            raise self._not_a_row(line, first, "a second header")

    def _check_end(self, rows: list[Row]) -> None:
        """Lone cells below a gap, under rows that all have several, are a footer in any words."""
        body = list(takewhile(lambda row: sum(map(bool, row.values())) > 1, rows))
        rest = rows[len(body) :]
        if not body or not rest or any(sum(map(bool, row.values())) > 1 for row in rest):
            return
        is_unbroken = body[-1].line - self._found.last_line == len(body)
        first_cell = next(iter(rest[0].values()))
        if first_cell and is_unbroken and rest[0].line > body[-1].line + 1:
            raise self._not_a_row(rest[0].line, first_cell, "a footer")

    def _not_a_row(self, line: int, text: str, kind: str) -> InputError:
        return InputError(f"{self.name}: line {line} ({text[:40]!r}) looks like {kind}; delete it")


def open_table(path: Path, columns: Sequence[str] = (), max_bytes: int = MAX_BYTES) -> Table:
    return Table.of(Source.of_path(path, max_bytes), columns)


def read_table(path: Path, columns: Sequence[str], max_rows: int = MAX_ROWS) -> list[Row]:
    return open_table(path, columns).rows(max_rows)


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A table as lines of CSV, with no text that a spreadsheet would run as a formula."""
    # `writerow` returns what `write` does, which here is the line. A cell is quoted if it holds
    # either character of the terminator.
    line_of = csv.writer(SimpleNamespace(write=str), lineterminator="\r\n").writerow
    for row in chain([header], rows):
        guarded = [
            f"'{cell}" if isinstance(cell, str) and cell[:1] in FORMULA_STARTS else cell
            for cell in row
        ]
        yield line_of(guarded)[:-2] + "\n"


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        file.writelines(map(str.encode, csv_lines(header, rows)))

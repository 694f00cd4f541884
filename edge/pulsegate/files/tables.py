"""Reads lists of trials and writes results, as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from pulsegate.errors import InputError
from pulsegate.files.text import read_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_table(path: Path, columns: Sequence[str]) -> list[dict[str, str]]:
    """The rows below the first line that names all of `columns`, by lower-case column name."""
    text = read_text(path)
    try:
        for separator in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            for cells in reader:
                header = [cell.strip().lower() for cell in cells]
                if set(columns) <= set(header):
                    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
                    return _named_rows(path, header, rows)
    except csv.Error as error:
        raise InputError(f"{path}: {error}") from error
    raise InputError(f"{path} has no header with the columns {','.join(columns)}")


def _named_rows(
    path: Path, header: list[str], rows: Iterable[tuple[int, list[str]]]
) -> list[dict[str, str]]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}")
    named = []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"{path}: line {line} has more cells than the header")
        if any(cells):
            padded = zip(header, cells + [""] * len(header), strict=False)
            named.append({name: cell for name, cell in padded if name})
    if not named:
        raise InputError(f"{path} has no rows below its header")
    return named


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """An earlier file is replaced only once the new one is whole."""
    in_place = path.is_symlink() or (path.exists() and not path.is_file())  # as /dev/stdout is
    draft = path if in_place else path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(map(_as_text, header))
            writer.writerows(map(_as_text, row) for row in rows)
        if not in_place:
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

"""Turns each row of a sheet into a name and the terms that the row gives."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import filterfalse, product
from typing import Any

from pulsegate.access.terms import card_text, parse_card
from pulsegate.errors import InputError
from pulsegate.files.dates import DateError, DateOrder, OpenOrderError, read_dates
from pulsegate.files.headers import column_name
from pulsegate.files.tables import Row
from pulsegate.files.typed import identifier, plain_number
from pulsegate.office.sheets.choices import Meaning, OpenQuestionError
from pulsegate.office.sheets.unmapped_columns import NO, YES
from pulsegate.people.terms import parse_groups
from pulsegate.store.records import fold, search_form, tidy_name

Keys = Mapping[Meaning, Sequence[str]]  # the columns that have each meaning
_LETS_IN = {
    **dict.fromkeys((*YES, "active", "enabled", "employed", "current"), True),
    **dict.fromkeys((*NO, "inactive", "disabled", "suspended", "blocked", "expired"), False),
    **dict.fromkeys(("terminated", "left", "leaver", "former", "resigned", "retired"), False),
}
_TERMS_TO_MISS = (Meaning.CARD, Meaning.GROUPS, Meaning.VALID_UNTIL)
_END_OF_DAY = time(23, 59)
_MOST_WORDS_NAMED = 10
# Exports have these where there is no value. A formula's #N/A is an error, and is not among them.
_BLANK = re.compile(r"(?i)[-\u2013\u2014]+|n/a|n\.a\.|\(?null\)?|\\N|nan|\(blank\)")
_NONE = re.compile(rf"{_BLANK.pattern}|none|no card|no badge")
# The last three days are the zero of Access, of SQL Server and of .NET.
_NO_DATE = re.compile(
    rf"{_BLANK.pattern}|none|nat|(0[-/.0]*|1900-01-00|0?0/0?1/1900|0?1/0?0/1900"
    r"|1899-12-30|1753-01-01|0001-01-01)([T ][0:.]+Z?)?"
)
_NO_END = re.compile(rf"{_NO_DATE.pattern}|never|no end|no expiry|unlimited|indefinite|permanent")
_NO_VALUE = {
    Meaning.STAFF_NUMBER: _NONE,
    Meaning.BADGE: _NONE,
    Meaning.CARD: _NONE,
    Meaning.FACILITY: _NONE,
    Meaning.SCHEDULE: _BLANK,
    Meaning.VALID_FROM: _NO_DATE,
    Meaning.VALID_UNTIL: _NO_END,
    Meaning.SUSPENDED: _BLANK,
}
_TWO_NUMBERS = re.compile(r"([1-9][0-9]{0,2})[,.'\u2019 ]([0-9]{3})")
# A word processor replaces apostrophes and hyphens as they are typed.
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u02bc\u2010\u2011\u2013", "'''---")


@dataclass(frozen=True, slots=True)
class SheetRow:
    line: int
    name: str
    terms: dict[str, Any]  # An empty cell gives none, so it cannot lift a limit.
    is_active: bool  # A status column says that they may enter.
    empty: tuple[str, ...]  # the terms that have a column, and no value in this row


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Names the line in any error."""
    try:
        yield
    except InputError as error:
        error.args = (f"line {line}: {error}",)
        raise


def status_words(
    rows: Sequence[Row], columns: Sequence[str], answered: Mapping[str, bool]
) -> dict[str, bool | None]:
    """Whether each word of the status columns lets people in. None is for one to ask about."""
    known = _LETS_IN | {search_form(word): lets_in for word, lets_in in answered.items()}
    cells = dict.fromkeys(row.get(key, "") for key in columns for row in rows)
    return {word: known.get(word) for word in map(search_form, cells) if word}


def read_entries(
    rows: Sequence[Row], keys: Keys, words: Mapping[str, bool | None], order: DateOrder | None
) -> list[SheetRow]:
    if unknown := [word for word, lets_in in words.items() if lets_in is None]:
        named = ", ".join(repr(word[:40]) for word in unknown[:_MOST_WORDS_NAMED])
        raise OpenQuestionError(f"say whether each status lets people in: {named}", "words")
    _clear_cells_with_no_value(rows, keys)
    dates = _dates(rows, [*keys[Meaning.VALID_FROM], *keys[Meaning.VALID_UNTIL]], order)
    entries = []
    for row in rows:
        with on_line(row.line):
            cells = {each: [row[key] for key in keys[each] if row.get(key)] for each in keys}
            statuses = [words[search_form(cell)] for cell in cells[Meaning.STATUS] if cell.strip()]
            terms = _identifiers(cells, bool(keys[Meaning.FACILITY])) | _limits(cells, dates)
            if not all(statuses):
                terms["suspended"] = True
            is_active = bool(statuses) and all(statuses)
            empty = tuple(each for each in _TERMS_TO_MISS if keys[each] and each not in terms)
            entries.append(SheetRow(row.line, _name(cells), terms, is_active, empty))
    return entries


def bare_number(text: str) -> str:
    """One spelling for a badge or staff number, whatever a spreadsheet has done to it."""
    plain = plain_number(text).lower()
    return (plain.lstrip("0") or "0") if plain.isdigit() else plain


def _clear_cells_with_no_value(rows: Sequence[Row], keys: Keys) -> None:
    for meaning, no_value in _NO_VALUE.items():
        for key, row in product(keys[meaning], rows):
            if no_value.fullmatch(row.get(key, "")):
                row[key] = ""


def _dates(rows: Sequence[Row], columns: Sequence[str], order: DateOrder | None) -> dict[str, date]:
    """What each cell means. The columns are read together, so that they settle each other."""
    cells = [row.get(key, "") for row in rows for key in columns]
    try:
        return {cell: day for cell, day in zip(cells, read_dates(cells, order), strict=True) if day}
    except DateError as error:
        with on_line(rows[error.index // len(columns)].line):
            if isinstance(error, OpenOrderError):
                raise OpenQuestionError(str(error), "date_order") from error
            raise


def _name(cells: Keys) -> str:
    name = " ".join(cells[Meaning.NAME] or [*cells[Meaning.FIRST_NAME], *cells[Meaning.LAST_NAME]])
    if column_name(name) in ("name", "full_name", "first_name_last_name"):
        raise InputError("this looks like the header; delete the lines above it, or this one")
    return tidy_name(name)


def _identifiers(cells: Keys, has_facilities: bool) -> dict[str, Any]:
    terms: dict[str, Any] = {}
    for meaning in (Meaning.STAFF_NUMBER, Meaning.BADGE):
        for cell in cells[meaning]:
            terms[meaning.value] = identifier(cell)
    for cell in cells[Meaning.CARD]:
        _check_has_one_reading(cell, cells[Meaning.FACILITY])
        number = plain_number(identifier(cell))
        if parse_card(number):  # Other systems write 0 for someone who has no card.
            terms["card"] = _card(number, cells[Meaning.FACILITY], has_facilities)
    return terms


def _check_has_one_reading(card: str, facilities: Sequence[str]) -> None:
    """Refuses a card such as 42,123, unless its row says that the facility is not 42."""
    parts = _TWO_NUMBERS.fullmatch(unicodedata.normalize("NFKC", card))
    if parts and all(bare_number(each) == parts[1] for each in facilities):
        raise InputError(
            f"the card {card!r} can be read in two ways; write {parts[1]}:{parts[2]} for a"
            f" facility and a number, or {parts[1]}{parts[2]} for one number"
        )


def _card(cell: str, facilities: Sequence[str], has_facilities: bool) -> int:
    """The card in a cell, with the facility code that a column of its own may give."""
    card = parse_card(cell)
    own_facility, number = card_text(card).split(":")
    is_whole = ":" in cell or own_facility != "0"
    if not facilities:
        if has_facilities and not is_whole:
            raise InputError(f"the card {cell} has no facility code; give one, or 0")
        return card
    joined = parse_card(f"{identifier(facilities[0])}:{number}")
    if is_whole and joined != card:
        raise InputError(f"the card {card_text(card)} is not of facility {facilities[0]}")
    return joined


def _limits(cells: Keys, dates: Mapping[str, date]) -> dict[str, Any]:
    terms: dict[str, Any] = {}
    if groups := parse_groups(",".join(cells[Meaning.GROUPS])):
        # "None" takes their groups away, which an empty cell does not.
        terms["groups"] = tuple(filterfalse(_NONE.fullmatch, groups))
    if cells[Meaning.SCHEDULE]:
        (terms["schedule"],) = cells[Meaning.SCHEDULE]
    if starts := [dates[cell] for cell in cells[Meaning.VALID_FROM]]:
        terms["valid_from"] = max(starts, key=str)
    if ends := [_last_day(dates[cell]) for cell in cells[Meaning.VALID_UNTIL]]:
        terms["valid_until"] = min(ends, key=_as_written_end)
    if cells[Meaning.SUSPENDED]:
        answers = [_is_yes(cell) for cell in cells[Meaning.SUSPENDED]]
        terms["suspended"] = any(answers)
    return terms


def _last_day(end: date) -> date:
    """Reads an end at a day's last minute as that whole day, since other systems write it so."""
    if isinstance(end, datetime) and not end.tzinfo and end.time() >= _END_OF_DAY:
        return end.date()
    return end


def _as_written_end(end: date) -> datetime:
    """An end as a time without its offset, for comparing. A whole day ends after any time on it."""
    if isinstance(end, datetime):
        return end.replace(tzinfo=None)
    return datetime.combine(end, time.max)


def _is_yes(cell: str) -> bool:
    word = search_form(cell)
    if word not in YES and word not in NO:
        raise InputError(f"suspended must be yes or no, not {cell[:40]!r}")
    return word in YES


def name_key(name: str) -> str:
    """One spelling for a name: the same for "Zhang, Wei" and "Wei Zhang", not "Zhang Wei"."""
    name = name.translate(_PLAIN_PUNCTUATION)
    last, comma, first = name.partition(",")
    return fold(f"{first} {last}" if comma else name)

"""Gives back what a person typed in a cell, after a spreadsheet or a web page has had it."""

import re
import unicodedata

from pulsegate.errors import InputError

FORMULA_STARTS = frozenset("=+-@\t\r")
_GUARDED_STARTS = tuple(f"'{start}" for start in FORMULA_STARTS)
# A soft hyphen, spaces of no width, and marks of writing direction.
_INVISIBLE = re.compile("[\xad\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
# Joiners belong to the spelling of Persian, Indic scripts and emoji, but do nothing beside
# Latin, Greek or Cyrillic letters.
_PLAIN = "\0-\u052f\u1e00-\u1fff"
_IDLE_JOINER = re.compile(f"(?<![^{_PLAIN}])[\u200c\u200d]+")
_WHOLE = re.compile(
    r"(?P<digits>[0-9]+|[1-9][0-9]{0,2}([,.'\u2019 ])[0-9]{3}(\2[0-9]{3})*)([.,]00?)?"
)
# People write IDs such as 100.200 themselves, so these marks may be no spreadsheet's work.
_IN_PARTS = re.compile(r"\d+([.\s]\d{2,})+")
_FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d")


def visible(cell: str) -> str:
    """The cell without the characters that make two equal-looking cells differ."""
    if not cell.isascii():
        cell = _IDLE_JOINER.sub("", _INVISIBLE.sub("", cell)).replace("\N{NO-BREAK SPACE}", " ")
    return cell.strip()


def unguarded(cell: str) -> str:
    """The cell without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return cell[1:] if cell.startswith(_GUARDED_STARTS) else cell


def identifier(cell: str) -> str:
    """A badge or other number as it was typed, before a spreadsheet made it 1,042 or 1042.0."""
    if _FORMULA_ERROR.fullmatch(cell):
        raise InputError(f"{cell!r} is a spreadsheet's error, and not a number; mend that cell")
    if _ROUNDED.fullmatch(cell):
        raise InputError(
            f"{cell!r} is a number that a spreadsheet has rounded;"
            " give the .xlsx file, or format the column as text and export it again"
        )
    return cell if _IN_PARTS.fullmatch(cell) else plain_number(cell)


def plain_number(cell: str) -> str:
    """A whole number without marks between its thousands or zero decimals. Other text stays."""
    whole = _WHOLE.fullmatch(unicodedata.normalize("NFKC", cell))  # Digits may be full-width.
    return re.sub("[^0-9]", "", whole["digits"]) if whole else cell

"""Finds the column or channel that `--column` names."""

from collections.abc import Sequence

from pulsegate.errors import InputError


def find_column(wanted: str, names: Sequence[str]) -> int:
    """The index of a name in any case, or of a number from 1. A column with no name has ""."""
    wanted = wanted.strip()
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    found = [i for i, name in enumerate(names) if name and name.casefold() == wanted.casefold()]
    if len(found) > 1:
        raise InputError(f"two columns are named {wanted!r}; give --column a number")
    if not found:
        raise InputError(f"there is no column {wanted!r}; --column takes {choices(names)}")
    return found[0]


def choices(names: Sequence[str]) -> str:
    numbers = f"1 to {len(names)}" if len(names) > 1 else "1"
    return f"{numbers}, or one of {', '.join(filter(None, names)):.200}" if any(names) else numbers

"""A length of time as it is typed: `90s`, `45m`, `2h`, `1h30m` or `3d`."""

import re

from pulsegate.errors import InputError

_SECONDS_IN = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_PART = re.compile(r"(\d{1,6}(?:\.\d{1,3})?) *(min|[smhd]) *", re.ASCII)


def parse_seconds(text: str) -> float:
    """A bare number is seconds, like the lock's own `open_seconds`."""
    typed = text.strip().lower()
    if typed[-1:].isdigit() and not _PART.match(typed):
        typed += "s"
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in _PART.findall(typed))
    if not seconds or _PART.sub("", typed):
        raise InputError(f"{text!r} is no length of time; write it like 90s, 45m or 2h")
    return seconds

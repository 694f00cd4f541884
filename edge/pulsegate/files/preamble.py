"""Reads what the lines above a log's table state: the sample rate and the columns' names."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from pulsegate.errors import InputError
from pulsegate.files.cells import GROUPED, number

_AMOUNT = r"(?P<amount>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
_BETWEEN = r"""[\s"':=,;]*(?:[(\[](?P<heading_unit>[\w/µ]+)[)\]][\s"':=,;]*)?"""
_RATE = re.compile(
    r"(?i)(?<![a-z])(?:sampl(?:e|es|ing)[ _-]?(?:rate|freq(?:uency)?)|fs|srate"
    r"|samples[ _]per[ _]second|^[#/%\s\"]*rate)(?:[ _]hz)?"
    rf"{_BETWEEN}{_AMOUNT}[\s,;]*(?P<unit>khz)?"
)
_PERIOD = re.compile(
    rf"(?i)sampl(?:e|ing)[ _-]?(?:interval|period){_BETWEEN}{_AMOUNT}[\s,;]*(?P<unit>[mµu]?s)?"
)
_SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_JSON_NAMES = re.compile(r'"columns?"\s*:\s*(\[[^\]]*\])')
_LISTED_NAMES = re.compile(r"(?i)[#/%\s]*(?:columns|fields|labels)\s*[:=]+(.+)")


def stated_rate(lines: Sequence[str]) -> float | None:
    """In Hz. Raises if the lines state several, as a log of several devices may."""
    rates = set()
    for line in lines:
        for found in _RATE.finditer(line):
            amount = number(found["amount"]) or 0
            is_in_thousands = _unit(found) == "khz" or (
                GROUPED.fullmatch(found["amount"]) and amount < 100
            )
            rates.add(amount * 1000 if is_in_thousands else amount)
        for found in _PERIOD.finditer(line):
            if seconds := (number(found["amount"]) or 0) * _SECONDS_IN.get(_unit(found), 0):
                rates.add(1 / seconds)
    rates.discard(0)
    if rates and max(rates) > 1.01 * min(rates):
        listed = " and ".join(f"{rate:g}" for rate in sorted(rates))
        raise InputError(f"the header states rates of {listed:.60} Hz; choose with --rate")
    return round(max(rates), 3) if rates else None


def stated_names(lines: Sequence[str], width: int) -> list[str]:
    """A name for each column, as OpenSignals and other loggers list them; or else none."""
    for line in lines:
        names: list[object] = []
        if lists := _JSON_NAMES.findall(line):
            with suppress(ValueError, RecursionError):
                names = [name for each in lists for name in json.loads(each)]
        elif listed := _LISTED_NAMES.match(line):
            names = [*re.split("[,;\t]", listed[1].strip())]
        if len(names) == width:
            return [str(name).strip() for name in names]
    return []


def _unit(found: re.Match[str]) -> str:
    return (found["unit"] or found["heading_unit"] or "").lower()

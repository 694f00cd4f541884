"""Times as they are typed: weekly hours like `mon-fri 08:00-18:00`, and lengths like `1h30m`."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from pulsegate.errors import InputError

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun", "holiday")
MAX_TEXT = 1000
_HOLIDAY = DAYS.index("holiday")
MINUTES_A_DAY = 24 * 60
_MINUTES_A_WEEK = 7 * MINUTES_A_DAY
_LINE = re.compile(r"([a-z ,-]+?) +(\d.*)", re.ASCII)
_HOURS = re.compile(r" *(\d\d?):([0-5]\d) *- *(\d\d?):([0-5]\d) *", re.ASCII)
_DASHES = re.compile("[\u2010-\u2015\u2212]")  # A word processor puts these for a hyphen.
_SPACES = re.compile(r"[^\S\n]")
_SECONDS_IN = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_PART = re.compile(r"(\d{1,6}(?:\.\d{1,3})?) *(min|[smhd]) *", re.ASCII)


@dataclass(frozen=True)
class Period:
    day: int
    start: int  # minutes after that day's midnight
    end: int  # beyond a day for a night shift


@dataclass(frozen=True)
class Schedule:
    periods: tuple[Period, ...]

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Schedule":
        plain = _SPACES.sub(" ", _DASHES.sub("-", text.lower()))
        lines = [line.strip() for line in re.split(r"[;\n]", plain) if line.strip()]
        if not lines or len(text) > MAX_TEXT:
            raise InputError(f"hours need 1 to {MAX_TEXT} characters, like mon-fri 08:00-18:00")
        return Schedule(tuple(period for line in lines for period in _periods(line)))

    def overlaps(self, other: "Schedule") -> bool:
        """Whether both hold at some minute of an ordinary week, or of a holiday."""

        def minutes(schedule: Schedule) -> set[tuple[bool, int]]:
            return {
                (p.day == _HOLIDAY, (p.day * MINUTES_A_DAY + minute) % _MINUTES_A_WEEK)
                for p in schedule.periods
                for minute in range(p.start, p.end)
            }

        return not minutes(self).isdisjoint(minutes(other))

    def period_start(self, local: datetime, holidays: Container[date]) -> datetime | None:
        """When the period that is running began, by the clock on the wall; None between periods.

        A night shift belongs to the day on which it starts.
        """
        for days_ago in (1, 0):
            started = local.date() - timedelta(days_ago)
            day = _HOLIDAY if started in holidays else started.weekday()
            minute = days_ago * MINUTES_A_DAY + local.hour * 60 + local.minute
            starts = [p.start for p in self.periods if p.day == day and p.start <= minute < p.end]
            if starts:
                return datetime.combine(started, time(*divmod(min(starts), 60)), local.tzinfo)
        return None


def _periods(line: str) -> list[Period]:
    if not (parts := _LINE.fullmatch(line)):
        raise InputError(f"{line!r} is not days and hours, like mon-fri 08:00-18:00")
    days = [day for run in parts[1].split(",") for day in _days(run)]
    return [Period(day, *_minutes(hours)) for hours in parts[2].split(",") for day in days]


def _days(run: str) -> list[int]:
    names = [name.strip() for name in run.split("-")]
    if len(names) > 2 or not set(names) <= set(DAYS) or (len(names) == 2 and "holiday" in names):
        raise InputError(f"{run.strip()!r} is not a day or a run of days; use {', '.join(DAYS)}")
    first, last = DAYS.index(names[0]), DAYS.index(names[-1])
    if first == last:
        return [first]
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]


def _minutes(hours: str) -> tuple[int, int]:
    if fields := _HOURS.fullmatch(hours):
        start, end = (int(fields[n]) * 60 + int(fields[n + 1]) for n in (1, 3))
        if start < MINUTES_A_DAY and end <= MINUTES_A_DAY and start != end:
            return start, end if end > start else end + MINUTES_A_DAY
    raise InputError(f"{hours.strip()!r} is not two times like 08:00-18:00; all day is 00:00-24:00")


def parse_seconds(text: str) -> float:
    """A bare number is seconds, like the lock's own `open_seconds`."""
    typed = text.strip().lower()
    if typed[-1:].isdigit() and not _PART.match(typed):
        typed += "s"
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in _PART.findall(typed))
    if not seconds or _PART.sub("", typed):
        raise InputError(f"{text!r} is no length of time; write it like 90s, 45m or 2h")
    return seconds

"""Samples the policy at each moment at which two calendars could differ, to compare their hours."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import product

from pulsegate.access.case import DoorState, LocalTime
from pulsegate.access.door_rules import Credentials, DoorRules
from pulsegate.access.rights import credentials_asked
from pulsegate.access.schedule import MINUTES_A_DAY, Schedule
from pulsegate.access.terms import Terms
from pulsegate.errors import InputError

# What gets a person in, for each thing that a door may ask. Neither `card+pin` nor `biometrics`
# is stricter than the other: one needs no body, and the other no card.
SUFFICIENT = {
    Credentials.CARD: frozenset(Credentials),
    Credentials.CARD_AND_PIN: {Credentials.CARD_AND_PIN, Credentials.CARD_AND_BIOMETRICS},
    Credentials.BIOMETRICS: {Credentials.BIOMETRICS, Credentials.CARD_AND_BIOMETRICS},
    Credentials.CARD_AND_BIOMETRICS: {Credentials.CARD_AND_BIOMETRICS},
}
_DAY = timedelta(days=1)
_A_MONDAY = date(2024, 1, 1)
_Calendar = tuple[tuple[tuple[str, str], ...], frozenset[date]]  # the schedules and the holidays


class Hours:
    """When the policy says that something holds, as a bit for each of some moments."""

    def __init__(self, moments: list[LocalTime]) -> None:
        self._moments, self._within = moments, dict[str | None, int]()

    def when(self, holds: Callable[[LocalTime], bool]) -> int:
        return sum(1 << place for place, moment in enumerate(self._moments) if holds(moment))

    def within(self, schedule: str | None) -> int:
        if schedule not in self._within:
            self._within[schedule] = self.when(lambda moment: moment.is_within(schedule))
        return self._within[schedule]

    def admitted(self, terms: Terms, door: DoorState | None) -> int:
        hours = 0
        if door and panel_takes(terms, door.panel_card_limit):
            for schedule in door.rules.levels_of(terms, door.groups).values():
                hours |= self.within(schedule)
        return hours & self.within(terms.schedule)

    def standing_open(self, rules: DoorRules) -> int:
        return self.within(rules.open_hours) if rules.open_hours else 0

    def sufficient(self, shown: Credentials, rules: DoorRules) -> int:
        return self.when(lambda moment: shown in SUFFICIENT[credentials_asked(rules, moment)])


@lru_cache(maxsize=4)
def hours_in(before: _Calendar, after: _Calendar, now: datetime) -> tuple[Hours, Hours]:
    """The hours before and after, sampled at each minute at which a schedule begins or ends.

    The days are each weekday as, after and apart from a holiday, and the coming days that are
    holidays on one side only. The last moment is one at which the clock is not set.
    """
    periods = [p for _, hours in (*before[0], *after[0]) for p in Schedule.parse(hours).periods]
    edges = {edge % MINUTES_A_DAY for p in periods for edge in (0, p.start, p.end)}
    times = [time(*divmod(edge, 60)) for edge in edges or [0]]
    week = [_A_MONDAY + number * _DAY for number in range(7)]
    usual = [(d, off) for d in week for off in ({d}, {d - _DAY}, {d, d - _DAY}, set[date]())]
    touched = {day + n * _DAY for day in (before[1] ^ after[1]) - {date.max} for n in (0, 1)}
    coming = [day for day in touched if day >= now.date()]

    def hours_of(schedules: Mapping[str, str], holidays: Collection[date]) -> Hours:
        days = [*usual, *((day, holidays) for day in coming)]
        moments = [
            LocalTime(datetime.combine(day, at), now, days_off, schedules)
            for (day, days_off), at in product(days, times)
        ]
        return Hours([*moments, LocalTime(None, now, (), schedules)])

    return hours_of(dict(before[0]), before[1]), hours_of(dict(after[0]), after[1])


def readable(schedules: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A damaged schedule admits nobody, and must not stand in the way of its own repair."""
    for name, hours in schedules.items():
        with suppress(InputError):
            Schedule.parse(hours)
            yield name, hours


def panel_takes(terms: Terms, card_limit: int | None) -> bool:
    return not card_limit or (terms.main_card is not None and terms.main_card < card_limit)

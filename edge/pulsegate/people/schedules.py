"""Changes the named schedules and the holidays."""

from datetime import date, datetime

from pulsegate.access.case import LocalTime
from pulsegate.access.schedule import Schedule
from pulsegate.errors import InputError, NotFoundError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.settings import Settings
from pulsegate.store.calendar import Calendar
from pulsegate.store.database import Store
from pulsegate.store.records import ABSENT, Change, tidy_name

MAX_LABEL = 64  # characters in the name of a schedule or a group


def spelling(calendar: Calendar, name: str) -> str:
    """A schedule's name as it was first written."""
    spelt = calendar.spelling(name)
    if not spelt:
        raise NotFoundError(f"there is no schedule named {name!r}")
    return spelt


def set_schedule(store: Store, name: str, hours: str, origin: Origin) -> None:
    name, hours = tidy_name(name, MAX_LABEL), "; ".join(hours.strip().splitlines())
    Schedule.parse(hours)
    with store.transaction():
        name = store.calendar.spelling(name) or name
        _record_hours(store, name, hours, origin)
        store.calendar.put_schedule(name, hours)


def remove_schedule(store: Store, name: str, origin: Origin) -> None:
    with store.transaction():
        name = spelling(store.calendar, name)
        if count := store.calendar.users(name):
            raise InputError(f"{name!r} is still the schedule of {count} on the roster")
        for door, rules in store.door_rules.all().items():
            if name in rules.schedules:
                raise InputError(f"{name!r} is still used by the door {door!r}")
        for round_ in store.rounds.all():
            if name == round_.schedule:
                raise InputError(f"{name!r} is still used by the round {round_.name!r}")
        _record_hours(store, name, None, origin)
        store.calendar.delete_schedule(name)


def add_holiday(store: Store, day: date, origin: Origin) -> None:
    with store.transaction():
        if day not in store.calendar.holidays():
            store.calendar.put_holiday(day)
            _record_holiday(store, day, origin, is_added=True)


def remove_holiday(store: Store, day: date, origin: Origin) -> None:
    with store.transaction():
        if not store.calendar.delete_holiday(day):
            raise NotFoundError(f"{day} is not a holiday")
        _record_holiday(store, day, origin, is_added=False)


def local_time(store: Store, settings: Settings) -> LocalTime:
    now, zone = store.time.now(), settings.clock.tzinfo
    return LocalTime(
        now=now.utc.astimezone(zone) if now.trusted else None,
        passed=datetime.fromtimestamp(now.passed, zone),
        holidays=store.calendar.holidays(),
        schedules=store.calendar.schedules(),
        has_jumped=now.jumped,
    )


def _record_hours(store: Store, name: str, hours: str | None, origin: Origin) -> None:
    """Records the hours that a schedule is about to have. With None it is about to be removed."""
    before = store.calendar.hours(name)
    kind = RosterEvent.SCHEDULE_SET if hours else RosterEvent.SCHEDULE_REMOVED
    detail = name + (f": {hours}" if hours else "") + (f" (was {before})" if before else "")
    change = Change(new={name: hours or ABSENT}, old={name: before or ABSENT})
    record_change(store, kind, None, origin, detail, change)


def _record_holiday(store: Store, day: date, origin: Origin, is_added: bool) -> None:
    kind = RosterEvent.HOLIDAY_ADDED if is_added else RosterEvent.HOLIDAY_REMOVED
    change = Change(new={str(day): is_added}, old={str(day): not is_added})
    record_change(store, kind, None, origin, str(day), change)

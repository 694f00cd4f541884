"""Named schedules and the site's holidays."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date

from pulsegate.access.schedule import Schedule
from pulsegate.errors import InputError, NotFoundError
from pulsegate.store.connection import Connection
from pulsegate.store.records import tidy_name

_MAX_NAME = 64


class Calendar:
    def __init__(self, db: Connection, changed: Callable[[str, None, str, str], None]) -> None:
        self._db, self._changed = db, changed

    def schedules(self) -> dict[str, str]:
        return dict(self._db.query("SELECT name, hours FROM schedules ORDER BY name"))

    def schedule(self, name: str) -> Schedule | None:
        hours = self._db.value("SELECT hours FROM schedules WHERE name = ?", name)
        return Schedule.parse(hours) if hours else None

    def spelling(self, name: str) -> str:
        """A schedule's name as it was first written."""
        if not (spelt := self._db.value("SELECT name FROM schedules WHERE name = ?", name)):
            raise NotFoundError(f"there is no schedule named {name!r}")
        return str(spelt)

    def set_schedule(self, name: str, hours: str, source: str) -> None:
        name, hours = tidy_name(name, _MAX_NAME), "; ".join(hours.strip().splitlines())
        Schedule.parse(hours)
        with self._db.transaction():
            upsert = "INSERT INTO schedules VALUES (?1, ?2) ON CONFLICT DO UPDATE SET hours = ?2"
            self._db.query(upsert, name, hours)
            self._changed("schedule set", None, source, f"{name}: {hours}")

    def remove_schedule(self, name: str, source: str) -> None:
        with self._db.transaction():
            name = self.spelling(name)
            users = "SELECT count(*) FROM people WHERE json_extract(terms, '$.schedule') = ?"
            if count := self._db.value(users, name):
                raise InputError(f"{name!r} is still the schedule of {count} on the roster")
            self._db.query("DELETE FROM schedules WHERE name = ?", name)
            self._changed("schedule removed", None, source, name)

    def holidays(self) -> list[date]:
        rows = self._db.query("SELECT day FROM holidays ORDER BY day")
        return [date.fromisoformat(day) for (day,) in rows]

    def add_holiday(self, day: date, source: str) -> None:
        with self._db.transaction():
            self._db.query("REPLACE INTO holidays VALUES (?)", str(day))
            self._changed("holiday added", None, source, str(day))

    def remove_holiday(self, day: date, source: str) -> None:
        with self._db.transaction():
            if not self._db.query("DELETE FROM holidays WHERE day = ? RETURNING day", str(day)):
                raise NotFoundError(f"{day} is not a holiday")
            self._changed("holiday removed", None, source, str(day))

    def replace_all(self, schedules: Mapping[str, str], holidays: Iterable[date]) -> None:
        """With a station's."""
        for table in ("schedules", "holidays"):
            self._db.query(f"DELETE FROM {table}")
        for row in schedules.items():
            self._db.query("INSERT INTO schedules VALUES (?, ?)", *row)
        for day in holidays:
            self._db.query("INSERT INTO holidays VALUES (?)", str(day))

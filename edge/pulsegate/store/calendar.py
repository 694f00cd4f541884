"""Named schedules and the site's holidays."""

from collections.abc import Iterable, Mapping
from datetime import date

from pulsegate.store.connection import Connection


class Calendar:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def schedules(self) -> dict[str, str]:
        return dict(self._db.query("SELECT name, hours FROM schedules ORDER BY name"))

    def hours(self, name: str) -> str | None:
        hours: str | None = self._db.value("SELECT hours FROM schedules WHERE name = ?", name)
        return hours

    def spelling(self, name: str) -> str | None:
        """A schedule's name as it was first written."""
        spelt: str | None = self._db.value("SELECT name FROM schedules WHERE name = ?", name)
        return spelt

    def users(self, name: str) -> int:
        """How many people have this schedule."""
        schedule = "iif(json_valid(terms), json_extract(terms, '$.schedule'), NULL)"
        return int(self._db.value(f"SELECT count(*) FROM people WHERE {schedule} = ?", name))

    def put_schedule(self, name: str, hours: str) -> None:
        upsert = "INSERT INTO schedules VALUES (?1, ?2) ON CONFLICT DO UPDATE SET hours = ?2"
        self._db.query(upsert, name, hours)

    def delete_schedule(self, name: str) -> None:
        self._db.query("DELETE FROM schedules WHERE name = ?", name)

    def holidays(self) -> list[date]:
        days = self._db.column("SELECT day FROM holidays ORDER BY day")
        return [date.fromisoformat(day) for day in days]

    def put_holiday(self, day: date) -> None:
        self._db.query("REPLACE INTO holidays VALUES (?)", str(day))

    def delete_holiday(self, day: date) -> bool:
        return bool(self._db.query("DELETE FROM holidays WHERE day = ? RETURNING day", str(day)))

    def replace_all(self, schedules: Mapping[str, str], holidays: Iterable[date]) -> None:
        self._db.query("DELETE FROM schedules")
        self._db.query("DELETE FROM holidays")
        for name, hours in schedules.items():
            self.put_schedule(name, hours)
        for day in holidays:
            self.put_holiday(day)

"""Alarms, which stay until an administrator clears them."""

from pulsegate.errors import NotFoundError
from pulsegate.store.audit import AuditLog
from pulsegate.store.connection import Connection
from pulsegate.store.records import Alarm, Person
from pulsegate.store.timekeeper import Timekeeper


class Alarms:
    def __init__(self, db: Connection, log: AuditLog, time: Timekeeper) -> None:
        self._db, self._log, self._time = db, log, time

    def sound(self, kind: str, person: Person | None, source: str) -> None:
        with self._db.transaction():
            self._log.write("alarm", person, source, kind)
            self.hold(self._time.now().stamp, kind, person.id if person else "", "")

    def hold(self, at: str, kind: str, person: str, door: str) -> None:
        """Of several that are alike, the latest stands."""
        self._db.query("REPLACE INTO alarms VALUES (NULL, ?, ?, ?, ?)", at, kind, person, door)

    def standing(self, limit: int = 1000) -> list[Alarm]:
        rows = self._db.query(
            "SELECT alarms.id, at, kind, name, door FROM alarms"
            " LEFT JOIN people ON people.id = person ORDER BY alarms.id DESC LIMIT ?",
            limit,
        )
        return [Alarm(*row) for row in rows]

    def clear(self, number: int, source: str) -> None:
        with self._db.transaction():
            rows = self._db.query("DELETE FROM alarms WHERE id = ? RETURNING kind, person", number)
            if not rows:
                raise NotFoundError(f"no alarm {number} is standing")
            ((kind, person),) = rows
            self._log.write("alarm cleared", Person(person, "") if person else None, source, kind)

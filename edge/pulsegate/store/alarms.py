"""Alarms, which stay until an operator clears them."""

from pulsegate.access.alarms import AlarmKind
from pulsegate.errors import NotFoundError
from pulsegate.events import Kind, Origin
from pulsegate.store.audit import AuditLog
from pulsegate.store.connection import Connection
from pulsegate.store.records import Alarm, Person
from pulsegate.store.timekeeper import Timekeeper

# A station notices these once each time that they happen, so a second must be alerted even if the
# first still stands. It notices its other alarms about a door again with each message.
_RAISED_EACH_TIME = (AlarmKind.DOOR_SILENT, AlarmKind.DOOR_LEFT, AlarmKind.DUPLICATE_ENROLMENT)


class Alarms:
    def __init__(self, db: Connection, log: AuditLog, time: Timekeeper) -> None:
        self._db, self._log, self._time = db, log, time

    def sound(self, kind: AlarmKind, person: Person | None, origin: Origin) -> None:
        """Raises and logs an alarm.

        One for a lasting condition is not raised again while it stands.
        """
        person_id = person.id if person else ""
        with self._db.transaction():
            if kind.is_lasting and self.find(kind.value, person_id, "") is not None:
                return
            self._log.write(Kind.ALARM, person, origin, kind.value)
            self.hold(self._time.now().stamp, kind.value, person_id, "")

    def sound_about(self, kind: AlarmKind, door: str, origin: Origin) -> None:
        """Raises and logs a station's alarm about one of its doors."""
        with self._db.transaction():
            if kind in _RAISED_EACH_TIME or self.find(kind.value, "", door) is None:
                self._log.write(Kind.ALARM, None, origin, f"{kind.value}: {door}")
                self.hold(self._time.now().stamp, kind.value, "", door)

    def find(self, kind: str, person_id: str, door: str) -> int | None:
        select = "SELECT id FROM alarms WHERE kind = ? AND person = ? AND door = ?"
        found: int | None = self._db.value(select, kind, person_id, door)
        return found

    def people_with(self, kind: AlarmKind) -> set[str]:
        """The ids of those about whom this home's own alarm of this kind stands."""
        select = "SELECT person FROM alarms WHERE kind = ? AND door = ''"
        return set(self._db.column(select, kind.value))

    def drop(self, kind: str, person_id: str, door: str) -> None:
        """Removes an alarm that was cleared, and logged as cleared, at its own door."""
        delete = "DELETE FROM alarms WHERE kind = ? AND person = ? AND door = ?"
        self._db.query(delete, kind, person_id, door)

    def hold(self, at: str, kind: str, person_id: str, door: str) -> None:
        """Stores an alarm without logging it, in place of any of the same kind, person and door."""
        self._db.query("REPLACE INTO alarms VALUES (NULL, ?, ?, ?, ?)", at, kind, person_id, door)

    def active(self, limit: int = 1000) -> list[Alarm]:
        rows = self._db.query(
            "SELECT alarms.id, at, kind, name, door, nullif(person, '') FROM alarms"
            " LEFT JOIN people ON people.id = person ORDER BY alarms.id DESC LIMIT ?",
            limit,
        )
        return [Alarm(*row) for row in rows]

    def clear(self, number: int, origin: Origin) -> None:
        with self._db.transaction():
            rows = self._db.query("DELETE FROM alarms WHERE id = ? RETURNING kind, person", number)
            if not rows:
                raise NotFoundError(f"no alarm {number} is active")
            ((kind, person_id),) = rows
            person = Person(person_id, "") if person_id else None
            self._log.write(Kind.ALARM_CLEARED, person, origin, kind)

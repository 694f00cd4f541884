"""Sums up the log's passages for each person, over one stretch of time."""

import json
from dataclasses import dataclass
from itertools import starmap

from pulsegate.store.connection import Connection

_IN, _OUT = "granted", "left"
# A terminal with no lock, and release 0.2.0, do not say that the lock moved. There it counts if the
# person came to the door unasked, and was not checked from files or at a program's request.
_IS_PASSAGE = (
    f"(kind = '{_OUT}' OR lock_moved OR source IN ('sensors', 'kiosk', 'card reader')"
    " AND coalesce(actor, '') = '')"
)
# These are the ids of the grants, from a time on, after which the lock could not be released.
_NOT_OPENED = (
    "SELECT (SELECT coalesce(max(id), 0) FROM events INDEXED BY events_by_person"
    f" WHERE person = later.person AND door = later.door AND kind = '{_IN}' AND id < later.id)"
    " FROM events AS later WHERE kind = 'not opened' AND at >= ?"
)


@dataclass(frozen=True)
class DayOfAttendance:
    person_id: str
    name: str | None  # None once they have been erased
    badge: str | None
    staff_number: str | None
    first_in: str | None  # These two are stamps in UTC.
    last_out: str | None
    entries: int
    exits: int
    simulated: bool
    doors: list[str]  # The home's own is empty.


class Attendance:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def first_from(self, since: str) -> str | None:
        """The stamp of the first event from then on that may be a passage."""
        first = "SELECT min(at) FROM events WHERE kind = ? AND at >= ?"
        stamps = (self._db.value(first, kind, since) for kind in (_IN, _OUT))
        return min(filter(None, stamps), default=None)

    def between(self, since: str, until: str, person_id: str = "") -> list[DayOfAttendance]:
        """Each person's attendance in this time, in order of name. `until` is not included."""
        rows = self._db.query(
            "SELECT person, name, badge, staff_number, first_in, last_out, entries, exits,"
            " is_simulated, doors FROM ("
            f" SELECT person, min(at) FILTER (WHERE kind = '{_IN}') AS first_in,"
            f" max(at) FILTER (WHERE kind = '{_OUT}') AS last_out,"
            f" sum(kind = '{_IN}') AS entries, sum(kind = '{_OUT}') AS exits,"
            " coalesce(simulated, 0) AS is_simulated, json_group_array(DISTINCT door) AS doors"
            " FROM events INDEXED BY events_by_kind_and_time"
            f" WHERE kind IN ('{_IN}', '{_OUT}') AND at >= ? AND at < ? AND {_IS_PASSAGE}"
            f" AND id NOT IN ({_NOT_OPENED})"
            " AND person IS NOT NULL AND ? IN ('', person) GROUP BY person, is_simulated"
            ") LEFT JOIN people ON people.id = person ORDER BY folded_name NULLS LAST, person",
            *(since, until, since, person_id),
        )
        cells = ((*row, bool(simulated), json.loads(doors)) for *row, simulated, doors in rows)
        return list(starmap(DayOfAttendance, cells))

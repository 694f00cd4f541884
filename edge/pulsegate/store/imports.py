"""An import that waits to be applied a little at a time, and how earlier sheets were read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from pulsegate.events import Origin
from pulsegate.store.connection import Connection
from pulsegate.store.records import Person

_MOST_REMEMBERED = 50  # kinds of sheet


@dataclass(frozen=True)
class ImportRow:
    person: Person
    is_new: bool
    changes: dict[str, object]  # the terms to set, and any new `name`, as JSON has them


class Imports:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def is_waiting(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM import_rows LIMIT 1"))

    def add(self, row: ImportRow) -> None:
        values = (row.person.id, row.person.name, row.is_new, json.dumps(row.changes))
        self._db.query("INSERT INTO import_rows VALUES (NULL, ?, ?, ?, ?)", *values)

    def accept(self, origin: Origin) -> None:
        """From here on the rows will all be applied, even after a crash."""
        update = "UPDATE import_state SET accepted = 1, source = ?, actor = ?"
        self._db.query(update, origin.source, origin.actor)

    def accepted_from(self) -> Origin | None:
        rows = self._db.query("SELECT source, actor FROM import_state WHERE accepted")
        return Origin(*rows[0]) if rows else None

    def take(self) -> ImportRow | None:
        """Removes the first row. When none is left, the import is over."""
        first = "DELETE FROM import_rows WHERE id = (SELECT min(id) FROM import_rows)"
        for person_id, name, is_new, changes in self._db.query(
            f"{first} RETURNING person, name, is_new, changes"
        ):
            return ImportRow(Person(person_id, name), bool(is_new), json.loads(changes))
        self._db.query("UPDATE import_state SET accepted = 0")
        return None

    def remember(self, headings: Iterable[str], answers: str) -> None:
        self._db.query(
            "REPLACE INTO import_answers VALUES (?, ?)", json.dumps(sorted(headings)), answers
        )
        newest = "SELECT rowid FROM import_answers ORDER BY rowid DESC LIMIT ?"
        self._db.query(
            f"DELETE FROM import_answers WHERE rowid NOT IN ({newest})", _MOST_REMEMBERED
        )

    def remembered(self) -> list[tuple[list[str], str]]:
        """The headings of each kind of sheet, and its answers as JSON. The newest come first."""
        rows = self._db.query("SELECT headings, answers FROM import_answers ORDER BY rowid DESC")
        return [(json.loads(headings), answers) for headings, answers in rows]

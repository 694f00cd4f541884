"""The rules of each door, by its name."""

from collections.abc import Mapping

from pydantic import ValidationError

from pulsegate.access.door_rules import DoorRules
from pulsegate.store.connection import Connection


class DoorRulesTable:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def of(self, door: str) -> DoorRules:
        """A door that has none has the defaults."""
        return _rules(self._db.value("SELECT rules FROM door_rules WHERE door = ?", door) or "{}")

    def all(self) -> dict[str, DoorRules]:
        rows = self._db.query("SELECT door, rules FROM door_rules ORDER BY door")
        return {door: _rules(stored) for door, stored in rows}

    def put(self, door: str, rules: DoorRules) -> None:
        stored = rules.model_dump_json(exclude_defaults=True)
        self._db.query("REPLACE INTO door_rules VALUES (?, ?)", door, stored)

    def delete(self, door: str) -> None:
        self._db.query("DELETE FROM door_rules WHERE door = ?", door)

    def replace_all(self, doors: Mapping[str, DoorRules]) -> None:
        self._db.query("DELETE FROM door_rules")
        for door, rules in doors.items():
            self.put(door, rules)


def _rules(stored: str) -> DoorRules:
    """Rules that cannot be read admit nobody."""
    try:
        return DoorRules.model_validate_json(stored)
    except ValidationError:
        return DoorRules(everyone=False)

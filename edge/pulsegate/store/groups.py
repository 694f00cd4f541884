"""The groups that exist. Their members are in the terms, and their doors in the doors' rules."""

from collections.abc import Iterable

from pulsegate.store.connection import Connection


class Groups:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def names(self) -> list[str]:
        return self._db.column("SELECT name FROM groups ORDER BY name")

    def spelling(self, name: str) -> str | None:
        """A group's name as it was first written."""
        spelt: str | None = self._db.value("SELECT name FROM groups WHERE name = ?", name)
        if spelt:
            return spelt
        # SQLite ignores the case of ASCII letters only.
        return next((each for each in self.names() if each.casefold() == name.casefold()), None)

    def any_is_declared(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM groups WHERE is_declared LIMIT 1"))

    def add_all(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.spelling(name):
                self._db.query("INSERT INTO groups (name) VALUES (?)", name)

    def declare(self, name: str) -> None:
        self._db.query("REPLACE INTO groups VALUES (?, 1)", name)

    def delete(self, name: str) -> None:
        self._db.query("DELETE FROM groups WHERE name = ?", name)

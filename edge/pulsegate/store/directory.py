"""Looks people up, with what is held on them apart from their templates."""

from typing import Any

from pulsegate.access.terms import Terms
from pulsegate.errors import NotFoundError
from pulsegate.store.connection import Connection
from pulsegate.store.records import Listing, Person, fold

_BADGE = "lower(json_extract(terms, '$.badge'))"  # as its index has it


class Directory:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM people"))

    def by_id(self, person_id: str) -> Person | None:
        return self._one("id = ?", person_id)

    def by_badge(self, badge: str) -> Person | None:
        return self._one(f"{_BADGE} = lower(?)", badge.strip())

    def holders(self, terms: Terms) -> dict[str, Person]:
        """Who has this badge, and who this card."""
        badge = self.by_badge(terms.badge) if terms.badge else None
        found = {"badge": badge, "card": self._one("json_extract(terms, '$.card') = ?", terms.card)}
        return {term: holder for term, holder in found.items() if holder}

    def by_name(self, name: str) -> Person | None:
        return self._one("folded_name = ?", fold(name))

    def entry(self, person_id: str) -> Listing:
        if not (found := self._listing("id = ?", person_id)):
            raise NotFoundError("nobody on the roster has that id")
        return found[0]

    def page(self, text: str = "", after: str = "", limit: int = -1) -> list[Listing]:
        """By name, those after one name whose name contains the text or whose badge it is."""
        return self._listing(
            "rowid IN (SELECT * FROM (SELECT rowid FROM people WHERE folded_name > ?1"
            " AND instr(folded_name, ?2) ORDER BY folded_name LIMIT ?3) UNION SELECT rowid"
            f" FROM people WHERE {_BADGE} = lower(?4) AND +folded_name > ?1)"
            " ORDER BY +folded_name LIMIT ?3",
            *(fold(after), fold(text), limit, text.strip()),
        )

    def sample_days(self, person: Person, trait: str) -> list[str]:
        days = "SELECT substr(created_at, 1, 10) FROM templates WHERE person = ? AND trait = ?"
        return [day for (day,) in self._db.query(f"{days} ORDER BY id", person.id, trait)]

    def _one(self, test: str, value: object) -> Person | None:
        rows = self._db.query(f"SELECT id, name FROM people WHERE {test}", value)
        return Person(*rows[0]) if rows else None

    def _listing(self, clauses: str, *values: Any) -> list[Listing]:
        columns = "id, name, consented_at, terms, waived, used_at"
        counts = "SELECT trait, count(*) FROM templates WHERE person = ? GROUP BY trait"
        return [
            Listing(
                Person(person_id, name),
                consented_at,
                dict(self._db.query(counts, person_id)),
                Terms.model_validate_json(terms),
                *rest,
            )
            for person_id, name, consented_at, terms, *rest in self._db.query(
                f"SELECT {columns} FROM people WHERE {clauses}", *values
            )
        ]

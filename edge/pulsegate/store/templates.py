"""People's sealed templates. Each is bound to its person, its trait and its model version."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from pulsegate.errors import StoreError
from pulsegate.recognition.references import EnrolledThings, Holding, Reference
from pulsegate.recognition.tightening import Tightening
from pulsegate.recognition.traits.catalogue import DURESS, kinds_of, trait_of
from pulsegate.store import codec
from pulsegate.store.connection import Connection
from pulsegate.store.records import Person
from pulsegate.store.sealing import Sealer
from pulsegate.store.self_checks import SelfChecks
from pulsegate.store.summaries import StoredSummaries

_KINDS = "(SELECT group_concat(DISTINCT trait) FROM templates WHERE person = ?1 AND NOT learned)"
_HAS_PIN = "(sealed_pin IS NOT NULL)"


@dataclass(frozen=True)
class StoredTemplate:
    kind: str  # a trait, DURESS or RECENT_HEART
    version: str
    created_at: str
    content: bytes | None  # as `codec` wrote it; None if it is damaged
    learned: bool = False
    id: int = 0


class Templates:
    """This is the gallery's `ReferenceSource`."""

    def __init__(self, db: Connection, sealer: Sealer) -> None:
        self._db, self._sealer = db, sealer

    def revision(self) -> int:
        """A number that rises whenever anyone's templates change."""
        return int(self._db.value("SELECT gallery_revision FROM state"))

    def revisions(self) -> dict[str, int]:
        """For each person who has templates, the revision at which those last changed."""
        select = "SELECT id, templates_revision FROM people WHERE templates_revision IS NOT NULL"
        return dict(self._db.query(f"{select} ORDER BY rowid"))

    def revision_of(self, person_id: str) -> int | None:
        """The revision at which a person's templates last changed, or None if they have none."""
        select = "SELECT templates_revision FROM people WHERE id = ?"
        revision: int | None = self._db.value(select, person_id)
        return revision

    def versions(self, trait: str) -> set[str]:
        found = set()
        select = "SELECT min(model_version) FROM templates WHERE trait = ? AND model_version > ?"
        for kind in kinds_of(trait):
            version = ""
            while version := self._db.value(select, kind, version):
                found.add(version)
        return found

    def holders(self, kind: str, version: str | None = None) -> set[str]:
        """The ids of those who have a template of this kind, and of this version if it is given."""
        select = "SELECT person FROM templates WHERE trait = ?"
        if version is None:
            return set(self._db.column(select, kind))
        return set(self._db.column(f"{select} AND model_version = ?", kind, version))

    def duress_is_enrolled(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM templates WHERE trait = ? LIMIT 1", DURESS))

    def holding(self, person_id: str, trait: str) -> Holding:
        stored = [each for kind in kinds_of(trait) for each in self.of(person_id, kind)]
        references = [
            Reference(codec.decode(each.content), each.version, each.kind == DURESS, each.learned)
            for each in stored
            if each.content is not None
        ]
        return Holding(references, is_damaged=len(references) < len(stored))

    def summaries(self, trait: str, version: str) -> StoredSummaries:
        return StoredSummaries(self._db, self._sealer, trait, version)

    def things_of(self, person_id: str) -> EnrolledThings:
        """What a person has enrolled. A decision rests on it, so it reads the templates' rows."""
        select = f"SELECT {_KINDS}, waived, {_HAS_PIN} FROM people WHERE id = ?1"
        rows = self._db.query(select, person_id)
        return _things(*rows[0]) if rows and rows[0][0] else EnrolledThings(frozenset())

    def everyones_things(self) -> dict[str, EnrolledThings]:
        """What each enrolled person has, by their id."""
        select = f"SELECT id, kinds, waived, {_HAS_PIN} FROM people WHERE +kinds IS NOT NULL"
        return {person: _things(*held) for person, *held in self._db.query(select)}

    def people_whose_things(self, test: Callable[[EnrolledThings], bool]) -> list[Person]:
        """The enrolled people who pass a test of what they have, in the order of their arrival.

        People have few different sets of things, and each set is tested once.
        """
        select = f"SELECT DISTINCT kinds, waived, {_HAS_PIN} FROM people WHERE kinds IS NOT NULL"
        chosen = [held for held in self._db.query(select) if test(_things(*held))]
        has_one = " OR ".join([f"(kinds = ? AND waived IS ? AND {_HAS_PIN} = ?)"] * len(chosen))
        rows = self._db.query(
            f"SELECT id, name FROM people WHERE {has_one or 0} ORDER BY +rowid",
            *(value for held in chosen for value in held),
        )
        return [Person(*row) for row in rows]

    def tightening(self, scale: str) -> Tightening | None:
        return SelfChecks(self._db).tightenings().get(scale)

    def of(self, person_id: str, kind: str | None = None) -> list[StoredTemplate]:
        """The oldest come first."""
        rows = self._db.query(
            "SELECT name, trait, model_version, created_at, sealed, learned, templates.id"
            " FROM templates JOIN people ON people.id = person"
            " WHERE person = ?1 AND (?2 IS NULL OR +trait = ?2) ORDER BY templates.id",
            *(person_id, kind),
        )
        found = []
        for name, stored_kind, version, at, sealed, learned, number in rows:
            content = None
            with suppress(StoreError):
                context = _context(Person(person_id, name), stored_kind, version)
                content = self._sealer.open(sealed, *context)
            found.append(StoredTemplate(stored_kind, version, at, content, bool(learned), number))
        return found

    def first_made_at(self, person_id: str) -> str | None:
        query = "SELECT min(created_at) FROM templates WHERE person = ?"
        at: str | None = self._db.value(query, person_id)
        return at

    def counts(self, person_id: str, learned: bool) -> dict[str, int]:
        select = "SELECT trait, count(*) FROM templates WHERE person = ? AND learned = ?"
        return dict(self._db.query(f"{select} GROUP BY trait", person_id, learned))

    def add(self, person: Person, template: StoredTemplate) -> None:
        """One that came damaged is kept as damaged, so that it goes on stopping its owner."""
        sealed = b"" if template.content is None else self._seal(person, template, template.content)
        with self._db.transaction():
            self._db.query(
                "INSERT INTO templates (person, trait, model_version, created_at, sealed, learned)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                *(person.id, template.kind, template.version, template.created_at),
                *(sealed, template.learned),
            )
            self.note_change(person.id)

    def delete(self, person_id: str, templates: list[StoredTemplate]) -> None:
        with self._db.transaction():
            for template in templates:
                self._db.query("DELETE FROM templates WHERE id = ?", template.id)
            self.note_change(person_id)

    def bind_to_new_name(self, person: Person, name: str) -> None:
        """A seal covers the name, so that nobody can swap two people's names without the key."""
        renamed = Person(person.id, name)
        for template in self.of(person.id):
            if template.content is not None:
                sealed = self._seal(renamed, template, template.content)
                self._db.query("UPDATE templates SET sealed = ? WHERE id = ?", sealed, template.id)

    def note_change(self, person_id: str) -> None:
        self._db.query("UPDATE state SET gallery_revision = gallery_revision + 1")
        self._db.query(
            f"UPDATE people SET kinds = {_KINDS},"
            " templates_revision = (SELECT gallery_revision FROM state"
            " WHERE EXISTS (SELECT 1 FROM templates WHERE person = ?1)) WHERE id = ?1",
            person_id,
        )

    def _seal(self, person: Person, template: StoredTemplate, content: bytes) -> bytes:
        return self._sealer.seal(content, *_context(person, template.kind, template.version))


@lru_cache
def _things(kinds: str, waived: str | None, has_pin: int) -> EnrolledThings:
    return EnrolledThings(frozenset(map(trait_of, kinds.split(","))), waived, bool(has_pin))


def _context(person: Person, kind: str, version: str) -> tuple[str, ...]:
    return kind, "template", person.id, person.name, version

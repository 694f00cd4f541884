"""The store: the roster with its sealed templates, and the way to every other table."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from pulsegate.access.terms import Terms
from pulsegate.clock import Clock, SystemClock
from pulsegate.errors import InputError, NotFoundError, StoreError
from pulsegate.recognition.traits.template import Template
from pulsegate.store import codec
from pulsegate.store.alarms import Alarms
from pulsegate.store.audit import AuditLog, Search
from pulsegate.store.calendar import Calendar
from pulsegate.store.chain import Chain
from pulsegate.store.connection import Connection
from pulsegate.store.directory import Directory
from pulsegate.store.failures import FailureCounts
from pulsegate.store.opening import prepare, refuse_emptied
from pulsegate.store.records import MEMBER, Event, Person, fold, tidy_name
from pulsegate.store.timekeeper import Timekeeper
from pulsegate.store.trials import Trials

SNAPSHOT = "snapshot-"  # starts the name of each working copy beside the database


class Store:
    """Each change is one transaction, with its entry in the log."""

    def __init__(self, path: Path, key: Path, clock: Clock | None = None) -> None:
        refuse_emptied(path, key)
        self.db = db = Connection(path)
        try:
            self.sealer = prepare(db, key)
        except BaseException:
            db.close()
            raise
        self.transaction, self.close = db.transaction, db.close
        self.time = Timekeeper(db, clock or SystemClock())
        self.audit = AuditLog(db, Chain(db, self.sealer), self.time)
        self.log = self.audit.write
        self.alarms = Alarms(db, self.audit, self.time)
        self.calendar = Calendar(db, self.changed)
        self.directory = Directory(db)
        self.failures = FailureCounts(db)
        self.trials = Trials(db)

    def roster_revision(self) -> int:
        """Rises whenever people, their templates or their terms change."""
        return int(self.db.value("SELECT roster_revision FROM state"))

    def people(self) -> list[Person]:
        """Those who have templates."""
        return list(self.revisions())

    def revisions(self) -> dict[Person, int]:
        """For each person who has templates, the revision of their last change."""
        rows = self.db.query(
            "SELECT id, name, revision FROM people JOIN changes ON person = id"
            " WHERE consented_at IS NOT NULL ORDER BY people.rowid"
        )
        return {Person(person_id, name): revision for person_id, name, revision in rows}

    def find(self, name: str) -> Person | None:
        return self.directory.by_name(tidy_name(name))

    def person(self, name: str) -> Person:
        if not (person := self.find(name)):
            raise NotFoundError(f"nobody named {name!r} is enrolled")
        return person

    def events(self, last: int) -> list[Event]:
        return self.audit.find(Search(), last)[::-1]

    def templates(self, person: Person, trait: str, version: str) -> list[Template]:
        rows = self.db.query(
            "SELECT model_version, sealed FROM templates"
            " WHERE person = ? AND trait = ? ORDER BY id",
            person.id,
            trait,
        )
        for made_by, _ in rows:
            if made_by != version:
                raise StoreError(f"a {trait} template is from model {made_by}, not {version}")
        context = template_context(person, trait, version)
        return [codec.decode(self.sealer.open(sealed, *context)) for _, sealed in rows]

    def add(
        self,
        person: Person,
        templates: Mapping[str, Sequence[Template]],
        versions: Mapping[str, str],
        source: str,
        waived: str | None = None,
    ) -> None:
        """Add a consenting person, or more templates for one."""
        with self.transaction():
            now = self.time.now().stamp
            self._insert(person)
            self.db.query(
                "UPDATE people SET consented_at = coalesce(consented_at, ?), waived = ?"
                " WHERE id = ?",
                *(now, waived, person.id),
            )
            for trait, several in templates.items():
                for template in several:
                    self.keep_template(person, trait, versions[trait], now, codec.encode(template))
            self.note_use(person.id)
            counts = ", ".join(f"{len(several)} {trait}" for trait, several in templates.items())
            self.changed("enrolled", person, source, counts + (f"; no {waived}" if waived else ""))

    def keep_template(self, person: Person, trait: str, version: str, at: str, data: bytes) -> None:
        sealed = self.sealer.seal(data, *template_context(person, trait, version))
        insert = "INSERT INTO templates VALUES (NULL, ?, ?, ?, ?, ?)"
        self.db.query(insert, person.id, trait, version, at, sealed)

    def set_terms(self, person: Person, terms: Terms, source: str) -> None:
        """Puts the person on the roster, with no samples, if they are not on it yet."""
        with self.transaction():
            for what, holder in self.directory.holders(terms).items():
                if holder != person:
                    raise InputError(f"that {what} already belongs to {holder.name!r}")
            if terms.schedule:
                terms = terms.model_copy(
                    update={"schedule": self.calendar.spelling(terms.schedule)}
                )
            known = self.directory.by_id(person.id)
            before = self.directory.entry(person.id).terms if known else Terms()
            if terms != before or not known:
                self.put(person, terms)
                kind = "terms changed" if known else "person added"
                self.changed(kind, person, source, terms.differences(before))

    def put(self, person: Person, terms: Terms) -> None:
        """With no check and no entry in the log."""
        self._insert(person)
        text = terms.model_dump_json(exclude_defaults=True)
        self.db.query("UPDATE people SET terms = ? WHERE id = ?", text, person.id)

    def note_use(self, person_id: str) -> None:
        now = self.time.now()
        stamp = now.stamp if now.steady else None
        self.db.query("UPDATE people SET used_at = ? WHERE id = ?", stamp, person_id)

    def erase(self, person: Person, source: str = "") -> None:
        with self.transaction():
            self.remove(person, source)
        self.flush_deleted()

    def remove(self, person: Person, source: str) -> None:
        """Inside a transaction; `flush_deleted` must follow it."""
        self.delete(person.id)
        self.changed("erased", person, source, "")

    def delete(self, person_id: str) -> bool:
        """Whether they were there."""
        self.failures.reset(person_id)
        if found := self.db.query("DELETE FROM people WHERE id = ? RETURNING id", person_id):
            self.next_revision()
        return bool(found)

    def flush_deleted(self) -> None:
        for leftover in self.db.path.parent.glob(f"{SNAPSHOT}*"):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            leftover.unlink(missing_ok=True)
        self.db.flush_deleted()

    def changed(self, kind: str, person: Person | None, source: str, detail: str) -> None:
        self.refuse_if_member()
        self.next_revision(person.id if person else None)
        self.log(kind, person, source, detail)

    def next_revision(self, person_id: str | None = None) -> None:
        self.db.query("UPDATE state SET roster_revision = roster_revision + 1")
        if person_id:
            self.db.query("REPLACE INTO changes SELECT ?, roster_revision FROM state", person_id)

    def refuse_if_member(self) -> None:
        if self.db.fact(MEMBER):
            raise InputError("this door takes its roster from a station; make the change there")

    def _insert(self, person: Person) -> None:
        insert = "INSERT INTO people (id, name, folded_name) VALUES (?, ?, ?)"
        row = (person.id, person.name, fold(person.name))
        self.db.query(f"{insert} ON CONFLICT (id) DO NOTHING", *row)


def template_context(person: Person, trait: str, version: str) -> tuple[str, ...]:
    return trait, "template", person.id, person.name, version

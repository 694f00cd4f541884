"""The database. Each change is one transaction that is on the disk when its method returns."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pulsegate.errors import InputError, StoreError
from pulsegate.store import codec
from pulsegate.store.records import Event, Listing, Person, tidy_name
from pulsegate.store.sealing import Sealer, create_key
from pulsegate.traits.template import Template

FORMAT = 1
_SCHEMA = Path(__file__).with_name("schema.sql")


class Store:
    def __init__(
        self, path: Path, key: Path, now: Callable[[], datetime] = lambda: datetime.now(UTC)
    ) -> None:
        self._path, self._now = path, now
        self._turn = threading.RLock()
        with self._guarded():
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
        try:
            self._open(key)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds off other writers. Inside another transaction it joins that one."""
        with self._guarded():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    def roster_revision(self) -> int:
        """Changes whenever people or templates do."""
        return int(self._query("SELECT roster_revision FROM state")[0][0])

    def people(self) -> list[Person]:
        return [Person(*row) for row in self._query("SELECT id, name FROM people ORDER BY rowid")]

    def find(self, name: str) -> Person | None:
        folded = tidy_name(name).casefold()
        rows = self._query("SELECT id, name FROM people WHERE folded_name = ?", folded)
        return Person(*rows[0]) if rows else None

    def person(self, name: str) -> Person:
        person = self.find(name)
        if person is None:
            raise InputError(f"nobody named {name!r} is enrolled")
        return person

    def listing(self) -> list[Listing]:
        listed: dict[str, Listing] = {}
        for name, consented_at, trait, count in self._query(
            "SELECT name, consented_at, trait, count(*) FROM people"
            " JOIN templates ON person = people.id GROUP BY folded_name, trait"
        ):
            listed.setdefault(name, Listing(name, consented_at, {})).samples[trait] = count
        return list(listed.values())

    def templates(self, person: Person, trait: str, version: str) -> list[Template]:
        rows = self._query(
            "SELECT model_version, sealed FROM templates"
            " WHERE person = ? AND trait = ? ORDER BY id",
            person.id,
            trait,
        )
        for made_by, _ in rows:
            if made_by != version:
                raise StoreError(f"a {trait} template is from model {made_by}, not {version}")
        context = _context(person, trait, version)
        return [codec.decode(self._sealer.open(sealed, *context)) for _, sealed in rows]

    def add(
        self,
        person: Person,
        templates: Mapping[str, Sequence[Template]],
        versions: Mapping[str, str],
        source: str,
    ) -> None:
        """Add a consenting person, or more templates for one."""
        with self.transaction():
            self._db.execute(
                "INSERT INTO people VALUES (?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
                (person.id, person.name, person.name.casefold(), self._time()),
            )
            for trait, several in templates.items():
                context = _context(person, trait, versions[trait])
                for template in several:
                    sealed = self._sealer.seal(codec.encode(template), *context)
                    row = (person.id, trait, versions[trait], self._time(), sealed)
                    self._db.execute("INSERT INTO templates VALUES (NULL, ?, ?, ?, ?, ?)", row)
            counts = ", ".join(f"{len(several)} {trait}" for trait, several in templates.items())
            self._roster_changed("enrolled", person, source, counts)

    def erase(self, person: Person) -> None:
        with self.transaction():
            self._db.execute("DELETE FROM people WHERE id = ?", (person.id,))
            self._roster_changed("erased", person, "", "")
        # The write-ahead log still holds the old pages until it is emptied.
        self._query("PRAGMA wal_checkpoint(TRUNCATE)")

    def log(self, kind: str, person: Person | None, source: str, detail: str) -> None:
        row = (self._time(), kind, person.id if person else None, source, detail)
        self._query("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", *row)

    def events(self, last: int) -> list[Event]:
        rows = self._query(
            "SELECT at, kind, name, source, detail FROM events"
            " LEFT JOIN people ON people.id = person ORDER BY events.id DESC LIMIT ?",
            last,
        )
        return [Event(*row) for row in reversed(rows)]

    def _open(self, key: Path) -> None:
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
            self._query(f"PRAGMA {pragma}")
        if self._format() == 0:
            self._create(key)
        if self._format() != FORMAT:
            raise StoreError(f"{self._path} has format {self._format()}; update Pulsegate")
        self._sealer = Sealer.from_file(key)
        self._sealer.open(self._query("SELECT key_check FROM state")[0][0], "database")
        self._query("PRAGMA journal_mode = WAL")

    def _create(self, key: Path) -> None:
        with self.transaction():
            if self._format() != 0:  # another process came first
                return
            if not key.exists():
                create_key(key)
            for statement in _SCHEMA.read_text().split(";"):
                self._db.execute(statement)
            check = Sealer.from_file(key).seal(b"", "database")
            self._db.execute("INSERT INTO state VALUES (?, 0)", (check,))
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def _format(self) -> int:
        return int(self._query("PRAGMA user_version")[0][0])

    def _roster_changed(self, kind: str, person: Person, source: str, detail: str) -> None:
        self._db.execute("UPDATE state SET roster_revision = roster_revision + 1")
        self.log(kind, person, source, detail)

    def _time(self) -> str:
        return self._now().isoformat(timespec="seconds")

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"cannot use the database {self._path}: {error}") from error


def _context(person: Person, trait: str, version: str) -> tuple[str, ...]:
    return trait, "template", person.id, person.name, version

"""The audit log: writing to it, and finding events in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pulsegate.store.chain import Chain
from pulsegate.store.connection import Connection
from pulsegate.store.records import Event, Person, fold
from pulsegate.store.timekeeper import Timekeeper

_EXPORT_BATCH = 2000
_NAMESAKES = 20  # people whose names contain the text of a search
_NAMED = "LEFT JOIN people ON people.id = events.person"
_NAME_CONTAINS = "SELECT rowid FROM people WHERE instr(folded_name, ?)"


@dataclass(frozen=True)
class Search:
    text: str = ""  # whole words of an event, or a part of a name
    kind: str = ""
    person: str = ""  # an id
    since: str = ""  # stamps in UTC; `until` is not included
    until: str = ""
    before: int | None = None  # the last event of the page before


class AuditLog:
    def __init__(self, db: Connection, chain: Chain, time: Timekeeper) -> None:
        self._db, self.chain, self._time = db, chain, time

    def write(self, kind: str, person: Person | None, source: str, detail: str = "") -> None:
        with self._db.transaction():
            now, who = self._time.keep(), person.id if person else None
            # A file's name may hold bytes that are not text.
            detail = detail.encode(errors="replace").decode()
            self.chain.append(now.stamp, str(kind), who, source, detail, "", int(now.steady))

    def find(self, search: Search, limit: int) -> list[Event]:
        """The newest first."""
        source, order, tests = "events", "events.id DESC", dict[str, tuple[object, ...]]()
        if search.kind:
            tests["events.kind = ?"] = (search.kind,)
        if search.person:
            # Without the +, SQLite may walk all the events of one kind instead.
            tests = {f"+{test}": values for test, values in tests.items()}
            tests["events.person = ?"] = (search.person,)
        if dated := search.since or search.until:
            tests["at >= ? AND at < ?"] = (search.since, search.until or "~")
        if search.text:
            source = "event_words CROSS JOIN events ON events.id = event_words.rowid"
            tests["event_words MATCH ?"] = (self._words(search),)
            order, earlier = "event_words.rowid DESC", "event_words.rowid < ?"
        elif dated and not search.person:
            order = "at DESC, events.id DESC"
            earlier = "(at, events.id) < (SELECT at, id FROM events WHERE id = ?)"
        else:
            earlier = "events.id < ?"
        if search.before is not None:
            tests[earlier] = (search.before,)
        values = (value for several in tests.values() for value in several)
        where = " AND ".join(tests) or "1"
        return self._events(f"{source} {_NAMED} WHERE {where} ORDER BY {order}", *values, limit)

    def find_all(self, search: Search) -> Iterator[Event]:
        while events := self.find(search, _EXPORT_BATCH):
            yield from events
            search = replace(search, before=events[-1].id)

    def after(self, event: int, limit: int) -> list[Event]:
        """The oldest first."""
        return self._events(f"events {_NAMED} WHERE events.id > ? ORDER BY events.id", event, limit)

    def last_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM events") or 0)

    def kinds(self) -> list[str]:
        kinds = [""]
        while kind := self._db.value("SELECT min(kind) FROM events WHERE kind > ?", kinds[-1]):
            kinds.append(kind)
        return kinds[1:]

    def _words(self, search: Search) -> str:
        named = f"SELECT id FROM people WHERE rowid IN ({_NAME_CONTAINS} LIMIT {_NAMESAKES})"
        people = [f'"{person}"' for (person,) in self._db.query(named, fold(search.text))]
        wanted = " OR ".join([_all_of(search.text) or '""', *people])
        # The other filters as words too, so that the index narrows what must be read.
        return " AND ".join(
            filter(None, [f"({wanted})", _all_of(f"{search.kind} {search.person}")])
        )

    def _events(self, clauses: str, *values: Any) -> list[Event]:
        columns = "at, events.kind, name, events.source, events.detail, events.id, events.door"
        rows = self._db.query(f"SELECT {columns}, events.person FROM {clauses} LIMIT ?", *values)
        return [Event(*row) for row in rows]


def _all_of(text: str) -> str:
    return " AND ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", text))

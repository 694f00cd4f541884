"""The log's keyed hash chain. Both of its ends are sealed, so neither can be cut off unseen."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pulsegate.errors import TamperedLogError
from pulsegate.store.connection import Connection
from pulsegate.store.sealing import Sealer

_FIELDS = "id, at, kind, person, source, detail, door, dated"
_BATCH = 2000  # events read or deleted at a time, so that nobody waits long


class End(NamedTuple):
    event: int
    link: bytes


class Chain:
    def __init__(self, db: Connection, sealer: Sealer) -> None:
        self._db, self._key = db, sealer.derive("log")

    def append(self, *fields: object) -> None:
        """Inside a transaction; `fields` are those after the id."""
        head = self._end("head")
        row = (head.event + 1, *fields)
        link = self._link(head.link, row)
        self._db.query(f"INSERT INTO events ({_FIELDS}, link) VALUES ({'?, ' * 8}?)", *row, link)
        self._set_end("head", End(head.event + 1, link))

    def link_existing(self) -> None:
        head = End(0, b"")
        self._set_end("tail", head)
        while rows := self._after(head.event):
            for *row, _ in rows:
                head = End(row[0], self._link(head.link, row))
                self._db.query("UPDATE events SET link = ? WHERE id = ?", head.link, head.event)
        self._set_end("head", head)

    def verify(self) -> int:
        """The number of events, all as they were written."""
        last = End(-1, b"")
        while True:
            with self._db.transaction("DEFERRED"):
                tail, head = self._end("tail"), self._end("head")
                last = max(last, tail)  # old events may expire meanwhile
                rows = self._after(last.event)
                stray = self._db.value("SELECT max(id) FROM events WHERE id <= ?", tail.event)
            if stray is not None:
                raise TamperedLogError(f"event {stray} was added")
            if not rows:
                if last != head:
                    raise TamperedLogError(f"the events after {last.event} are missing")
                return head.event - tail.event
            *_, last = self._follow(last, rows)

    def expire(self, before: str, up_to: float = math.inf) -> int:
        """Deletes a batch of the events that are certainly older, if they are intact."""
        tail = self._end("tail")
        if (cut := self._last_before(before, up_to, tail)) != tail:
            with self._db.transaction():
                self._db.query("DELETE FROM events WHERE id <= ?", cut.event)
                self._set_end("tail", max(cut, self._end("tail")))
        return cut.event - tail.event

    def _last_before(self, before: str, up_to: float, tail: End) -> End:
        """An event with no sure date goes only with a later one that is old enough."""
        cut = last = tail
        while cut == tail and (rows := self._after(last.event)):
            for (_, at, *_, dated, _), end in zip(rows, self._follow(last, rows), strict=True):
                if (dated and at >= before) or end.event > up_to:
                    return cut
                cut, last = end if dated else cut, end
        return cut

    def _follow(self, last: End, rows: list[Any]) -> Iterator[End]:
        for *row, link in rows:
            if self._link(last.link, row) != link:
                raise TamperedLogError(f"event {row[0]} was altered, or one before it is missing")
            yield (last := End(row[0], link))

    def _after(self, event: int) -> list[Any]:
        select = f"SELECT {_FIELDS}, link FROM events WHERE id > ? ORDER BY id LIMIT {_BATCH}"
        return self._db.query(select, event)

    def _link(self, previous: bytes, row: Sequence[object]) -> bytes:
        return hashlib.blake2b(
            previous + ascii(tuple(row)).encode(), digest_size=20, key=self._key
        ).digest()

    def _end(self, name: str) -> End:
        match self._db.fact(f"log {name}"):
            case [int(event), str(link), seal] if seal == self._seal(name, event, link):
                return End(event, bytes.fromhex(link))
        raise TamperedLogError(f"the record of its {name} was altered")

    def _set_end(self, name: str, end: End) -> None:
        link = end.link.hex()
        self._db.set_fact(f"log {name}", [end.event, link, self._seal(name, end.event, link)])

    def _seal(self, name: str, event: int, link: str) -> str:
        return self._link(b"", (name, event, link)).hex()

"""What a station and its doors keep of their exchanges, apart from the roster."""

import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import astuple
from typing import NamedTuple

from pulsegate.access.timekeeping import Moment
from pulsegate.store.chain import ChainEntry
from pulsegate.store.connection import Connection

_MOST_ORDERS_KEPT = 100


class Position(NamedTuple):
    """An event's place in its door's log. The link stands for it and for all before it."""

    number: int = 0
    link: str = ""


NO_EVENT = Position()


class UnknownExit(NamedTuple):
    """Someone left by a door that does not know their card. It is never in a log."""

    card: int
    at: float  # seconds since 1970
    zone: str  # the one that they left into


class LinkedEvent(NamedTuple):
    """An event on its way from a door to the station, with its link in the door's log."""

    number: int
    link: str
    at: str
    kind: str
    person: str | None = None
    source: str = ""
    detail: str = ""
    actor: str | None = None
    reason_code: str | None = None
    lock_moved: int | None = None
    simulated: int | None = None
    change: str | None = None
    factors: str | None = None
    unknown_exit: UnknownExit | None = None

    def as_entry(self, door: str) -> ChainEntry:
        fields = self._asdict()
        del fields["number"], fields["link"], fields["unknown_exit"]
        return ChainEntry(door=door, **fields)


class EventLinks:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def own_after(self, number: int, limit: int) -> list[LinkedEvent]:
        columns = ", ".join(LinkedEvent._fields[2:-1])
        select = f"SELECT id, lower(hex(link)), {columns} FROM events WHERE id > ? ORDER BY id"
        events = [LinkedEvent(*row) for row in self._db.query(f"{select} LIMIT ?", number, limit)]
        rows = self._db.query("SELECT * FROM unknown_exits WHERE event > ?", number)
        exits = {event: UnknownExit(*rest) for event, *rest in rows}
        return [each._replace(unknown_exit=exits.get(each.number)) for each in events]

    def attach_exit(self, event: int, unknown: UnknownExit) -> None:
        self._db.query("REPLACE INTO unknown_exits VALUES (?, ?, ?, ?)", event, *unknown)

    def drop_exits(self, up_to_event: int) -> None:
        self._db.query("DELETE FROM unknown_exits WHERE event <= ?", up_to_event)

    def own_position(self, number: int) -> Position:
        link = self._db.value("SELECT lower(hex(link)) FROM events WHERE id = ?", number)
        return Position(number, link) if link else NO_EVENT

    def is_received(self, link: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM received_events WHERE link = ?", link))

    def note_received(self, event: int, link: str) -> None:
        self._db.query("INSERT INTO received_events VALUES (?, ?)", event, link)

    def unlinked_copy(self, door_id: str, number: int, entry: ChainEntry) -> int | None:
        """The id under which release 0.2.0 logged this event of a door, with no link."""
        if number > (self._db.value("SELECT events FROM doors WHERE id = ?", door_id) or 0):
            return None
        found: int | None = self._db.value(
            "SELECT id FROM events INDEXED BY events_by_kind_and_time"
            " WHERE kind = ? AND at = ? AND person IS ? AND source = ? AND detail = ? AND door = ?"
            " AND NOT EXISTS (SELECT 1 FROM received_events WHERE event = id)",
            *(entry.kind, entry.at, entry.person, entry.source, entry.detail, entry.door),
        )
        return found


class UnlockOrder(NamedTuple):
    id: str
    door: str
    actor: str
    given: Moment


class UnlockOrders:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, order: UnlockOrder) -> None:
        given = json.dumps(astuple(order.given))
        insert = "INSERT INTO unlock_orders VALUES (?, ?, ?, ?, NULL)"
        self._db.query(insert, order.id, order.door, order.actor, given)
        newest = "SELECT max(rowid) FROM unlock_orders"
        self._db.query(f"DELETE FROM unlock_orders WHERE rowid < ({newest}) - ?", _MOST_ORDERS_KEPT)

    def unanswered(self) -> list[UnlockOrder]:
        select = "SELECT id, door, actor, given FROM unlock_orders WHERE outcome IS NULL"
        return [
            UnlockOrder(order_id, door, actor, Moment(*json.loads(given)))
            for order_id, door, actor, given in self._db.query(select)
        ]

    def outcome(self, order_id: str) -> str | None:
        select = "SELECT outcome FROM unlock_orders WHERE id = ?"
        found: str | None = self._db.value(select, order_id)
        return found

    def answer(self, order_id: str, door_id: str, outcome: str) -> None:
        update = "UPDATE unlock_orders SET outcome = ? WHERE id = ? AND door = ?"
        self._db.query(f"{update} AND outcome IS NULL", outcome, order_id, door_id)


class MergedTerms(NamedTuple):
    """The terms of someone from the field, as their door last sent them to the station."""

    door: str  # its name
    terms: str  # as JSON


class FieldEnrolments:
    """Those who were enrolled at a door: who waits to be merged, and on what terms others were."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def put(self, person_id: str, door_id: str, sealed: bytes) -> None:
        """Queues an enrolment. It keeps its place when its door sends it again."""
        self._db.query(
            "INSERT INTO field_enrolments VALUES (?, ?, ?)"
            " ON CONFLICT (person, door) DO UPDATE SET sealed = excluded.sealed",
            *(person_id, door_id, sealed),
        )

    def waiting(self, door_id: str | None = None) -> list[tuple[str, str]]:
        """The id of each, and that of their door."""
        select = "SELECT person, door FROM field_enrolments WHERE ?1 IS NULL OR door = ?1"
        return self._db.query(f"{select} ORDER BY rowid", door_id)

    def sealed(self, person_id: str, door_id: str) -> bytes:
        """Empty if they no longer wait."""
        select = "SELECT sealed FROM field_enrolments WHERE person = ? AND door = ?"
        return self._db.value(select, person_id, door_id) or b""

    def delete(self, person_id: str, door_id: str | None = None) -> None:
        """Deletes a person's enrolment from one door, or from all if none is given."""
        delete = "DELETE FROM field_enrolments WHERE person = ?1 AND (?2 IS NULL OR door = ?2)"
        self._db.query(delete, person_id, door_id)

    def merged(self, person_id: str) -> MergedTerms | None:
        rows = self._db.query("SELECT door, terms FROM merged_terms WHERE person = ?", person_id)
        return MergedTerms(*rows[0]) if rows else None

    def note_merged(self, person_id: str, merged: MergedTerms | None) -> None:
        self._db.query("DELETE FROM merged_terms WHERE person = ?", person_id)
        if merged:
            self._db.query("INSERT INTO merged_terms VALUES (?, ?, ?)", person_id, *merged)

    def note_unheard(self, person_id: str, door_name: str) -> None:
        """Records that this door has yet to hear of the person's merge."""
        self._db.query("REPLACE INTO unheard_merges VALUES (?, ?)", person_id, door_name)

    def is_unheard(self, person_id: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM unheard_merges WHERE person = ?", person_id))

    def note_heard(self, door_name: str, people: Container[str], agreed: int) -> None:
        """Records that the door has heard of these, and of all who were in the agreed version."""
        select = "SELECT person, version FROM unheard_merges JOIN marks USING (person)"
        for person_id, version in self._db.query(f"{select} WHERE door = ?", door_name):
            if person_id in people or 0 < version <= agreed:
                self._db.query("DELETE FROM unheard_merges WHERE person = ?", person_id)


class Held(NamedTuple):
    """The digests of what a door holds of one person."""

    entry: str
    templates: str


class Inventories:
    """At a station, what each door held when it wrote its last file."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def of(self, door_id: str) -> dict[str, Held]:
        select = "SELECT person, entry, templates FROM inventories WHERE door = ?"
        return {person: Held(*held) for person, *held in self._db.query(select, door_id)}

    def replace(self, door_id: str, people: Mapping[str, Held]) -> None:
        """Writes what differs, in short turns. What is out of date goes first, in case of a cut."""
        before, insert = self.of(door_id), "REPLACE INTO inventories VALUES (?, ?, ?, ?)"
        self.drop(door_id, [each for each, held in before.items() if people.get(each) != held])
        changed = (each for each, held in people.items() if before.get(each) != held)
        self._db.in_turns(self._db.query(insert, door_id, each, *people[each]) for each in changed)

    def clear(self, door_id: str) -> None:
        self._db.query("DELETE FROM inventories WHERE door = ?", door_id)

    def drop(self, door_id: str, people: Sequence[str]) -> None:
        among = "person IN (SELECT value FROM json_each(?))"
        delete = f"DELETE FROM inventories WHERE door = ? AND {among}"
        self._db.query(delete, door_id, json.dumps(people))


class LostCards:
    """The id of the holder of each lost card of a site."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def on_the_roster(self) -> dict[int, str]:
        """The lost cards with their holders, from the terms on a station's roster."""
        return dict(
            self._db.query(
                "SELECT lost.value, people.id FROM people, json_each(terms, '$.lost_cards') AS lost"
                " WHERE instr(terms, 'lost_cards') AND json_valid(terms) ORDER BY lost.value"
            )
        )

    def as_given(self) -> dict[int, str]:
        """The lost cards with their holders, as the station gave them to this door."""
        return dict(self._db.query("SELECT card, person FROM site_lost_cards ORDER BY card"))

    def replace_given(self, holders: Mapping[int, str]) -> None:
        self._db.query("DELETE FROM site_lost_cards")
        for row in holders.items():
            self._db.query("INSERT INTO site_lost_cards VALUES (?, ?)", *row)

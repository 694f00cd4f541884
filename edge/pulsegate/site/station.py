"""The station's side: takes in each door's report, and sends it what it lacks."""

import time
from collections.abc import Callable

from pulsegate.links.broker import CONNECTED, Message
from pulsegate.site import doors
from pulsegate.site.batches import template_batch, terms_batch
from pulsegate.site.messages import RETRY_SECONDS, Receipt, Report, TermsBatch, Wire
from pulsegate.store.chain import Entry
from pulsegate.store.database import Store
from pulsegate.store.site import SiteDoor

Publish = Callable[[str, bytes, bool], None]


class Station:
    def __init__(
        self, store: Store, publish: Publish, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._store, self._publish, self._clock = store, publish, clock
        self._signer, self._revision = doors.station_key(store), -1
        self._sent: dict[tuple[str, str], tuple[object, float]] = {}

    @staticmethod
    def topics(store: Store) -> list[str]:
        return [doors.line_to(store, "+").topic(Report)]

    def hear(self, message: Message) -> None:
        if message.topic == CONNECTED:
            self._sent, self._revision = {}, -1
            for door in self._store.site.doors():
                self._send(door, Receipt(events=door.events))
            return
        door_id = message.topic.rpartition("/")[0].rpartition("/")[2]
        for door in self._store.site.doors(door_id) if door_id else ():
            report = doors.line_to(self._store, door.id).unpack(Report, message.payload)
            last = doors.last_report(door)
            if report and (not last or report.serial > last.serial):
                self._answer(door, report)

    def tick(self) -> None:
        """The terms are retained, so a door that returns gets them even if the station is off."""
        if (
            self._store.door.read().restored_from
            or self._store.changes.revision() == self._revision
        ):
            return
        self._revision = self._store.changes.revision()
        for door in self._store.site.doors():
            self._supply(door)

    def _answer(self, door: SiteDoor, report: Report) -> None:
        with self._store.transaction():
            received = self._take_events(door, report)
            doors.note_report(self._store, door, report, received)
        (door,) = self._store.site.doors(door.id)
        if report.events or report.events_after != received:
            self._send(door, Receipt(events=received))
        if report.is_first:
            self._sent = {key: value for key, value in self._sent.items() if key[0] != door.id}
        if not self._store.door.read().restored_from:
            self._supply(door)

    def _take_events(self, door: SiteDoor, report: Report) -> int:
        """In the transaction that moves the door's cursor, so none is lost or doubled."""
        received, store = door.events, self._store
        if door.removed or report.events_after > received:
            return received
        for number, at, kind, person, source, detail in report.events:
            if number > received:
                received = number
                store.audit.copy_in(Entry(at, kind, person, source, detail, door.name))
                if kind == "alarm":
                    store.alarms.hold(at, detail, person or "", door.name)
                elif kind == "granted" and person:
                    store.people.note_use(person)
        return received

    def _supply(self, door: SiteDoor) -> None:
        reached, head = doors.cursors(door), self._store.changes.revision()
        if door.removed:
            if self._is_due(door, "terms", "removed", again=False):
                self._send(door, terms_batch(self._store, door))
            return
        is_new_epoch = not reached.lineage
        if (reached.terms < head or is_new_epoch) and self._is_due(
            door, "terms", (door.epoch, reached.terms, head)
        ):
            self._send(door, terms_batch(self._store, door))
        if reached.templates < reached.terms and self._is_due(
            door, "templates", (door.epoch, reached.templates)
        ):
            self._send(door, template_batch(self._store, door))

    def _is_due(self, door: SiteDoor, stream: str, what: object, again: bool = True) -> bool:
        """Not while the same is still on its way."""
        last, at = self._sent.get((door.id, stream), (None, 0.0))
        if last == what and not (again and self._clock() - at >= RETRY_SECONDS):
            return False
        self._sent[door.id, stream] = what, self._clock()
        return True

    def _send(self, door: SiteDoor, message: Wire) -> None:
        packed = doors.line_to(self._store, door.id).pack(message, self._signer)
        self._publish(*packed, isinstance(message, TermsBatch))

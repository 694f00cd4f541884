"""A door's side: applies what the station sends, and reports its state and its events."""

import math
import time
from collections.abc import Callable
from typing import Any

from pulsegate.links.broker import CONNECTED, Message
from pulsegate.site import replica
from pulsegate.site.messages import (
    HEARTBEAT_SECONDS,
    RETRY_SECONDS,
    Invitation,
    Line,
    Receipt,
    Report,
    TemplateBatch,
    TermsBatch,
)
from pulsegate.store.database import Store

_FROM_STATION = (TermsBatch, TemplateBatch, Receipt)
_MOST_EVENTS = 500


def line_of(invitation: Invitation) -> Line:
    return Line(invitation.site, invitation.door, invitation.key)


class Member:
    def __init__(
        self,
        store: Store,
        invitation: Invitation,
        publish: Callable[[str, bytes], None],
        health: Callable[[], dict[str, Any]],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._store, self._publish, self._health, self._clock = store, publish, health, clock
        self._line, self._station = line_of(invitation), invitation.station_key
        with store.transaction():
            starts = store.site.read().starts + 1
            store.site.update(starts=starts)
        self._serial, self._reported_at = (starts, 0), -math.inf
        self._is_first = self._is_due = True
        self._awaits_receipt = False

    @staticmethod
    def topics(invitation: Invitation) -> list[str]:
        return [line_of(invitation).topic(kind) for kind in _FROM_STATION]

    def hear(self, message: Message) -> None:
        if message.topic == CONNECTED:
            self._is_first = self._is_due = True
        for kind in (kind for kind in _FROM_STATION if message.topic == self._line.topic(kind)):
            joined = replica.membership(self._store)
            if joined and joined.door == self._line.door:
                self._obey(self._line.unpack(kind, message.payload, self._station))

    def tick(self) -> None:
        delivered, last = self._store.site.read().delivered, self._store.audit.last_id()
        silence = self._clock() - self._reported_at
        has_news = last > delivered and (not self._awaits_receipt or silence >= RETRY_SECONDS)
        if not (self._is_due or has_news or silence >= HEARTBEAT_SECONDS):
            return
        events = self._store.audit.after(delivered, _MOST_EVENTS)
        self._serial = self._serial[0], self._serial[1] + 1
        report = Report(
            serial=self._serial,
            is_first=self._is_first,
            cursors=replica.cursors(self._store),
            health=self._health(),
            last_event=last,
            events_after=delivered,
            events=[(e.id, e.at, e.kind, e.person_id, e.source, e.detail) for e in events],
        )
        self._publish(*self._line.pack(report))
        self._reported_at, self._awaits_receipt = self._clock(), bool(events)
        self._is_first = self._is_due = False

    def _obey(self, order: object) -> None:
        match order:
            case TermsBatch(removed=True):
                replica.leave(self._store, replica.STATION)
            case TermsBatch():
                self._is_due |= replica.apply_terms(self._store, order)
            case TemplateBatch():
                self._is_due |= replica.apply_templates(self._store, order)
            case Receipt():
                # One that answers no report comes from a station that has just connected.
                self._is_due |= not self._awaits_receipt
                self._awaits_receipt = False
                if order.events != self._store.site.read().delivered:
                    self._store.site.update(delivered=order.events)

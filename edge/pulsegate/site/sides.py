"""A station and a door as the broker meets them: topics and sealed bytes in, and the same out."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from pulsegate.devices.broker import CONNECTED, Message
from pulsegate.door.shutting import ShutDoor
from pulsegate.events import Origin
from pulsegate.settings.links import SiteSettings
from pulsegate.site import field_enrolments, wire
from pulsegate.site.digesting import Scrubber
from pulsegate.site.door_home import StoredDoor
from pulsegate.site.lockdown_orders import obey_lockdown_in
from pulsegate.site.protocol.door import DoorProtocol
from pulsegate.site.protocol.messages import FROM_STATION, HEARTBEAT_SECONDS, Status, ToDoor, Update
from pulsegate.site.protocol.station import Station
from pulsegate.site.station_home import StoredStation
from pulsegate.store.database import Store
from pulsegate.store.digests import PersonDigest

Publish = Callable[[str, bytes, bool], None]  # The flag asks the broker to retain it.
_FROM_A_DOOR = (Status, field_enrolments.FieldEnrolment)
# Release 0.2.0 spoke on these topics. They are heard only so that it is noticed.
_OLD_DOOR_TOPIC, _OLD_STATION_TOPIC = "report", "termsbatch"
_CHORE_SECONDS = 1.0
_ENROLMENT_SECONDS = 10 * HEARTBEAT_SECONDS


class StationSide:
    def __init__(self, store: Store, settings: SiteSettings, publish: Publish) -> None:
        self._store, self._settings, self._publish = store, settings, publish
        self._signer, self._home = wire.station_key(store), StoredStation(store, settings)
        self._station = Station(self._home, self._send)
        self._scrubber, self._chores_at = Scrubber(store), -math.inf

    @staticmethod
    def topics(store: Store) -> list[str]:
        line = wire.line_to(store.sealer, "+")
        return [*map(line.topic, _FROM_A_DOOR), line.topic_named(_OLD_DOOR_TOPIC)]

    def serve(self, messages: Iterable[Message]) -> None:
        """An operator's change goes out ahead of any that still wait to be heard."""
        for message in messages:
            self.tick()
            self.hear(message)
        self.tick()

    def hear(self, message: Message) -> None:
        if message.topic == CONNECTED:
            self._station.connect()
            return
        line = wire.line_to(self._store.sealer, wire.door_of(message.topic))
        try:
            heard = line.unpack(_FROM_A_DOOR, message.topic, message.payload)
        except wire.OtherProtocolError:
            self._station.hear_another_protocol(line.door)
            return
        if isinstance(heard, Status):
            # A stolen door's absurd numbers must not keep the station from the other doors.
            with suppress(OverflowError):
                self._station.hear(line.door, heard)
        elif isinstance(heard, field_enrolments.FieldEnrolment):
            field_enrolments.receive(self._store, line.door, heard)

    def tick(self) -> None:
        self._station.tick()
        if (now := self._home.now()) - self._chores_at >= _CHORE_SECONDS:
            self._chores_at = now
            self._station.watch(60 * self._settings.silent_minutes)
            self._home.check_rules()
            self._scrubber.check_some()

    def _send(self, door_id: str, message: ToDoor) -> None:
        """An update is retained, so a door that returns gets it even if the station is off."""
        line = wire.line_to(self._store.sealer, door_id)
        self._publish(*line.pack(message, self._signer), isinstance(message, Update))


class DoorSide:
    def __init__(
        self,
        store: Store,
        invitation: wire.Invitation,
        publish: Publish,
        health: Callable[[], dict[str, Any]],
        unlock: Callable[[Origin], None] | None = None,
        shut_door: ShutDoor | None = None,
    ) -> None:
        self._store, self._invitation, self._publish = store, invitation, publish
        self._home = StoredDoor(store, health, unlock)
        self._door, self._scrubber = DoorProtocol(self._home, self._send), Scrubber(store)
        self._shut_door, self._chores_at = shut_door, -math.inf
        self._enrolments_sent_at: dict[PersonDigest, float] = {}
        self.fault = ""  # It stands while the station was last heard to speak another protocol.

    @staticmethod
    def topics(invitation: wire.Invitation) -> list[str]:
        line = invitation.line
        return [*map(line.topic, FROM_STATION), line.topic_named(_OLD_STATION_TOPIC)]

    def hear(self, message: Message) -> None:
        if message.topic == CONNECTED:
            self._door.connect()
            self._enrolments_sent_at = {}
            return
        line, signer = self._invitation.line, self._invitation.station_key
        try:
            heard = line.unpack(FROM_STATION, message.topic, message.payload, signer)
        except wire.OtherProtocolError:
            # A broker retains the last message of 0.2.0 long after a later station has spoken.
            is_old_topic = message.topic == line.topic_named(_OLD_STATION_TOPIC)
            if not (is_old_topic and self._home.state().versions):
                self.fault = f"the station {wire.OTHER_RELEASE}"
            return
        if heard:
            self.fault = ""
            obey_lockdown_in(self._store, self._shut_door, heard)
            self._door.hear(heard)

    def tick(self) -> None:
        self._door.tick()
        if (now := self._home.now()) - self._chores_at >= _CHORE_SECONDS:
            self._chores_at = now
            self._scrubber.check_some()
            self._send_enrolments(now)

    def _send_enrolments(self, now: float) -> None:
        """One who has changed goes again at once, so that no stale terms are merged."""
        digests, sent_before = self._store.site.digests, self._enrolments_sent_at
        self._enrolments_sent_at = {}
        for digest in map(digests.of, digests.unmerged()):
            sent_at = sent_before.get(digest, -math.inf)
            if now - sent_at >= _ENROLMENT_SECONDS:
                sent_at = now
                if enrolment := field_enrolments.enrolment_of(self._store, digest.person):
                    self._send(enrolment)
            self._enrolments_sent_at[digest] = sent_at

    def _send(self, message: object) -> None:
        self._publish(*self._invitation.line.pack(message), False)

"""Commands from Home Assistant. One that is retained, stale or repeated never opens the door."""

import math
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, FiniteFloat

from pulsegate.devices.broker import Message
from pulsegate.door.handle import DoorHandle
from pulsegate.errors import InputError, StoreError
from pulsegate.events import EventKind, Origin
from pulsegate.store.database import Store
from pulsegate.validation import validated

_ORIGIN = Origin("Home Assistant")
_FRESH_SECONDS = 10
_LONGEST_REASON = 200  # characters
_QUIET_SECONDS = 10  # between refusals in the log, so that a flood cannot fill the disk


class RemoteEvent(EventKind):
    REFUSED = "command refused"


class _Command(BaseModel):
    action: Literal["LOCK", "UNLOCK"]
    at: FiniteFloat


class RemoteCommands:
    def __init__(self, store: Store, door: DoorHandle, may_open: bool) -> None:
        self._store, self._door, self._may_open = store, door, may_open
        self._connected_at, self._refused_at = math.inf, -math.inf

    def forget_the_past(self) -> None:
        """If the database cannot tell the time, the past ends at the next command that it can."""
        self._connected_at = math.inf
        with suppress(StoreError):
            self._connected_at = self._store.time.now().moment.wall

    def obey(self, message: Message) -> None:
        try:
            if not self._may_open:
                raise InputError("remote opening is off")
            if message.retained:
                raise InputError("it was retained")
            command = validated(_Command, message.payload)
            if command.action == "UNLOCK":
                self._take_if_fresh(command)
                self._door.unlock(_ORIGIN)
            else:
                self._door.relock(_ORIGIN)  # It needs no clock and no disk.
                with suppress(InputError, StoreError):
                    self._take_if_fresh(command)  # An earlier UNLOCK may still be on its way.
        except (InputError, StoreError) as refusal:
            with suppress(StoreError):  # The link must stay up for a LOCK that may follow.
                self._log_refusal(str(refusal))

    def _log_refusal(self, reason: str) -> None:
        if (now := self._store.time.now().moment.uptime) - self._refused_at >= _QUIET_SECONDS:
            self._refused_at = now
            self._store.log(RemoteEvent.REFUSED, None, _ORIGIN, reason[:_LONGEST_REASON])

    def _take_if_fresh(self, command: _Command) -> None:
        if self._connected_at == math.inf:
            self.forget_the_past()
        now = self._store.time.now()
        if not now.trusted:
            raise InputError("the door's clock is not set")
        if abs(command.at - now.moment.wall) > _FRESH_SECONDS or command.at < self._connected_at:
            raise InputError("it is stale, or the two clocks differ")
        with self._store.transaction():
            if command.at <= self._store.door.read().last_remote_command:
                raise InputError("it is repeated")
            self._store.door.update(last_remote_command=command.at)

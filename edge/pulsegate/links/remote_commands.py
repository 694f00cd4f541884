"""Commands from Home Assistant. One that is retained, stale or repeated never opens the door."""

import math
from typing import Literal

from pydantic import BaseModel, FiniteFloat

from pulsegate.controller.service import Controller
from pulsegate.errors import InputError
from pulsegate.links.broker import Message
from pulsegate.store.database import Store
from pulsegate.validation import validated

_SOURCE, _LAST = "Home Assistant", "last remote command"
_FRESH_SECONDS = 10
_QUIET_SECONDS = 10  # between refusals in the log, so that a flood cannot fill the disk


class _Command(BaseModel):
    action: Literal["LOCK", "UNLOCK"]
    at: FiniteFloat


class RemoteCommands:
    def __init__(self, controller: Controller, store: Store) -> None:
        self._controller, self._store = controller, store
        self._connected_at, self._refused_at = math.inf, -math.inf

    def forget_the_past(self) -> None:
        self._connected_at = self._store.time.now().moment.wall

    def obey(self, message: Message) -> None:
        try:
            if not self._controller.settings.home_assistant.remote_open:
                raise InputError("remote opening is off")
            if message.retained:
                raise InputError("it was retained")
            if self._fresh(message.payload).action == "UNLOCK":
                self._controller.unlock(_SOURCE)
            else:
                self._controller.lock.relock()
                self._store.log("locked", None, _SOURCE)
        except InputError as refusal:
            if (now := self._store.time.now().moment.uptime) - self._refused_at >= _QUIET_SECONDS:
                self._refused_at = now
                self._store.log("command refused", None, _SOURCE, str(refusal)[:200])

    def _fresh(self, payload: bytes) -> _Command:
        command, now = validated(_Command, payload), self._store.time.now()
        if not now.trusted:
            raise InputError("the door's clock is not set")
        if abs(command.at - now.moment.wall) > _FRESH_SECONDS or command.at < self._connected_at:
            raise InputError("it is stale, or the two clocks differ")
        with self._store.transaction():
            if command.at <= (self._store.db.fact(_LAST) or 0):
                raise InputError("it is repeated")
            self._store.db.set_fact(_LAST, command.at)
        return command

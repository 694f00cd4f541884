"""The one way to the lock: a request is decided and logged, and only then does the door open."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from pulsegate.access.admission import ReleaseEvent, admit
from pulsegate.access.case import Request, Way
from pulsegate.access.decision import Decision, Reason
from pulsegate.access.policy import FRESH_SECONDS
from pulsegate.controller.lock_loop import LockLoop
from pulsegate.errors import DeviceError, InputError, StoreError
from pulsegate.events import Origin
from pulsegate.settings import Settings
from pulsegate.store.database import Store


class AccessPanel(Protocol):
    @property
    def fault(self) -> str: ...

    def present(self, card: int) -> None: ...


class Doorway:
    def __init__(self, store: Store, settings: Settings, lock: LockLoop) -> None:
        self._store, self._settings, self._lock = store, settings, lock
        self.access_panel: AccessPanel | None = None  # which then drives the lock

    def ask(self, request: Request, asked_at: float) -> Decision:
        """`asked_at` is by the monotonic clock."""
        decision = admit(self._store, self._settings, request, asked_at)
        if not (decision.granted and request.opens):
            return decision
        try:
            # The disk may have stalled as the grant was written.
            if time.monotonic() - asked_at <= FRESH_SECONDS:
                self._open(decision)
                return decision
            failure = Decision(Reason.TOO_LATE)
        except DeviceError as fault:
            failure = Decision(Reason.FAULT, str(fault))
        with suppress(StoreError):
            person = self._store.people.by_id(request.match.person or "")
            kind, code = ReleaseEvent.NOT_OPENED, failure.cause.code
            self._store.log(kind, person, request.origin, failure.detail, reason_code=code)
        return replace(failure, live=decision.live)

    def unlock(self, origin: Origin) -> None:
        if self._settings.lock.kind == "none":
            raise InputError("this device has no lock")
        decision = self.ask(Request(Way.UNLOCK, origin, opens=True), time.monotonic())
        if not decision.granted:
            raise InputError(f"not unlocked: {decision.detail}")

    def relock(self, origin: Origin) -> None:
        self._lock.relock()
        self._store.log(ReleaseEvent.LOCKED, None, origin)

    def _open(self, decision: Decision) -> None:
        if not self._settings.osdp.port:
            self._lock.release()
        elif self.access_panel and decision.person and decision.person.card is not None:
            self.access_panel.present(decision.person.card)
        else:
            raise DeviceError("only `pulsegate run` reaches the access panel")

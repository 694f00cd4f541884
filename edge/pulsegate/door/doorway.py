"""The one way to the lock: a request is decided and logged, and only then does the door open."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from pulsegate.access.case import Case, Request, Way
from pulsegate.access.decision import Decision, Reason
from pulsegate.access.policy import FRESH_SECONDS, LONGEST_HOLD_SECONDS, Ruling
from pulsegate.door import shutting
from pulsegate.door.admission import (
    DecisionListener,
    ReleaseEvent,
    admit,
    decide_and_log,
    note_passage,
)
from pulsegate.door.lock_loop import LockLoop
from pulsegate.errors import DeviceError, InputError, PulsegateError, StoreError
from pulsegate.events import Origin
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.unstored_orders import ShutKind, ShutOrder

_LONGEST_LEASE_SECONDS = 3.0


class AccessPanel(Protocol):
    @property
    def fault(self) -> str: ...

    def present(self, card: int) -> None: ...


class _NotOpenedError(Exception):
    """Rolls back the passage of a grant that may no longer open the door."""

    def __init__(self, reason: Reason, addition: str = "") -> None:
        self.failure = Decision(reason, addition)


class Doorway:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        lock: LockLoop,
        listeners: Sequence[DecisionListener],
    ) -> None:
        self._store, self._settings, self._lock = store, settings, lock
        self._admit = partial(admit, store, settings, listeners=listeners)
        self._listeners = listeners
        self._asking = threading.Lock()  # No second try comes between a grant and its passage.
        self.access_panel: AccessPanel | None = None  # which then drives the lock
        self._unstored_orders: deque[Callable[[], None]] = deque()
        self._storing = threading.Lock()
        self._shut_at = -math.inf  # by the monotonic clock

    def ask(self, request: Request, asked_at: float) -> Decision:
        """Decides and logs a request, and opens for a grant.

        `asked_at` is by the monotonic clock.
        """
        self.store_orders()
        with self._asking:
            deciding_at = time.monotonic()
            with self._store.transaction():
                age_seconds = time.monotonic() - asked_at
                case, ruling = decide_and_log(self._store, self._settings, request, age_seconds)
                decision = ruling.decision
                if not ruling.effects.opens:
                    note_passage(self._store, case, ruling.effects, self._listeners)
                    return decision
            try:
                self._let_through(case, ruling, asked_at, deciding_at)
                return decision
            except _NotOpenedError as error:
                failure = error.failure
            except PulsegateError as fault:
                failure = Decision(Reason.FAULT, str(fault))
        with suppress(StoreError):
            person = self._store.people.by_id(decision.person.id if decision.person else "")
            kind, code = ReleaseEvent.NOT_OPENED, failure.cause.code
            self._store.log(kind, person, request.origin, failure.detail, reason_code=code)
        return replace(failure, live=decision.live)

    def unlock(self, origin: Origin, hold_seconds: float = 0) -> None:
        """Unlocks the door at an operator's order, or raises InputError with the reason.

        With `hold_seconds`, the thread that keeps the open hours takes over.
        """
        if not 0 <= hold_seconds <= LONGEST_HOLD_SECONDS:
            raise InputError("a door can be unlocked for a day at most")
        if self._settings.lock.kind == "none":
            raise InputError("this device has no lock")
        request = Request(Way.UNLOCK, origin, opens=True, hold_seconds=hold_seconds)
        decision = self.ask(request, time.monotonic())
        if not decision.granted:
            raise InputError(f"not unlocked: {decision.detail}")

    def relock(self, origin: Origin) -> bool:
        """Locks, and ends any open hours. Returns whether that is stored yet."""
        return shutting.shut(self._store, self.shut, ShutOrder(ShutKind.LOCK), origin)

    def shut(self, store_order: Callable[[], None]) -> bool:
        """Locks at once, and lets nobody in until `store_order` has put the order on the disk.

        Returns whether it has. If not, the journal keeps trying.
        """
        self._unstored_orders.append(store_order)
        self._shut_at = time.monotonic()
        self._lock.relock()
        with suppress(StoreError):
            self.store_orders()
        return store_order not in self._unstored_orders

    def store_orders(self) -> None:
        """Stores the waiting orders to shut.

        Raises StoreError for as long as one cannot be stored.
        """
        with self._storing:
            while self._unstored_orders:
                self._unstored_orders[0]()
                self._shut_at = time.monotonic()
                self._unstored_orders.popleft()
            shutting.store_orders(self._store)  # These were left by a command or a power cut.

    def may_stand_open(self, request: Request) -> bool:
        """Decides and logs whether the door may stand unlocked. If it may, `hold` can follow."""
        return self._admit(request).granted

    def hold(self, decided_at: float) -> None:
        """Keeps the door unlocked for a few seconds, unless it was shut since `decided_at`.

        It must be called again and again, so that the door locks if its caller stalls.
        """
        if not self._is_shut_since(decided_at):
            self._lock.hold(_LONGEST_LEASE_SECONDS)
            if self._is_shut_since(decided_at):
                self._lock.relock()

    def end_hold(self) -> None:
        self._lock.hold(0)

    def let_out(self) -> None:
        """Releases the lock for someone who is leaving, and asks nobody. `note_exit` follows."""
        if self._settings.lock.kind != "none":
            self._lock.release()

    def note_exit(self, card: int, origin: Origin) -> Decision:
        opens = self._settings.lock.kind != "none"
        return self._admit(Request(Way.EXIT_READER, origin, opens, card=card))

    def _let_through(self, case: Case, ruling: Ruling, asked_at: float, decided_at: float) -> None:
        """Opens for a logged grant, or raises. Its passage is stored only if the door opens."""
        with ExitStack() as on_error:
            with self._store.transaction():
                note_passage(self._store, case, ruling.effects, self._listeners)
                if self._lock.lockdown_is_pending:
                    raise _NotOpenedError(Reason.LOCKDOWN)
                if time.monotonic() - asked_at > FRESH_SECONDS:  # The disk stalled on the grant.
                    raise _NotOpenedError(Reason.TOO_LATE)
                on_error.callback(self._lock.relock)
                self._open(case.request, ruling.decision)
                if self._is_shut_since(decided_at):
                    raise _NotOpenedError(Reason.FAULT, "the door was ordered to lock meanwhile")
            on_error.pop_all()

    def _is_shut_since(self, decided_at: float) -> bool:
        """Whether there is an order to shut that a decision of that moment could not see."""
        return bool(self._unstored_orders) or self._shut_at >= decided_at

    def _open(self, request: Request, decision: Decision) -> None:
        if request.hold_seconds:
            self._lock.hold(min(request.hold_seconds, _LONGEST_LEASE_SECONDS))
        elif not self._settings.osdp.port:
            self._lock.release()
        elif self.access_panel and decision.person and decision.person.card is not None:
            self.access_panel.present(decision.person.card)
        else:
            raise DeviceError("only `pulsegate run` reaches the access panel")

"""The sensors' loop: wait for a touch, decide, log, and only then release the lock."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from pulsegate.controller.capture import Capture
from pulsegate.controller.guide import POLL_SECONDS, Guide
from pulsegate.controller.health import Health
from pulsegate.controller.housekeeping import DATABASE
from pulsegate.controller.lock_loop import LockLoop
from pulsegate.controller.observer import Observer
from pulsegate.controller.panel import Panel, how_to_start
from pulsegate.devices.sensors import Sensors
from pulsegate.errors import BusyError, DeviceError, InputError, PulsegateError, StoreError
from pulsegate.home import Home
from pulsegate.operations.admission import admit
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.recogniser import Recogniser
from pulsegate.operations.switches import LOCKDOWN
from pulsegate.sources import SENSORS
from pulsegate.store.records import Person

_log = logging.getLogger(__name__)
_CHORE_SECONDS = 0.5
_BUSY_SECONDS = 15.0  # for an attempt that is under way to end
_FRESH_SECONDS = 10.0  # after which the person may have left before their grant was logged
_MOST_RETRIES = 2  # for a hand that stays, after a fault that has passed


class AccessPanel(Protocol):
    @property
    def fault(self) -> str: ...

    def present(self, card: int) -> None: ...


class Controller:
    def __init__(
        self,
        home: Home,
        recogniser: Recogniser,
        sensors: Sensors,
        lock: LockLoop,
        pace: float | None,
    ) -> None:
        """On a bench, `pace` is the real seconds in one of the devices'."""
        self.home, self.settings, self.recogniser = home, home.settings, recogniser
        self.sensors, self.lock, self.pace = sensors, lock, pace or 1
        self.simulated = pace is not None
        self.health, self.panel = Health(), Panel(lock)
        self.stopping = threading.Event()
        self.listeners: list[Callable[[Decision], None]] = []
        self.borrower: Guide | None = None
        self.access_panel: AccessPanel | None = None  # which then drives the lock
        self._store, self._retries = recogniser.store, 0
        self._observer = Observer(recogniser, self.health, self.simulated)
        self._sensors_turn, self._borrowing = threading.Lock(), threading.Lock()

    def serve(self) -> None:
        """Until `stopping` is set. A fault is logged once, and the loop keeps trying."""
        chores_due = 0.0
        while not self.stopping.wait(POLL_SECONDS):
            with self._sensors_turn:
                if self.sensors.newly_touched():
                    self._attempt(
                        None, Guide(self.panel.prompt, cancelled=self.stopping), opens=True
                    )
                if time.monotonic() >= chores_due:
                    self.do_chores()
                    chores_due = time.monotonic() + _CHORE_SECONDS

    def do_chores(self) -> None:
        self.sensors.test_cameras()
        for part, fault in self.sensors.faults.items():
            self.health.report(self._store, part, fault)
        try:
            roster = self.recogniser.roster()
            for trait in self.settings.traits:
                roster.index(trait)
            self.health.report(self._store, "roster", "")
        except PulsegateError as fault:
            self.health.report(self._store, "roster", str(fault))
        if self.access_panel:
            self.health.report(self._store, "access panel", self.access_panel.fault)
        blocking = {*self.sensors.faults, "access panel", "roster", "lock", "log", DATABASE}
        self.lock.out_of_order = not blocking.isdisjoint(self.health.faults)

    def attempt(self, claim: Person | None, guide: Guide, opens: bool = True) -> Decision | None:
        """The next touch, as that person or as anyone. None if nobody came."""
        with self.borrowed(guide):
            guide.prompt(how_to_start(self.settings))
            if guide.wait_for(self.sensors.newly_touched):
                return self._attempt(claim, guide, opens)
            if fault := next(filter(None, self.sensors.faults.values()), ""):
                raise DeviceError(fault)
            return None

    def unlock(self, source: str) -> None:
        if self.settings.lock.kind == "none":
            raise InputError("this device has no lock")
        with self._store.transaction():
            if self._store.db.fact(LOCKDOWN):
                raise InputError("the door is in lockdown; end that first")
            self._store.log("unlocked", None, source)
        self.lock.release()

    @contextmanager
    def borrowed(self, guide: Guide) -> Iterator[None]:
        """Keeps the sensors from the door, and from any other borrower."""
        if not self._borrowing.acquire(blocking=False):
            raise BusyError("the sensors are busy")
        try:
            if not self._sensors_turn.acquire(timeout=_BUSY_SECONDS):
                raise BusyError("the sensors are busy")
            self.borrower, guide.prompt = guide, partial(self.panel.prompt, echo=guide.prompt)
            try:
                yield
            finally:
                self.sensors.settle(self.sensors.ecg_position)
                self.panel.drop_prompt()
                self.borrower = None
                self._sensors_turn.release()
        finally:
            self._borrowing.release()

    def _attempt(self, claim: Person | None, guide: Guide, opens: bool) -> Decision:
        self.panel.begin()
        in_trial = self._observer.is_watching()
        with Capture(self.recogniser, self.sensors, guide, self.pace, in_trial) as capture:
            decision = self._decide(claim, capture, opens)
            _log.info("%s", decision.reason)
            decided_at = self.sensors.ecg_position
            self.panel.end(decision, opens)
            for listener in self.listeners:
                listener(decision)
            self._observer.after_the_door(claim, capture, decision)
        self.sensors.settle(decided_at)
        self._retries = self._retries + 1 if decision.outcome is Outcome.FAULT else 0
        if self._retries and self.sensors.recheck() and self._retries <= _MOST_RETRIES:
            self.sensors.forget_touch()
        return decision

    def _decide(self, claim: Person | None, capture: Capture, opens: bool) -> Decision:
        try:
            if damage := self.health.faults.get(DATABASE):
                raise StoreError(damage)
            decision = self._observer.in_place_of_the_door(claim, capture) or admit(
                self.recogniser, claim, SENSORS, capture.decide
            )
            if decision.person and opens:
                if time.monotonic() - capture.decided_at > _FRESH_SECONDS * max(self.pace, 1):
                    raise StoreError("the grant could not be logged in time; check the disk")
                self._let_in(decision.person)
            self.health.report(self._store, "door", "")
            return decision
        except Exception as error:
            cause = str(error)
            if not isinstance(error, PulsegateError):
                _log.exception("unexpected error in an attempt")
                cause = f"unexpected {type(error).__name__}"
            self.health.report(self._store, "door", cause)
            return Decision(Outcome.FAULT, cause)

    def _let_in(self, person: Person) -> None:
        if not self.settings.osdp.port:
            self.lock.release()
        elif (
            self.access_panel
            and (card := self._store.directory.entry(person.id).terms.card) is not None
        ):
            self.access_panel.present(card)
        else:
            raise DeviceError("only `pulsegate run` reaches the access panel")

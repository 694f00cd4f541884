"""The door loop: wait for a touch, decide, log, and only then release the lock."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from pulsegate.access.door import Door
from pulsegate.controller.capture import Capture
from pulsegate.controller.guided_enrolment import (
    PATIENCE_SECONDS,
    GuidedEnrolment,
    Prompt,
    wait_for,
)
from pulsegate.controller.lock_timer import LockTimer
from pulsegate.controller.sensors import POLL_SECONDS, Sensors
from pulsegate.devices.camera import PiCamera
from pulsegate.devices.ecg import EcgFrontEnd
from pulsegate.devices.lock import LockPin
from pulsegate.devices.reader import FingerprintReader
from pulsegate.errors import InputError, PulsegateError, StoreError
from pulsegate.home import Home
from pulsegate.models import Models
from pulsegate.operations.attempt import Attempt
from pulsegate.operations.decision import Decision, Outcome, record
from pulsegate.operations.enrolment import Enrolment
from pulsegate.operations.recogniser import Recogniser
from pulsegate.store.records import Person

_log = logging.getLogger(__name__)
_SOURCE = "sensors"
_RETRY_SECONDS = 0.5
_BUSY_SECONDS = 15.0


class Controller:
    def __init__(self, recogniser: Recogniser, sensors: Sensors, lock: LockTimer) -> None:
        self.recogniser, self.lock = recogniser, lock
        self.stopping = threading.Event()
        self.on_decision: Callable[[Decision], None] = lambda decision: None
        self._sensors = sensors
        self._sensors_turn = threading.Lock()
        self._fault = ""

    def serve(self) -> None:
        """Until `stopping` is set. A fault is logged once, and the loop keeps trying."""
        while not self.stopping.wait(_RETRY_SECONDS if self._fault else POLL_SECONDS):
            with self._sensors_turn:
                try:
                    self._prepare_roster()
                    touched = self._sensors.newly_touched()
                    self._report_health("")
                    if touched:
                        self._attempt(None)
                except PulsegateError as fault:
                    self._report_health(str(fault))

    def attempt(self, name: str | None, prompt: Prompt) -> dict[str, object]:
        """The next touch, as the named person or as anyone."""
        claim = None if name is None else self.recogniser.store.person(name)
        with self._borrowed_sensors() as sensors:
            prompt("Rest a finger on the reader, hold the electrodes and look at the target")
            if not wait_for(sensors.newly_touched, PATIENCE_SECONDS):
                decision = Decision(Outcome.TRY_AGAIN, "nobody touched the sensors")
                record(self.recogniser.store, decision, claim, _SOURCE)
            else:
                prompt("Hold still")
                decision = self._attempt(claim)
        return decision.report(self.recogniser.settings.mode, _SOURCE)

    def enrol(self, name: str, prompt: Prompt, pace: float = 1.0) -> dict[str, object]:
        with self._borrowed_sensors() as sensors:
            enrolment = Enrolment(self.recogniser, name, _SOURCE)
            GuidedEnrolment(sensors, enrolment, prompt, pace).run()
            sensors.settle(sensors.ecg.received)
            return enrolment.commit()

    @contextmanager
    def _borrowed_sensors(self) -> Iterator[Sensors]:
        if not self._sensors_turn.acquire(timeout=_BUSY_SECONDS):
            raise InputError("the sensors are busy")
        try:
            yield self._sensors
        finally:
            self._sensors_turn.release()

    def _prepare_roster(self) -> None:
        roster = self.recogniser.roster()
        for trait in self.recogniser.traits:
            roster.index(trait)

    def _attempt(self, claim: Person | None) -> Decision:
        recogniser = self.recogniser
        with Capture(recogniser, self._sensors) as capture:
            try:
                attempt = Attempt(recogniser, recogniser.roster(), claim)
                decision = capture.decide(attempt, self.stopping.is_set)
            except PulsegateError as fault:
                decision = Decision(Outcome.FAULT, str(fault))
            except Exception as error:
                _log.exception("unexpected error in an attempt")
                decision = Decision(Outcome.FAULT, f"unexpected {type(error).__name__}")
            decision = record(recogniser.store, decision, claim, _SOURCE)
            if decision.granted:
                self.lock.release()
            _log.info("%s", decision.reason)
            decided_at = self._sensors.ecg.received
            self.on_decision(decision)
        self._sensors.settle(decided_at)
        return decision

    def _report_health(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            _log.warning("%s", fault or "working again")
            try:
                self.recogniser.store.log("fault" if fault else "recovered", None, _SOURCE, fault)
            except StoreError as error:
                _log.error("%s", error)


@contextmanager
def open_controller(home: Home, gpio: Any, picamera2: Callable[[], Any]) -> Iterator[Controller]:
    """Locks first, and raises unless every model and device works. Leaving it locks."""
    settings = home.settings
    with ExitStack() as stack:
        pin = LockPin(settings.lock.pin, gpio)
        lock = stack.enter_context(closing(LockTimer(pin, Door(settings.lock.open_seconds))))
        store = stack.enter_context(closing(home.open_store()))
        models = Models()
        models.load_all()
        sensors = Sensors(
            FingerprintReader(settings.reader),
            EcgFrontEnd(settings.ecg),
            PiCamera(settings.camera, picamera2),
        )
        stack.enter_context(closing(sensors)).check()
        controller = Controller(Recogniser(models, settings, store), sensors, lock)
        stack.callback(controller.stopping.set)
        stack.callback(lock.close)  # before the sensors, which can be slow to close
        yield controller

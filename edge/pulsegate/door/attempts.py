"""An attempt at the sensors, from the touch to what follows once the door has acted."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.case import Request
from pulsegate.access.decision import Decision, Outcome, Reason
from pulsegate.devices.sensors import Sensors
from pulsegate.door.admission import door_state, locked_out
from pulsegate.door.capture import Capture
from pulsegate.door.card_desk import ShownCard
from pulsegate.door.doorway import Doorway
from pulsegate.door.extensions import EndedAttempt, Extensions
from pulsegate.door.health import ATTEMPT, DATABASE, FOLLOW_UP, Health, cause_of
from pulsegate.door.jobs import POLL_SECONDS, Guide
from pulsegate.door.panel import Panel, how_to_start
from pulsegate.door.pin_offer import SLOW_SECONDS, STANDING_SECONDS
from pulsegate.door.requests import recognise
from pulsegate.errors import CancelledError, DeviceError, StoreError
from pulsegate.events import KIOSK
from pulsegate.people.application import Application
from pulsegate.people.enrolment import Enrolment
from pulsegate.people.learning import learn
from pulsegate.people.pins import is_pin_of
from pulsegate.recognition.attempt import Attempt
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.match import Claim, Match
from pulsegate.settings import Settings
from pulsegate.store.database import Store

_log = logging.getLogger(__name__)
_MOST_RETRIES = 2  # A hand that stays gets this many more attempts after a passing fault.


@dataclass(frozen=True)
class _FailedAttempt:
    attempt: Attempt
    request: Request


@dataclass
class Attempts:
    """Runs the attempts at the sensors. Only the thread that owns the sensors may call it."""

    store: Store
    settings: Settings
    galleries: Callable[[], Gallery]
    sensors: Sensors
    doorway: Doorway
    panel: Panel
    health: Health
    pace: float  # the real seconds in one of the sensors'
    extensions: Extensions
    take_card: Callable[[], ShownCard | None] = lambda: None
    listeners: list[Callable[[Decision], None]] = field(default_factory=list)
    in_progress: bool = False
    _faults_in_a_row: int = 0
    _awaiting_pin: _FailedAttempt | None = None

    @property
    def are_free(self) -> bool:
        """Whether a touch would start an attempt now. Any thread may ask this."""
        return not self.in_progress and self.sensors.are_at_rest

    def enrolment(self, application: Application) -> Enrolment:
        listeners = self.extensions.enrolments
        return Enrolment(self.store, self.settings, self.galleries, application, listeners)

    def on_next_touch(self, request: Request, guide: Guide, pin: str = "") -> Decision | None:
        """Prompts, waits for a touch and runs one attempt. Returns None if nobody came."""
        guide.prompt(how_to_start(self.settings, self._waived(request.claim)))
        if guide.wait_for(self.sensors.newly_touched):
            decision = self.run(request, guide, pin)
            # Whoever asked takes the answer as final, so it waits for a PIN that can be typed.
            # A visitor who typed their own ID has nobody waiting, and the offer simply stands.
            return decision if request.origin == KIOSK else self._after_any_pin(decision, guide)
        if fault := next(filter(None, self.sensors.faults.values()), ""):
            raise DeviceError(fault)
        return None

    def run(self, request: Request, guide: Guide, pin: str = "") -> Decision:
        """Runs one attempt on sensors that have just been touched. `pin` came with no claim."""
        opens = request.opens and self.settings.has_lock
        request = replace(request, opens=opens, may_offer_pin=True)
        self.end_pin_offer()
        self.in_progress = True
        try:
            if card := self.take_card():
                request = replace(request, claim=request.claim or card.claim, card=card.number)
            decision = self._decide_or_deny(request, partial(self._decide, request, guide, pin))
            self._rest(decision)
            return decision
        finally:
            self.in_progress = False

    def serve_pin_offer(self) -> Decision | None:
        """Decides the failed attempt again if its PIN has come, or ends an offer that is up."""
        failed = self._awaiting_pin
        if not failed:
            return None
        if not self._take_pin(failed.attempt):
            if self.panel.pin_offer.is_over:
                self.end_pin_offer()
            return None
        decision = self._decide_or_deny(failed.request, partial(self._decide_with_pin, failed))
        if decision.outcome is Outcome.FAULT:  # The PIN settled nothing, so the alarm is still due.
            self.end_pin_offer()
        self._awaiting_pin = None
        return decision

    def end_pin_offer(self) -> None:
        """Closes the offer of a PIN, and raises any alarm that was held back for one."""
        failed, self._awaiting_pin = self._awaiting_pin, None
        self.panel.pin_offer.close()
        if not failed:
            return
        try:
            if person := self.store.people.by_id(failed.request.lacks_only_the_heart or ""):
                self.store.alarms.sound(AlarmKind.HEART_NOT_THEIRS, person, failed.request.origin)
        except StoreError as fault:
            self.health.report(FOLLOW_UP, f"an attempt was not followed up: {fault}")

    def _decide_or_deny(self, request: Request, decide: Callable[[], Decision]) -> Decision:
        self.panel.begin()
        try:
            if damage := self.health.faults.get(DATABASE):
                raise StoreError(damage)
            decision = decide()
            self.health.report(ATTEMPT, "")
        except Exception as error:
            decision = Decision(Reason.FAULT, cause_of(error))
            self._announce(request, decision)  # This comes first, as the report waits for the disk.
            self.health.report_error(ATTEMPT, error)
        return decision

    def _decide(self, request: Request, guide: Guide, pin: str) -> Decision:
        door = door_state(self.store, self.settings)
        for listener in self.extensions.attempts:
            listener.began()
        barred = () if door.in_staged_trial else locked_out(self.store)
        attempt = Attempt(self.galleries(), request.claim, barred, door.rules.assurance)
        if attempt.takes_a_pin:
            self.panel.pin_offer.open()
            self.panel.pin_offer.type(pin)
        waived, take_pin = self._waived(request.claim), partial(self._offer_pin_if_slow, attempt)
        with Capture(attempt, self.sensors, guide, self.pace, waived, take_pin) as capture:

            def find_match() -> Match:
                if door.wait_seconds > 0 and not door.in_staged_trial:
                    raise CancelledError("the door is waiting")
                match = capture.match()
                if door.in_staged_trial:
                    capture.listen_on()
                return match

            request = recognise(request, attempt, find_match)
            decision = self.doorway.ask(request, capture.matched_at)
            seconds_to_decide = capture.seconds_so_far
            if decision.offers_pin:
                self._awaiting_pin = _FailedAttempt(attempt, request)
            self._announce(request, decision)
            with self._following_up():
                self._follow_up(request, decision, attempt, capture, seconds_to_decide)
        return decision

    def _decide_with_pin(self, failed: _FailedAttempt) -> Decision:
        request = recognise(failed.request, failed.attempt, failed.attempt.conclude)
        decision = self.doorway.ask(request, time.monotonic())
        self._announce(request, decision)
        with self._following_up():
            self._learn(failed.attempt, decision)
        return decision

    def _after_any_pin(self, decision: Decision, guide: Guide) -> Decision:
        try:
            while self._awaiting_pin and self.panel.pin_offer.has_a_screen:
                decision = self.serve_pin_offer() or decision
                guide.pause(POLL_SECONDS)
        finally:
            self.end_pin_offer()
        return decision

    def _offer_pin_if_slow(self, attempt: Attempt, seconds: float) -> bool:
        has_come = self._take_pin(attempt)
        if attempt.takes_a_pin and seconds >= SLOW_SECONDS and attempt.heartbeat.verdict.live:
            self.panel.pin_offer.show()
        return has_come

    def _take_pin(self, attempt: Attempt) -> bool:
        if pin := self.panel.pin_offer.take():
            attempt.offer_pin(partial(is_pin_of, self.store.people, pin=pin))
        return bool(pin)

    @contextmanager
    def _following_up(self) -> Iterator[None]:
        try:
            yield
            self.health.report(FOLLOW_UP, "")
        except Exception as error:  # The door has acted, and its decision stands.
            self.health.report(FOLLOW_UP, f"an attempt was not followed up: {cause_of(error)}")

    def _announce(self, request: Request, decision: Decision) -> None:
        _log.info("%s", decision.reason)
        self.sensors.note_decision()
        self.panel.end(decision, request.opens)
        if decision.offers_pin:
            self.panel.pin_offer.show(STANDING_SECONDS * self.pace)
        else:
            self.panel.pin_offer.close()
        for listener in self.listeners:
            listener(decision)

    def _follow_up(
        self,
        request: Request,
        decision: Decision,
        attempt: Attempt,
        capture: Capture,
        seconds: float,
    ) -> None:
        """Finishes the capture, raises any duress alarm, tells the listeners and learns.

        The rest of the print is read whatever the decision, as it may be a call for help.
        """
        listeners = self.extensions.attempts
        was_matched = not (request.fault or request.cancelled)
        with suppress(DeviceError, CancelledError):  # The next poll reports a sensor's fault.
            if was_matched and any(each.wants_whole_samples() for each in listeners):
                capture.listen_on(until_let_go=True)
            elif attempt.gallery.has_duress_fingers and not was_matched:
                capture.wait_for_finger()
        with suppress(DeviceError):
            capture.finish()
        for person_id in attempt.under_duress(request.suspects) - request.under_duress:
            if person := self.store.people.by_id(person_id):
                self.store.alarms.sound(AlarmKind.DURESS, person, request.origin)
        for listener in listeners:
            listener.ended(
                EndedAttempt(attempt, request, capture.samples, capture.seconds, seconds)
            )
        self._learn(attempt, decision)

    def _learn(self, attempt: Attempt, decision: Decision) -> None:
        if decision.person:
            learn(self.store, attempt, decision.person.id)
            self.galleries()  # It is renewed now, and not while the next visitor waits.

    def _rest(self, decision: Decision) -> None:
        self.sensors.settle()
        if decision.outcome is not Outcome.FAULT:
            self._faults_in_a_row = 0
            return
        self._faults_in_a_row += 1
        if self.sensors.recheck() and self._faults_in_a_row <= _MOST_RETRIES:
            self.sensors.forget_touch()

    def _waived(self, claim: Claim | None) -> list[str | None]:
        if claim and self.store.people.by_id(claim.person):
            return [self.store.people.listing(claim.person).waived]
        return []

"""A field trial's part in an attempt."""

from pulsegate.controller.capture import Capture
from pulsegate.controller.health import Health
from pulsegate.errors import CancelledError, DeviceError, PulsegateError, StoreError
from pulsegate.operations.attempt import Attempt
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.recogniser import Recogniser
from pulsegate.operations.trial_records import Observation, record
from pulsegate.operations.trials import running
from pulsegate.sources import SENSORS
from pulsegate.store.records import Person
from pulsegate.store.trials import TrialRow


class Observer:
    def __init__(self, recogniser: Recogniser, health: Health, simulated: bool) -> None:
        self._recogniser, self._store = recogniser, recogniser.store
        self._health, self._simulated = health, simulated
        self._trial: TrialRow | None = None

    def is_watching(self) -> bool:
        try:
            return self._store.trials.unstopped() is not None
        except StoreError:  # the attempt will run into it too, and say so
            return False

    def in_place_of_the_door(self, claim: Person | None, capture: Capture) -> Decision | None:
        """In a staged trial the matcher's decision is recorded, and nobody is granted."""
        self._trial = running(self._store, self._recogniser.settings)
        if not self._trial or self._trial.kind != "staged":
            return None
        try:
            decision = capture.decide(Attempt(self._recogniser, self._recogniser.roster(), claim))
            capture.finish()
        except CancelledError:
            return Decision(Outcome.TRY_AGAIN, "cancelled")
        except DeviceError as fault:
            decision = Decision(Outcome.FAULT, str(fault))
        self._record(self._trial, claim, capture, decision)
        self._store.log("staged attempt", None, SENSORS, decision.outcome)
        return Decision(
            Outcome.DENIED, f"this was a test, and came out as {decision.outcome}", decision.live
        )

    def after_the_door(self, claim: Person | None, capture: Capture, decision: Decision) -> None:
        """An observing trial listens on once the door has acted, and records the matcher's own
        decision, whatever schedules and waits made of it."""
        if not self._trial or self._trial.kind != "observing" or not capture.attempt:
            return
        try:
            if capture.decision:
                capture.finish(until_let_go=True)
            if capture.decision or decision.outcome is Outcome.FAULT:
                self._record(self._trial, claim, capture, capture.decision or decision)
            self._health.report(self._store, "trial", "")
        except PulsegateError as fault:
            self._health.report(self._store, "trial", f"an attempt was not recorded: {fault}")

    def _record(
        self, trial: TrialRow, claim: Person | None, capture: Capture, decision: Decision
    ) -> None:
        assert capture.attempt
        seen = Observation(
            capture.attempt, claim, decision, capture.seconds, capture.samples, self._simulated
        )
        record(self._store, trial, seen)

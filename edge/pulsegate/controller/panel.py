"""What the person at the door is told, by lights, beeps and the kiosk's screen."""

import math
from collections.abc import Container

from pulsegate import prompts
from pulsegate.access.cues import Cue
from pulsegate.access.decision import Decision, Outcome
from pulsegate.controller.lock_loop import LockLoop
from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.catalogue import HEART, TRAITS
from pulsegate.recognition.traits.trait import Sensor
from pulsegate.settings import Settings

RESULT_SECONDS = 4.0
_CUE_SECONDS = 2.0
_CUES = {
    Outcome.GRANTED: Cue.ENTER,
    Outcome.TRY_AGAIN: Cue.TRY_AGAIN,
    Outcome.NO_MATCH: Cue.NO,
    Outcome.DENIED: Cue.NO,
    Outcome.WAIT: Cue.WAIT,
    Outcome.FAULT: Cue.OUT_OF_ORDER,
}


def steps_to_start(settings: Settings, waived: Container[str | None] = ()) -> list[Prompt]:
    """The infrared camera comes after the others, so it is asked for only during the attempt."""
    wanted = {*settings.traits, HEART} if settings.liveness_gate else set(settings.traits)
    return [
        trait.prompt
        for trait in TRAITS.values()
        if trait.name in wanted
        and trait.name not in waived
        and trait.sensor is not Sensor.INFRARED_CAMERA
    ]


def how_to_start(settings: Settings, waived: Container[str | None] = ()) -> Prompt:
    *first, last = (step.text.lower() for step in steps_to_start(settings, waived))
    text = f"{', '.join(first)} and {last}" if first else last
    return Prompt(prompts.START, text.capitalize())


class Panel:
    def __init__(self, lock: LockLoop) -> None:
        self._lock = lock
        self._shown: tuple[Prompt | Decision | None, float] = (None, 0)
        self.opens = True  # whether the latest attempt was one to get in

    def begin(self) -> None:
        self._lock.cue(Cue.HOLD_STILL, math.inf)

    def prompt(self, prompt: Prompt) -> None:
        self._shown = prompt, math.inf

    def drop_prompt(self) -> None:
        if isinstance(self._shown[0], Prompt):
            self._shown = None, 0

    def end(self, decision: Decision, opens: bool) -> None:
        self.opens = opens
        self._shown = decision, self._lock.clock() + RESULT_SECONDS
        self._lock.cue(_CUES[decision.outcome], _CUE_SECONDS)

    def shown(self) -> Prompt | Decision | None:
        """A prompt during an attempt, its decision for a moment, and then nothing."""
        what, until = self._shown
        return what if self._lock.clock() < until else None

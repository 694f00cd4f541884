"""What the person at the door is told, by lights, beeps and the kiosk's screen."""

import math
from collections.abc import Callable

from pulsegate.access.cues import Cue
from pulsegate.controller.lock_loop import LockLoop
from pulsegate.operations.decision import Decision, Outcome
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


def steps_to_start(settings: Settings) -> list[str]:
    steps = ["Rest a finger on the reader", *["hold the electrodes"] * settings.liveness_gate]
    looks = {"sclera": "look at the target", "face": "look at the camera"}
    return steps + [step for trait, step in looks.items() if trait in settings.traits]


def how_to_start(settings: Settings) -> str:
    *first, last = steps_to_start(settings)
    return f"{', '.join(first)} and {last}" if first else last


class Panel:
    def __init__(self, lock: LockLoop) -> None:
        self._lock = lock
        self._shown: tuple[str | Decision | None, float] = (None, 0)
        self.opens = True  # whether the latest attempt was one to get in

    def begin(self) -> None:
        self._lock.cue(Cue.HOLD_STILL, math.inf)

    def prompt(self, text: str, echo: Callable[[str], None] = lambda text: None) -> None:
        self._shown = text, math.inf
        echo(text)

    def drop_prompt(self) -> None:
        if isinstance(self._shown[0], str):
            self._shown = None, 0

    def end(self, decision: Decision, opens: bool) -> None:
        self.opens = opens
        self._shown = decision, self._lock.clock() + RESULT_SECONDS
        self._lock.cue(_CUES[decision.outcome], _CUE_SECONDS)

    def shown(self) -> str | Decision | None:
        """A prompt during an attempt, its decision for a moment, and then nothing."""
        what, until = self._shown
        return what if self._lock.clock() < until else None

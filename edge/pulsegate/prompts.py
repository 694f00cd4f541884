"""What a person at the door is asked to do."""

from typing import NamedTuple


class Prompt(NamedTuple):
    code: str  # stays the same in every release and language
    text: str


def as_hint(text: str) -> Prompt:
    return Prompt("_".join(text.replace(",", "").split()), text)


WAITING = Prompt("waiting", "Waiting for the sensors")
HOLD_STILL = Prompt("hold_still", "Hold still")
LET_GO = Prompt("let_go", "Let go of everything")
PRESS_FINGER = Prompt("press_finger", "Press the finger on the reader")
PRESS_DURESS_FINGER = Prompt("press_duress_finger", "Press the duress finger on the reader")
PRESS_OTHER_HAND = Prompt(
    "press_other_hand", "Press a finger of the other hand, or wait to skip it"
)
LIFT_FINGER = Prompt("lift_finger", "Lift the finger")
RECORD_HEART = Prompt("record_heart", "Hold both electrodes for 20 seconds")
# These two are followed by the steps that the door's traits ask for.
START, CHECK = "start", "check"

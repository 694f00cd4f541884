"""Plays a few generated visitors to the real controller, on the simulated bench."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.enrolment import Enrolment
from pulsegate.operations.recogniser import Recogniser
from pulsegate.sim.fingers import smudge
from pulsegate.sim.hearts import flat_line
from pulsegate.sim.people import GeneratedPerson
from pulsegate.sim.stage import open_stage

__all__ = ["Played", "enrol_generated", "open_stage", "play_demo"]


@dataclass(frozen=True)
class Played:
    visitor: str
    decision: Decision
    lock_levels: list[int]
    as_expected: bool


def enrol_generated(recogniser: Recogniser, name: str, person: GeneratedPerson) -> None:
    enrolment, visits = Enrolment(recogniser, name, "generated"), [person.visit(), person.visit()]
    for _ in range(3):
        enrolment.add("fingerprint", person.finger.press(person.rng))
    for visit in visits:
        enrolment.add("sclera", visit.eye)
    enrolment.add("ecg", visits[0].ecg)
    enrolment.commit()


def play_demo(mode: str, speed: float) -> Iterator[Played]:
    ada, ben, thief = (GeneratedPerson.from_seed(seed) for seed in (1, 2, 3))
    copied = replace(thief.visit(), finger=ada.finger.press(ada.rng))
    pulseless = replace(copied, ecg=flat_line(thief.rng, 24))
    smudged = replace(ben.visit(), finger=smudge(ben.finger.press(ben.rng)))
    script = [
        ("Ada, who is enrolled", ada.visit(), Outcome.GRANTED, "Ada"),
        ("A stranger", thief.visit(), Outcome.NO_MATCH, None),
        ("A copy of Ada's finger, with no pulse", pulseless, Outcome.TRY_AGAIN, None),
        ("A copy of Ada's finger, with the thief's pulse", copied, Outcome.NO_MATCH, None),
        ("Ben, who is enrolled, with a smudged finger", smudged, Outcome.GRANTED, "Ben"),
    ]
    with open_stage(speed, mode=mode) as stage:
        enrol_generated(stage.controller.recogniser, "Ada", ada)
        enrol_generated(stage.controller.recogniser, "Ben", ben)
        for visitor, visit, outcome, name in script:
            decision, levels = stage.play(visit)
            seen = (decision.outcome, decision.person and decision.person.name, levels)
            yield Played(visitor, decision, levels, seen == (outcome, name, [1, 0] if name else []))

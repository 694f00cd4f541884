"""Plays a few generated visitors to the real controller, on the simulated bench."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pulsegate.access.decision import Decision, Outcome
from pulsegate.recognition.traits.catalogue import FINGER, HEART
from pulsegate.sim.fingers import smudge
from pulsegate.sim.hearts import flat_line
from pulsegate.sim.people import GeneratedPerson, Visit
from pulsegate.sim.stage import Stage, open_stage

_ENROLLED, _PICTURES_ENROLLED = {FINGER: 3, HEART: 1}, 2


@dataclass(frozen=True)
class Played:
    visitor: str
    decision: Decision
    lock_levels: list[int]
    as_expected: bool


def enrolment_samples(person: GeneratedPerson, traits: Iterable[str]) -> list[tuple[str, object]]:
    return [
        (trait, person.sample(trait))
        for trait in traits
        for _ in range(_ENROLLED.get(trait, _PICTURES_ENROLLED))
    ]


def enrol_generated(stage: Stage, name: str, person: GeneratedPerson) -> None:
    stage.enrol_samples(name, enrolment_samples(person, stage.controller.settings.traits))


def play_demo(mode: str, speed: float) -> Iterator[Played]:
    ada, ben, thief = (GeneratedPerson.from_seed(seed) for seed in (1, 2, 3))
    copied = replace(thief.visit(mode), finger=ada.sample(FINGER))
    pulseless = replace(copied, ecg=flat_line(thief.rng, 24))
    smudged = replace(ben.visit(mode), finger=smudge(ben.sample(FINGER)))
    script: list[tuple[str, Visit, Outcome, str | None]] = [
        ("Ada, who is enrolled", ada.visit(mode), Outcome.GRANTED, "Ada"),
        ("A stranger", thief.visit(mode), Outcome.NO_MATCH, None),
        ("A copy of Ada's finger, with no pulse", pulseless, Outcome.TRY_AGAIN, None),
    ]
    theft = "A copy of Ada's finger, with the thief's pulse"
    smudging = "Ben, who is enrolled, with a smudged finger"
    if mode == "fingerprint":
        script += [
            (f"{theft}, which one trait cannot stop", copied, Outcome.GRANTED, "Ada"),
            (smudging, smudged, Outcome.TRY_AGAIN, None),
        ]
    elif mode == "border":
        hidden = replace(ben.visit(mode), face=None)
        script += [
            (theft, copied, Outcome.NO_MATCH, None),
            ("Ben, who is enrolled, with his face turned away", hidden, Outcome.GRANTED, "Ben"),
        ]
    else:
        script += [
            (theft, copied, Outcome.NO_MATCH, None),
            (smudging, smudged, Outcome.GRANTED, "Ben"),
        ]
    with open_stage(speed, mode=mode) as stage:
        enrol_generated(stage, "Ada", ada)
        enrol_generated(stage, "Ben", ben)
        for visitor, visit, outcome, name in script:
            decision, levels = stage.play(visit)
            seen = (decision.outcome, decision.person and decision.person.name, levels)
            yield Played(visitor, decision, levels, seen == (outcome, name, [1, 0] if name else []))

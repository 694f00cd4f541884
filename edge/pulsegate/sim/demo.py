"""Plays a few generated visitors to the real controller, on the simulated bench."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pulsegate.controller.service import Controller, open_controller
from pulsegate.errors import DeviceError
from pulsegate.home import Home
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.enrolment import Enrolment
from pulsegate.operations.recogniser import Recogniser
from pulsegate.sim.bench import Bench
from pulsegate.sim.fingers import smudge
from pulsegate.sim.hearts import flat_line
from pulsegate.sim.people import GeneratedPerson, Visit

_SPEED = 2.0
_PAUSE_SECONDS = 0.6  # between visitors, for the controller to see the sensors free
_PATIENCE_SECONDS = 60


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


class Stage:
    """A bench with a controller serving it."""

    def __init__(self, bench: Bench, controller: Controller) -> None:
        self.bench, self.controller = bench, controller
        self._decisions: queue.Queue[Decision] = queue.Queue()
        controller.on_decision = self._decisions.put

    def play(self, visit: Visit) -> tuple[Decision, list[int]]:
        """The decision, and the levels that the lock pin went to until it was locked again."""
        pin = self.controller.recogniser.settings.lock.pin
        earlier = len(self.bench.gpio.history(pin))
        self.bench.arrive(visit)
        try:
            decision = self._decisions.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty as error:
            raise DeviceError("the controller did not answer a visitor") from error
        self.bench.leave()
        self.controller.lock.wait_until_locked()
        time.sleep(_PAUSE_SECONDS)
        return decision, [level for _, level in self.bench.gpio.history(pin)[earlier:]]


@contextmanager
def open_stage(speed: float = _SPEED, open_seconds: float = 1) -> Iterator[Stage]:
    """In a home of its own that is removed afterwards, so no real door is touched."""
    with TemporaryDirectory() as folder, closing(Bench(Path(folder), speed)) as bench:
        Path(folder, "settings.toml").write_text(bench.settings(open_seconds))
        with open_controller(Home(Path(folder)), bench.gpio, bench.picamera2) as controller:
            stage = Stage(bench, controller)
            loop = threading.Thread(target=controller.serve, name="door")
            loop.start()
            try:
                yield stage
            finally:
                controller.stopping.set()
                loop.join()


def play_demo() -> Iterator[Played]:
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
    with open_stage() as stage:
        enrol_generated(stage.controller.recogniser, "Ada", ada)
        enrol_generated(stage.controller.recogniser, "Ben", ben)
        for visitor, visit, outcome, name in script:
            decision, levels = stage.play(visit)
            seen = (decision.outcome, decision.person and decision.person.name, levels)
            yield Played(visitor, decision, levels, seen == (outcome, name, [1, 0] if name else []))

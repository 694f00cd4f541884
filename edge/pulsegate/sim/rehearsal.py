"""A lasting home's controller on simulated devices, and the visitors that `visit` plays to it."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pulsegate.access.decision import Decision
from pulsegate.controller.assembly import Controller, Hardware, open_controller
from pulsegate.controller.client import Command, sole_controller
from pulsegate.controller.guide import Guide
from pulsegate.controller.signals import stop_on_signals
from pulsegate.controller.verifying import Verification, verification_job
from pulsegate.errors import DeviceError, InputError
from pulsegate.events import KIOSK, SENSORS
from pulsegate.files.samples import SampleReader
from pulsegate.home import Home
from pulsegate.recognition.traits.catalogue import FINGER, HEART, TRAITS
from pulsegate.settings import OsdpSettings, Settings
from pulsegate.sim.bench import Bench
from pulsegate.sim.people import Visit

_PATIENCE_SECONDS = 60
_CAMERAS = ("camera", "iris_camera")


class Visitors:
    """They come one at a time."""

    def __init__(self, bench: Bench, controller: Controller) -> None:
        self._bench, self.controller = bench, controller
        self._at_the_door = threading.Lock()
        self._answers: queue.SimpleQueue[tuple[Decision, float]] = queue.SimpleQueue()
        controller.attempts.listeners.append(self._note_answer)

    def play(self, command: Command) -> dict[str, Any]:
        if not {FINGER, HEART} & command.files.keys():
            raise InputError("a visitor must touch something; give --finger or --ecg")
        reader, settings = SampleReader(**command.reading), self.controller.settings
        samples: dict[str, Any] = dict.fromkeys(trait.option for trait in TRAITS.values())
        for trait, path in command.files.items():
            samples[TRAITS[trait].option] = reader.read(trait, path)
        visit = Visit(**samples)
        with self._at_the_door:
            decision, seconds = self._come(visit, self._claim(command), command.pin)
        report = decision.report(settings.mode, settings.liveness_gate, SENSORS.source)
        return report | {"seconds": round(seconds, 3), "simulated": True}

    def _claim(self, command: Command) -> str:
        if command.card is None:
            return command.name or ""
        holder = self.controller.store.people.by_card(command.card)
        return holder.id if holder else f"card {command.card}"

    def _come(self, visit: Visit, claim: str, pin: str) -> tuple[Decision, float]:
        controller = self.controller
        guide = Guide(patience=_PATIENCE_SECONDS, stopping=controller.stopping)
        if not guide.wait_for(lambda: controller.attempts.are_free):
            raise DeviceError("the sensors did not come free")
        if claim or pin:
            job = verification_job(controller.attempts, Verification(KIOSK, claim, pin))
            asked = threading.Event()
            job.guide.prompt = lambda prompt: asked.set()
            controller.jobs.submit(job)
            guide.wait_for(asked.is_set)
        self._answers = queue.SimpleQueue()
        try:
            touched_at = self._bench.arrive(visit)
            decision, answered_at = self._answers.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty as error:
            raise DeviceError("the controller did not answer the visitor") from error
        finally:
            self._bench.leave()
        return decision, answered_at - touched_at

    def _note_answer(self, decision: Decision) -> None:
        self._answers.put((decision, time.monotonic()))


@contextmanager
def open_rehearsal(home: Home, reader: str) -> Iterator[Visitors]:
    with ExitStack() as stack:
        stopping = stack.enter_context(stop_on_signals())
        stack.enter_context(sole_controller(home.folder))
        folder = Path(stack.enter_context(TemporaryDirectory()))
        bench = stack.enter_context(closing(Bench(folder, mode=home.settings.mode, reader=reader)))
        hardware = Hardware(_on_bench(home.settings, bench), bench.gpio, bench.picamera2, 1)
        yield Visitors(bench, stack.enter_context(open_controller(home, hardware, stopping)))


def _on_bench(settings: Settings, bench: Bench) -> Settings:
    """Every device is the bench's. An access panel is left out, as it would open a real door."""
    own = Settings.model_validate(bench.device_settings())
    sections = {name: getattr(own, name) for name in (*bench.device_settings(), *_CAMERAS)}
    lock = own.lock.model_copy(update={"open_seconds": settings.lock.open_seconds})
    sections["lock"] = lock if settings.has_lock else settings.lock
    return settings.model_copy(update=sections | {"osdp": OsdpSettings()})

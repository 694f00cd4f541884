"""All that the ways in can do to a running door: unlock, relock, jobs and status.

Pages, the API, the socket and the links are given this and never the controller. So they reach
the lock only by a request that the policy decides and the log records.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from pulsegate.access.cues import Cue
from pulsegate.access.rights import closure, credentials_asked
from pulsegate.access.terms import card_text
from pulsegate.devices.card_readers import ReaderState
from pulsegate.devices.sensors import Sensors
from pulsegate.door.admission import door_state
from pulsegate.door.controller import Controller
from pulsegate.door.enrolling import enrolment_job
from pulsegate.door.jobs import SENSOR_TEST, Guide, Job, JobGuide
from pulsegate.door.kiosk.screen import Screen, Situation, choose_screen, with_pin_offer
from pulsegate.door.panel import Display, how_to_start, traits_to_start
from pulsegate.door.verifying import Verification, verification_job
from pulsegate.errors import StoreError
from pulsegate.events import Kind, Origin
from pulsegate.people.application import Application
from pulsegate.people.schedules import local_time
from pulsegate.recognition.pipeline import Pipeline

# It is given the sensors, and the state of each card reader by its section of the settings.
Examination = Callable[[Sensors, Mapping[str, ReaderState]], dict[str, Any]]
SensorWork = Callable[[Sensors, Pipeline], dict[str, Any] | None]


class DoorHandle:
    def __init__(self, controller: Controller) -> None:
        self.__controller = controller
        self.settings, self.jobs = controller.settings, controller.jobs
        self.health, self.stopping = controller.health, controller.stopping
        self.picamera2 = controller.picamera2  # It opens a camera that the settings leave out.

    def unlock(self, origin: Origin, hold_seconds: float = 0) -> None:
        """Asks the policy, and raises InputError if it refuses."""
        self.__controller.doorway.unlock(origin, hold_seconds)

    def relock(self, origin: Origin) -> bool:
        """Locks, and ends any open hours. Returns whether that is stored yet."""
        return self.__controller.doorway.relock(origin)

    def shut(self, store_order: Callable[[], None]) -> bool:
        """Locks, and lets nobody in until the order is stored. Returns whether it is yet."""
        return self.__controller.doorway.shut(store_order)

    def verification_job(self, asked: Verification) -> Job:
        return verification_job(self.__controller.attempts, asked)

    def enrolment_job(self, application: Application, only: Sequence[str] = ()) -> Job:
        return enrolment_job(self.__controller.attempts, application, only)

    def examination_job(self, origin: Origin, examine: Examination) -> Job:
        sensors = self.__controller.sensors
        states = MappingProxyType(self.__controller.cards.reader_states)
        return Job("examination", origin, lambda guide: examine(sensors, states))

    def sensor_test_job(self, origin: Origin, guide: JobGuide, work: SensorWork) -> Job:
        """The work can match nobody and open nothing. The lights ask a visitor to wait."""
        controller = self.__controller

        def announced(guide: Guide) -> dict[str, Any] | None:
            controller.store.log(Kind.SENSORS_TESTED, None, origin)
            controller.lock.cue(Cue.WAIT, math.inf)
            try:
                guide.prompt(how_to_start(self.settings))
                return work(controller.sensors, controller.attempts.galleries().pipeline)
            finally:
                controller.lock.cue(Cue.READY, 0)

        return Job(SENSOR_TEST, origin, announced, guide)

    def status(self) -> dict[str, Any]:
        """What was commanded and what is sensed are told apart."""
        controller, settings = self.__controller, self.settings
        inputs, faults = controller.lock.door.inputs, dict(self.health.faults)

        def sensed(pin: int, name: str) -> bool | None:
            return bool(getattr(inputs, name)) if pin and inputs else None

        unknown = controller.cards.last_unknown_card
        lock = "released" if controller.lock.released else "locked"
        return {
            "running": True,
            "simulated": controller.store.audit.simulated,
            "lock": None if settings.lock.kind == "none" else lock,
            "stands_unlocked": controller.open_hours.stands_open,
            "last_unknown_card": None if unknown is None else card_text(unknown),
            "door_open": sensed(settings.inputs.contact, "opened"),
            "fire": sensed(settings.inputs.fire, "fire"),
            "tamper": sensed(settings.inputs.tamper, "tamper"),
            "reader": controller.sensors.reader.description,
            "reader_is_slow": controller.sensors.reader.is_slow,
            "sensors": {part: faults.pop(part, "ok") for part in controller.sensors.faults},
            "sensors_busy": self.jobs.current is not None,
            "faults": faults,
        } | ({"lockdown": True} if controller.store.unstored_orders.has_lockdown() else {})

    def display(self) -> Display:
        """The prompt or decision that is on show at the door."""
        return self.__controller.panel.display()

    def screen(self, shown: Display) -> Screen:
        try:
            situation = self.__situation()
        except StoreError:
            situation = Situation((), is_out_of_order=True)
        panel = self.__controller.panel
        screen = choose_screen(shown, panel.age_of(shown), situation)
        return with_pin_offer(screen, panel.pin_offer.seconds_on_show())

    def answer_pin_offer(self, pin: str) -> None:
        """An empty PIN turns the offer down."""
        offer = self.__controller.panel.pin_offer
        if pin:
            offer.type(pin)
        else:
            offer.decline()

    def __situation(self) -> Situation:
        controller, settings = self.__controller, self.settings
        door = door_state(controller.store, settings)
        asked = credentials_asked(door.rules, local_time(controller.store, settings))
        # During a job the lock's own flag is not kept up, so the sensors are asked too.
        is_out_of_order = controller.lock.out_of_order or any(controller.sensors.faults.values())
        first = traits_to_start(settings)
        return Situation(
            first,
            tuple(trait for trait in settings.traits if trait not in first),
            is_out_of_order=is_out_of_order,
            is_closed=closure(door) is not None and not door.in_staged_trial,
            lockout_seconds=0 if door.in_staged_trial else door.wait_seconds,
            needs_card=asked.needs_card,
        )

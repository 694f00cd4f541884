"""Puts a controller together from a home and its devices, and starts its threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pulsegate.access.state_machine import DoorMachine
from pulsegate.devices.card_readers import RequestEdges
from pulsegate.devices.fitted_card_readers import open_card_readers
from pulsegate.devices.pins import Pins
from pulsegate.devices.sensors import Sensors
from pulsegate.devices.wiegand_reader import request_edges
from pulsegate.door import tuning
from pulsegate.door.attempts import Attempts
from pulsegate.door.card_desk import CardDesk
from pulsegate.door.doorway import Doorway
from pulsegate.door.extensions import Extensions
from pulsegate.door.galleries import GalleryKeeper
from pulsegate.door.health import Health
from pulsegate.door.housekeeping import Housekeeping
from pulsegate.door.jobs import JobQueue
from pulsegate.door.journal import Journal
from pulsegate.door.lock_loop import LockLoop
from pulsegate.door.open_hours import OpenHours
from pulsegate.door.panel import Panel
from pulsegate.door.process import notify
from pulsegate.door.self_check import keep_checked, serve_self_check
from pulsegate.door.sensor_loop import SensorLoop
from pulsegate.door.supervisor import Loop, Supervisor
from pulsegate.errors import StoreError
from pulsegate.events import CONTROLLER, Kind
from pulsegate.people import records
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.models import Models
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.home import Home

_JOIN_SECONDS = 5


@dataclass(frozen=True)
class Hardware:
    settings: Settings  # A bench lays its own ports over the home's.
    gpio: Any
    picamera2: Callable[[int], Any]
    simulated_pace: float | None = None  # on a bench, the real seconds in one of the devices'
    request_edges: RequestEdges = request_edges


@dataclass
class Controller:
    """The parts of a running door. The ways in never see it; they are given a `DoorHandle`."""

    home: Home
    settings: Settings
    store: Store
    sensors: Sensors
    lock: LockLoop
    doorway: Doorway
    panel: Panel
    health: Health
    attempts: Attempts
    jobs: JobQueue
    loop: SensorLoop
    cards: CardDesk
    open_hours: OpenHours
    supervisor: Supervisor
    stopping: threading.Event
    request_edges: RequestEdges
    picamera2: Callable[[int], Any]


@contextmanager
def open_controller(
    home: Home,
    hardware: Hardware,
    attach: Callable[[Home, Store], Extensions],
    stopping: threading.Event | None = None,
) -> Iterator[Controller]:
    """Builds a controller and starts its threads.

    It locks first, and raises unless the store and every model work. Leaving it locks.
    """
    tuning.before_threads()
    settings, stopping = hardware.settings, stopping or threading.Event()
    door = DoorMachine(
        settings.lock.open_seconds, settings.door.held_open_seconds, settings.door.forced_open_alarm
    )
    with ExitStack() as stack:
        lock = LockLoop(Pins(settings, hardware.gpio), door, beat=partial(notify, "WATCHDOG=1"))
        stack.callback(lock.close)
        store = stack.enter_context(closing(home.open_store(hardware.simulated_pace is not None)))
        sensors = stack.enter_context(closing(Sensors(settings, hardware.picamera2)))
        models = Models()
        models.verify_all()
        health, panel, extensions = Health(store), Panel(lock), attach(home, store)
        doorway = Doorway(store, settings, lock, extensions.decisions)
        galleries = GalleryKeeper(store, Pipeline(models, settings), health)
        with suppress(StoreError):  # A full disk must not keep the door down.
            keep_checked(store, galleries.latest())
        supervisor, jobs = Supervisor(health, stopping), JobQueue(stopping)
        cards = CardDesk(store, settings, doorway, panel, lock, health)
        attempts = Attempts(
            store=store,
            settings=settings,
            galleries=galleries.latest,
            sensors=sensors,
            doorway=doorway,
            panel=panel,
            health=health,
            pace=hardware.simulated_pace or 1,
            extensions=extensions,
            take_card=cards.take_card,
        )
        controller = Controller(
            home=home,
            settings=settings,
            store=store,
            sensors=sensors,
            lock=lock,
            doorway=doorway,
            panel=panel,
            health=health,
            attempts=attempts,
            jobs=jobs,
            loop=SensorLoop(attempts, jobs, lock, supervisor),
            cards=cards,
            open_hours=OpenHours(store, settings, doorway, health),
            supervisor=supervisor,
            stopping=stopping,
            request_edges=hardware.request_edges,
            picamera2=hardware.picamera2,
        )
        journal = Journal(store, lock, doorway, health, drives_lock=settings.lock.kind != "none")
        stack.enter_context(worker(controller, "journal", journal.serve, is_vital=True))
        stack.enter_context(worker(controller, "gallery", galleries.serve))
        check = partial(serve_self_check, store, galleries.latest, lambda: attempts.in_progress)
        stack.enter_context(worker(controller, "self-check", check))
        stack.callback(lock.close)  # It comes before the others, which can be slow to close.
        yield controller


def _note_start(store: Store, gallery: Gallery) -> None:
    records.require_matchable(store, gallery)
    with suppress(StoreError), store.transaction():  # A full disk must not keep the door down.
        cause = "after a crash or a power cut" if store.door.read().running else ""
        store.log(Kind.STARTED, None, CONTROLLER, cause)
        store.door.update(running=True, release_versions=records.matchable_versions(gallery))
    with suppress(StoreError):
        records.raise_alarms(store.alarms, records.outdated(store, gallery))


@contextmanager
def in_service(controller: Controller) -> Iterator[None]:
    """What a controller that stays adds to one that is opened for a single request."""
    store = controller.store
    _note_start(store, controller.attempts.galleries())
    controller.loop.check_parts()
    tuning.once_loaded()
    chores = controller.attempts.extensions.chores
    housekeeping = Housekeeping(controller.home, store, controller.health, chores)
    with worker(controller, "housekeeping", housekeeping.serve), keeping_the_door(controller):
        try:
            yield
        finally:
            controller.lock.close()
    with suppress(StoreError), store.transaction():
        store.log(Kind.STOPPED, None, CONTROLLER)
        store.door.update(running=False)


@contextmanager
def keeping_the_door(controller: Controller) -> Iterator[None]:
    """The threads for open hours and for the card readers."""
    with ExitStack() as stack:
        if controller.settings.lock.kind != "none":
            stack.enter_context(worker(controller, "open hours", controller.open_hours.serve))
        card_readers = open_card_readers(
            controller.settings, controller.request_edges, lambda: controller.lock.released
        )
        if card_readers:
            stack.enter_context(worker(controller, "cards", controller.cards.serve))
        for part, readers in card_readers.items():
            stack.callback(readers.close)
            listen = partial(controller.cards.listen_to, part, readers)
            stack.enter_context(worker(controller, part, listen))
        yield


@contextmanager
def worker(controller: Controller, name: str, loop: Loop, is_vital: bool = False) -> Iterator[None]:
    """Runs a loop in a thread, under the supervisor. Leaving the block stops the controller."""

    def run() -> None:
        try:
            controller.supervisor.run(name, loop, is_vital)
        except BaseException:  # Even the supervisor failed. The door must not go on without it.
            controller.stopping.set()
            raise

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        controller.stopping.set()
        thread.join(_JOIN_SECONDS)

"""Puts a controller together from a home and its devices."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any

from pulsegate.access.door import Door
from pulsegate.controller import tuning
from pulsegate.controller.housekeeping import Housekeeping
from pulsegate.controller.journal import Journal
from pulsegate.controller.lock_loop import LockLoop
from pulsegate.controller.service import Controller
from pulsegate.controller.systemd import notify
from pulsegate.devices.pins import Pins
from pulsegate.devices.sensors import Sensors
from pulsegate.errors import StoreError
from pulsegate.home import Home
from pulsegate.operations.recogniser import Recogniser
from pulsegate.recognition.models import Models
from pulsegate.store.database import Store

_RUNNING = "running"
_JOIN_SECONDS = 5


@contextmanager
def open_controller(
    home: Home, gpio: Any, picamera2: Callable[[int], Any], pace: float | None = None
) -> Iterator[Controller]:
    """Locks first, and raises unless the store and every model work. Leaving it locks."""
    tuning.before_threads()
    settings = home.settings
    door = Door(settings.lock.open_seconds, **settings.door.model_dump(exclude={"groups"}))
    with ExitStack() as stack:
        lock = LockLoop(Pins(settings, gpio), door, beat=partial(notify, "WATCHDOG=1"))
        stack.callback(lock.close)
        store = stack.enter_context(closing(home.open_store()))
        models = Models()
        models.verify_all()
        sensors = stack.enter_context(closing(Sensors(settings, picamera2)))
        controller = Controller(home, Recogniser(models, settings, store), sensors, lock, pace)
        stack.enter_context(worker(controller, partial(_journal, controller)))
        stack.callback(lock.close)  # before the sensors, which can be slow to close
        yield controller


@contextmanager
def in_service(controller: Controller) -> Iterator[None]:
    """What a controller that stays adds to one that is opened for a single request."""
    store = controller.recogniser.store
    with suppress(StoreError), store.transaction():  # a full disk must not keep the door down
        cause = "after a crash or a power cut" if store.db.fact(_RUNNING) else ""
        store.log("started", None, "controller", cause)
        store.db.set_fact(_RUNNING, True)
    controller.do_chores()
    tuning.once_loaded()
    with worker(controller, partial(_housekeeping, controller)):
        try:
            yield
        finally:
            controller.lock.close()
    with suppress(StoreError), store.transaction():
        store.log("stopped", None, "controller")
        store.db.set_fact(_RUNNING, False)


@contextmanager
def worker(controller: Controller, serve: Callable[[Store], None]) -> Iterator[None]:
    """A thread with its own connection, so that its reading never holds up the door's."""

    def run() -> None:
        try:
            serve(store)
        finally:
            controller.stopping.set()  # a controller must not go on with a part missing
            store.close()

    store = controller.home.open_store()
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        controller.stopping.set()
        thread.join(_JOIN_SECONDS)


def _journal(controller: Controller, store: Store) -> None:
    Journal(store, controller.lock, controller.health).serve(controller.stopping)


def _housekeeping(controller: Controller, store: Store) -> None:
    Housekeeping(controller.home, store, controller.health).serve(controller.stopping)

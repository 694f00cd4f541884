"""The real controller serving a simulated bench, in this process."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pulsegate.controller.assembly import open_controller
from pulsegate.controller.service import Controller
from pulsegate.errors import DeviceError
from pulsegate.home import SETTINGS, Home
from pulsegate.operations.decision import Decision
from pulsegate.sim.bench import Bench
from pulsegate.sim.people import Visit

_PAUSE_SECONDS = 0.6  # between visitors, for the controller to see the sensors free
_PATIENCE_SECONDS = 60


class Stage:
    def __init__(self, bench: Bench, controller: Controller) -> None:
        self.bench, self.controller = bench, controller
        self.decisions: queue.Queue[Decision] = queue.Queue()
        controller.listeners.append(self.decisions.put)

    def play(self, visit: Visit) -> tuple[Decision, list[int]]:
        """The decision, and the levels that the lock pin went to until it was locked again."""
        pin, slowness = self.controller.settings.lock.pin, max(1 / self.bench.reader.speed, 1)
        earlier = len(self.bench.gpio.history(pin))
        self.bench.arrive(visit)
        try:
            decision = self.decisions.get(timeout=_PATIENCE_SECONDS * slowness)
        except queue.Empty as error:
            raise DeviceError("the controller did not answer a visitor") from error
        self.bench.leave()
        self.controller.lock.wait_until_locked()
        time.sleep(_PAUSE_SECONDS * slowness)
        return decision, [level for _, level in self.bench.gpio.history(pin)[earlier:]]


@contextmanager
def open_stage(
    speed: float = 2.0,
    open_seconds: float = 1,
    mode: str = "sequential",
    amend: Callable[[str], str] = lambda settings: settings,
) -> Iterator[Stage]:
    """In a home of its own that is removed afterwards, so no real door is touched."""
    with TemporaryDirectory() as name, closing(Bench(Path(name), speed, mode=mode)) as bench:
        Path(name, SETTINGS).write_text(amend(bench.settings(open_seconds)))
        home = Home(Path(name))
        with open_controller(home, bench.gpio, bench.picamera2, pace=1 / speed) as controller:
            controller.sensors.check()
            stage = Stage(bench, controller)
            loop = threading.Thread(target=controller.serve, name="sensors")
            loop.start()
            try:
                yield stage
            finally:
                controller.stopping.set()
                loop.join()

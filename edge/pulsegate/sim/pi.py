"""Stand-ins for picamera2 and RPi.GPIO. They keep their state in files, so that a bench in one
process can serve a controller in another."""

import mmap
import time
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pulsegate.arrays import Array

_PINS = 28


class Scene:
    """What is in front of one camera."""

    def __init__(self, folder: Path, camera: int = 0) -> None:
        self._file = folder / f"scene{camera}.npy"

    def show(self, frame: Array | None) -> None:
        draft = self._file.with_name(f"next-{self._file.name}")
        if frame is not None and frame.ndim == 2:
            frame = np.dstack([frame] * 3)
        np.save(draft, np.full((480, 640, 3), 90, np.uint8) if frame is None else frame)
        draft.replace(self._file)

    def unplug_camera(self) -> None:
        self._file.unlink()

    def frame(self) -> Array:
        return np.asarray(np.load(self._file))


class SimulatedPicamera2:
    camera_controls: ClassVar[dict[str, object]] = {"AfMode": (0, 2), "LensPosition": (0, 15)}

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._format, self._started = "XBGR8888", False
        self.controls: dict[str, object] = {}

    def create_video_configuration(self, main: dict[str, Any], queue: bool) -> dict[str, Any]:
        return {"main": main, "queue": queue}

    def configure(self, configuration: dict[str, Any]) -> None:
        self._format = configuration["main"]["format"]

    def set_controls(self, controls: dict[str, object]) -> None:
        self.controls |= controls

    def start(self) -> None:
        self._started = True

    def capture_array(self, name: str, wait: float) -> Array:
        if not self._started:
            raise RuntimeError("the camera is not started")
        try:
            frame = self._scene.frame()
        except FileNotFoundError as error:
            raise TimeoutError from error
        # Picamera2's format names are the reverse of the array's order.
        return {"RGB888": frame, "BGR888": frame[..., ::-1]}[self._format]

    def cancel_all_and_flush(self) -> None:
        """Nothing is ever pending."""

    def close(self) -> None:
        self._started = False


class SimulatedGpio:
    BCM, OUT, IN, LOW, HIGH, PUD_UP = 11, 0, 1, 0, 1, 22

    def __init__(self, folder: Path) -> None:
        self._file, levels = folder / "pins.log", folder / "inputs"
        self._file.touch()
        with levels.open("a+b") as file:
            file.truncate(_PINS)
            self._grounded = mmap.mmap(file.fileno(), _PINS)
        self._mode: int | None = None
        self._directions: dict[int, int] = {}

    def setwarnings(self, enabled: bool) -> None:
        """There are none to give."""

    def setmode(self, mode: int) -> None:
        self._mode = mode

    def setup(
        self, pin: int, direction: int, pull_up_down: int | None = None, initial: int | None = None
    ) -> None:
        if self._mode != self.BCM or (direction == self.IN) != (pull_up_down == self.PUD_UP):
            raise RuntimeError("only BCM numbers, outputs and pulled-up inputs are simulated")
        self._directions[pin] = direction
        if initial is not None:
            self.output(pin, initial)

    def output(self, pin: int, level: int) -> None:
        if self._directions.get(pin) != self.OUT:
            raise RuntimeError(f"GPIO {pin} is not set up as an output")
        with self._file.open("a") as log:
            log.write(f"{time.monotonic()} {pin} {level}\n")

    def input(self, pin: int) -> int:
        if self._directions.get(pin) != self.IN:
            raise RuntimeError(f"GPIO {pin} is not set up as an input")
        return self.LOW if self._grounded[pin] else self.HIGH

    def switch(self, pin: int, closed: bool) -> None:
        """Work the switch between the pin and ground."""
        self._grounded[pin] = closed

    def history(self, pin: int) -> list[tuple[float, int]]:
        """Every write to the pin, as its time and level."""
        writes = (line.split() for line in self._file.read_text().splitlines())
        return [(float(at), int(level)) for at, number, level in writes if int(number) == pin]

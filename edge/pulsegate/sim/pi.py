"""Stand-ins for picamera2 and RPi.GPIO. They keep their state in files, so that a bench in one
process can serve a controller in another."""

import math
import mmap
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pulsegate.arrays import Array
from pulsegate.sim.optics import exposed

_PINS = 28
_FRAMES_PER_SECOND = 30
_LATE_FRAMES = 4  # before a new exposure first shows
_METERING_SPEED = 0.2  # the share of the remaining change that each frame makes


class Scene:
    """What is in front of one camera."""

    def __init__(self, folder: Path, camera: int = 0) -> None:
        self._file = folder / f"scene{camera}.npy"

    def show(self, frame: Array | None, overexposed_stops: float = 0) -> None:
        """Left to its own metering, the camera makes the frame `overexposed_stops` brighter."""
        if frame is None:
            frame = np.full((480, 640, 3), 90, np.uint8)
        if frame.ndim == 2:
            frame = np.dstack([frame] * 3)
        draft = self._file.with_name(f"next-{self._file.name}")
        with draft.open("wb") as file:
            np.save(file, overexposed_stops)
            np.save(file, frame)
        draft.replace(self._file)

    @property
    def has_camera(self) -> bool:
        return self._file.exists()

    def unplug_camera(self) -> None:
        self._file.unlink()

    def frame(self, compensation_stops: float = 0) -> Array:
        with self._file.open("rb") as file:
            stops = float(np.load(file)) + compensation_stops
            frame: Array = np.load(file)
        return exposed(frame, stops) if stops else frame


class SimulatedPicamera2:
    """Like picamera2 0.3.38, it leaks a descriptor if it fails to open."""

    camera_controls: ClassVar[dict[str, object]] = {
        "AfMode": (0, 2),
        "LensPosition": (0, 15),
        "ExposureValue": (-8, 8),
    }

    def __init__(self, scene: Scene, clock: Callable[[], float] = time.monotonic) -> None:
        reading_end, self.notifyme_w = os.pipe()
        self.notifymeread = os.fdopen(reading_end, "rb")
        self.is_open = False
        if not scene.has_camera:
            raise RuntimeError("no camera was found")
        self.is_open = True
        self._scene, self._clock = scene, clock
        self._format, self._started = "XBGR8888", False
        self.controls: dict[str, Any] = {}
        self._earlier_gain, self._changed_at = 1.0, clock()

    def __del__(self) -> None:
        self.close()

    def create_video_configuration(self, main: dict[str, Any], queue: bool) -> dict[str, Any]:
        return {"main": main, "queue": queue}

    def configure(self, configuration: dict[str, Any]) -> None:
        self._format = configuration["main"]["format"]

    def set_controls(self, controls: dict[str, Any]) -> None:
        self._earlier_gain, self._changed_at = self._gain(), self._clock()
        self.controls |= controls

    def start(self) -> None:
        self._started = True

    def capture_array(self, name: str, wait: float) -> Array:
        if not self._started:
            raise RuntimeError("the camera is not started")
        try:
            frame = self._scene.frame(math.log2(self._gain()))
        except FileNotFoundError as error:
            raise TimeoutError from error
        # Picamera2's format names are the reverse of the array's order.
        return {"RGB888": frame, "BGR888": frame[..., ::-1]}[self._format]

    def cancel_all_and_flush(self) -> None:
        """Nothing is ever pending."""

    def close(self) -> None:
        if self.is_open:
            self.is_open = self._started = False
            self.notifymeread.close()
            os.close(self.notifyme_w)

    def _gain(self) -> float:
        """The exposure over the metered one. As in libcamera, it nears its target by degrees."""
        target = 2.0 ** self.controls.get("ExposureValue", 0)
        frames = max((self._clock() - self._changed_at) * _FRAMES_PER_SECOND - _LATE_FRAMES, 0)
        return float(target + (self._earlier_gain - target) * (1 - _METERING_SPEED) ** frames)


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

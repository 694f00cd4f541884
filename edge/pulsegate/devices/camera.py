"""A camera that cannot hang its caller. After a fault it reopens on the next call."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import Any

import numpy as np

from pulsegate.arrays import Array
from pulsegate.devices.cameras import FRAME_SECONDS, PiCamera, UsbCamera
from pulsegate.errors import DeviceError
from pulsegate.settings import CameraSettings

_OPEN_SECONDS = 8.0
_NOISE = 60  # the mean step between pixels is 85 in random bytes, and far less in a scene
_MOST_STUCK = 8  # threads left waiting inside a driver


class Camera:
    def __init__(self, settings: CameraSettings, picamera2: Callable[[int], Any]) -> None:
        self._settings, self._picamera2 = settings, picamera2
        self._orders: queue.SimpleQueue[Future[Array] | None] | None = None
        self._threads: list[threading.Thread] = []

    def frame(self) -> Array:
        """A frame taken after this call."""
        seconds = FRAME_SECONDS + (0.5 if self._orders else _OPEN_SECONDS)
        order = Future[Array]()
        (self._orders or self._start()).put(order)
        try:
            return order.result(seconds)
        except Exception as error:  # neither library has an error class of its own
            self.close()
            if isinstance(error, DeviceError):
                raise
            cause = f"{self._settings.device} failed: {str(error) or 'no frame came'}"
            raise DeviceError(f"the camera {cause}; check its cable") from error

    def close(self) -> None:
        orders, self._orders = self._orders, None
        if orders:
            orders.put(None)
            self._threads[-1].join(0.5)

    def _start(self) -> "queue.SimpleQueue[Future[Array] | None]":
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        if len(self._threads) >= _MOST_STUCK:
            raise DeviceError(f"the camera {self._settings.device} hangs; replug it, or restart")
        self._orders = queue.SimpleQueue()
        thread = threading.Thread(None, self._serve, "camera", [self._orders], daemon=True)
        self._threads.append(thread)
        thread.start()
        return self._orders

    def _serve(self, orders: "queue.SimpleQueue[Future[Array] | None]") -> None:
        settings, order = self._settings, orders.get()
        try:
            is_pi = settings.device.startswith("picamera")
            camera = PiCamera(settings, self._picamera2) if is_pi else UsbCamera(settings)
            with closing(camera):
                while order:
                    order.set_result(_checked(camera.frame()))
                    del order  # so that no picture outlives its attempt
                    order = orders.get()
        except Exception as error:
            if order:
                order.set_exception(error)


def _checked(frame: Array) -> Array:
    is_picture = frame.ndim == 3 and min(frame.shape) > 1
    if not is_picture or np.abs(np.diff(frame[::32].astype(np.int16), axis=1)).mean() > _NOISE:
        raise ValueError("it sends noise")
    return frame

"""The two kinds of camera. Each is opened by making it, and gives frames in B, G, R order."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cv2

from pulsegate.arrays import Array
from pulsegate.errors import DeviceError
from pulsegate.settings import CameraSettings

FRAME_SECONDS = 2.0
_MANUAL_FOCUS = 0  # libcamera's AfModeManual
_USB_BUFFERS = 4  # OpenCV's default, for a camera that refuses fewer
_FRESH_SECONDS = 0.5


def open_picamera2(number: int) -> Any:
    try:
        from picamera2 import Picamera2
    except Exception as error:  # a numpy that it was not built for raises ValueError
        raise DeviceError(
            f"cannot load picamera2, which the camera needs: {error}; install python3-picamera2"
            " and keep the system's numpy, or set camera.device to a USB camera"
        ) from error
    return Picamera2(number)


class PiCamera:
    def __init__(self, settings: CameraSettings, picamera2: Callable[[int], Any]) -> None:
        self._camera = camera = picamera2(int(settings.device[-1]))
        try:
            # "RGB888" gives B, G, R. With no queue, the last visitor's frame cannot be handed out.
            main = {"size": (settings.width, settings.height), "format": "RGB888"}
            camera.configure(camera.create_video_configuration(main=main, queue=False))
            if "LensPosition" in camera.camera_controls:
                dioptres = 100 / settings.focus_cm
                camera.set_controls({"AfMode": _MANUAL_FOCUS, "LensPosition": dioptres})
            camera.start()
        except BaseException:
            self.close()
            raise

    def frame(self) -> Array:
        frame: Array = self._camera.capture_array("main", wait=FRAME_SECONDS)
        return frame

    def close(self) -> None:
        with suppress(Exception):
            self._camera.cancel_all_and_flush()
        with suppress(Exception):
            self._camera.close()


class UsbCamera:
    def __init__(self, settings: CameraSettings) -> None:
        self._video = video = cv2.VideoCapture(settings.device)
        if not video.isOpened():
            raise OSError("it cannot be opened")
        # Uncompressed, USB 2 carries only a few large frames a second.
        video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        video.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        video.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        self._buffers = 1 if video.set(cv2.CAP_PROP_BUFFERSIZE, 1) else _USB_BUFFERS
        self._read_at = -_FRESH_SECONDS

    def frame(self) -> Array:
        # The driver's buffers fill just after a read, so they may show the last visitor.
        if time.monotonic() - self._read_at >= _FRESH_SECONDS:
            for _ in range(self._buffers + 1):
                self._video.grab()
        came, frame = self._video.read()
        self._read_at = time.monotonic()
        if not came:
            raise TimeoutError
        return frame

    def close(self) -> None:
        self._video.release()

"""The two kinds of camera. Each is opened by making it, and gives frames in B, G, R order."""

import os
import time
import traceback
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
# V4L2's exposure modes. A webcam has no iris, so its automatic mode is aperture priority.
_V4L2_AUTO, _V4L2_MANUAL, _V4L2_APERTURE_PRIORITY = 0, 1, 3


def open_picamera2(number: int) -> Any:
    try:
        from picamera2 import Picamera2
    except Exception as error:  # a numpy that it was not built for raises ValueError
        raise DeviceError(
            f"cannot load picamera2, which the camera needs: {error}; install python3-picamera2"
            " and keep the system's numpy, or set camera.device to a USB camera"
        ) from error
    list_cameras = getattr(Picamera2, "global_camera_info", None)
    if list_cameras and number >= len(list_cameras()):
        raise OSError("it is not attached")
    return Picamera2(number)


class PiCamera:
    def __init__(self, settings: CameraSettings, picamera2: Callable[[int], Any]) -> None:
        try:
            self._camera = camera = picamera2(int(settings.device[-1]))
        except Exception as error:
            _release_half_built(error)
            raise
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

    def compensate(self, stops: float) -> None:
        """The camera goes on metering, and aims this much brighter."""
        if "ExposureValue" in self._camera.camera_controls:
            self._camera.set_controls({"ExposureValue": float(stops)})

    def close(self) -> None:
        with suppress(Exception):
            self._camera.cancel_all_and_flush()
        _release(self._camera)


def _release_half_built(error: Exception) -> None:
    """A constructor that raises returns nothing to close, but its traceback holds the object."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if hasattr(camera := frame.f_locals.get("self"), "notifyme_w"):
            _release(camera)
            return


def _release(camera: Any) -> None:
    """Picamera2 opens a pipe before all else, and closes it only if both start and end go well."""
    with suppress(Exception):
        camera.close()
    with suppress(AttributeError):  # another version may have no such pipe
        if not camera.notifymeread.closed:
            camera.is_open = False  # Otherwise its finaliser would close the same descriptor again.
            camera.notifymeread.close()
            os.close(camera.notifyme_w)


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
        self._metered_time: float | None = None  # the camera's own choice, while it is overruled
        self._meter_by_itself()  # A camera keeps the manual exposure of a process that was killed.

    def frame(self) -> Array:
        # The driver's buffers fill just after a read, so they may show the last visitor.
        if time.monotonic() - self._read_at >= _FRESH_SECONDS:
            for _ in range(self._buffers + 1):
                self._video.grab()
        came, frame = self._video.read()
        self._read_at = time.monotonic()
        if not came:
            raise TimeoutError
        if frame.ndim == 2 and len(frame) == 1:  # OpenCV 4.11 leaves a BGR24 frame flat.
            return frame.reshape(int(self._video.get(cv2.CAP_PROP_FRAME_HEIGHT)), -1, 3)
        return frame

    def compensate(self, stops: float) -> None:
        """A webcam has no such control, so its exposure time is set, where it allows that."""
        if not stops:
            self._meter_by_itself()
            return
        if self._metered_time is None:
            metered_time = self._video.get(cv2.CAP_PROP_EXPOSURE)
            if metered_time <= 0 or not self._video.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL):
                return
            self._metered_time = metered_time
        self._video.set(cv2.CAP_PROP_EXPOSURE, max(round(self._metered_time * 2**stops), 1))
        self._read_at = -_FRESH_SECONDS  # The buffers hold frames with the old exposure.

    def close(self) -> None:
        self._meter_by_itself()
        self._video.release()

    def _meter_by_itself(self) -> None:
        if self._metered_time is not None:
            # Some cameras report the time that was last set, whatever their metering chooses.
            self._video.set(cv2.CAP_PROP_EXPOSURE, self._metered_time)
            self._metered_time = None
        if not self._video.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_APERTURE_PRIORITY):
            self._video.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_AUTO)

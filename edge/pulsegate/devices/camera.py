"""Driver for a Raspberry Pi camera. After a fault it reopens on the next call."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pulsegate.arrays import Array
from pulsegate.errors import DeviceError
from pulsegate.settings import CameraSettings

_FRAME_SECONDS = 2.0
_MANUAL_FOCUS = 0  # libcamera's AfModeManual


def open_picamera2() -> Any:
    try:
        from picamera2 import Picamera2
    except Exception as error:  # a numpy that it was not built for raises ValueError
        raise DeviceError(f"cannot load picamera2, which the camera needs: {error}") from error
    return Picamera2()


class PiCamera:
    def __init__(self, settings: CameraSettings, picamera2: Callable[[], Any]) -> None:
        self._settings, self._picamera2 = settings, picamera2
        self._camera: Any = None

    def frame(self) -> Array:
        """A frame taken after this call, in B, G, R order."""
        try:
            if self._camera is None:
                self._start()
            frame: Array = self._camera.capture_array("main", wait=_FRAME_SECONDS)
        except DeviceError:
            raise
        except Exception as error:  # picamera2 has no error class of its own
            self.close()
            cause = str(error) or "no frame came"
            raise DeviceError(f"the camera failed: {cause}; check its cable") from error
        return frame

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera:
            with suppress(Exception):
                camera.cancel_all_and_flush()
            with suppress(Exception):
                camera.close()

    def _start(self) -> None:
        self._camera = camera = self._picamera2()
        # "RGB888" gives B, G, R. With no queue, the last visitor's frame cannot be handed out.
        main = {"size": (self._settings.width, self._settings.height), "format": "RGB888"}
        camera.configure(camera.create_video_configuration(main=main, queue=False))
        if "LensPosition" in camera.camera_controls:
            dioptres = 100 / self._settings.focus_cm
            camera.set_controls({"AfMode": _MANUAL_FOCUS, "LensPosition": dioptres})
        camera.start()

"""The three sensors of a door."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pulsegate.devices.camera import PiCamera
from pulsegate.devices.ecg import EcgFrontEnd
from pulsegate.devices.reader import FingerprintReader
from pulsegate.errors import DeviceError

POLL_SECONDS = 0.05
_LET_GO_SECONDS = 0.3


@dataclass
class Sensors:
    reader: FingerprintReader
    ecg: EcgFrontEnd
    camera: PiCamera
    _touching: tuple[bool, bool] = (False, False)

    def check(self) -> None:
        """Raises DeviceError for the first that does not work."""
        self.reader.capture()
        self.ecg.mark()
        self.camera.frame()

    def newly_touched(self) -> bool:
        """A finger that stays, or rain on one sensor, starts no further attempts."""
        before, self._touching = self._touching, (self.reader.capture(), self.ecg.touched())
        return any(now and not then for then, now in zip(before, self._touching, strict=True))

    def settle(self, mark: int) -> None:
        """After an attempt: a touch that has lasted since the ECG's mark starts no other."""
        with suppress(DeviceError):  # the next poll reports it
            self.newly_touched()
            heard = self.ecg.since(mark)
            if np.isnan(heard.samples).sum() > _LET_GO_SECONDS * heard.rate:
                self._touching = (self._touching[0], False)

    def close(self) -> None:
        self.reader.close()
        self.ecg.close()
        self.camera.close()

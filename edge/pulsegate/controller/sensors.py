"""The three sensors of a door."""

from dataclasses import dataclass

from pulsegate.devices.camera import PiCamera
from pulsegate.devices.ecg import EcgFrontEnd
from pulsegate.devices.reader import FingerprintReader

POLL_SECONDS = 0.05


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

    def close(self) -> None:
        self.reader.close()
        self.ecg.close()
        self.camera.close()

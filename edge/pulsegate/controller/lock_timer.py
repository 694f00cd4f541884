"""Relocks on a thread of its own, so that no sensor, model or disk can hold the door open."""

import logging
import threading
import time
from collections.abc import Callable

from pulsegate.access.door import Door
from pulsegate.devices.lock import LockPin
from pulsegate.errors import DeviceError

_log = logging.getLogger(__name__)
_RETRY_SECONDS = 0.2


class LockTimer:
    def __init__(
        self, pin: LockPin, door: Door, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._pin, self._door, self._clock = pin, door, clock
        self._released = self._closing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._keep_time, name="lock", daemon=True)
        self._thread.start()

    def release(self) -> None:
        with self._changed:
            if self._closing:
                raise DeviceError("the controller is stopping")
            self._door.grant(self._clock())
            self._released = True
            self._changed.notify_all()
            self._pin.drive(True)

    def wait_until_locked(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._released)

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()
        if self._released:
            self._pin.drive(False)
            self._released = False

    def _keep_time(self) -> None:
        with self._changed:
            while not self._closing:
                wait = self._door.next_change(self._clock())
                if self._released and wait is None:
                    try:
                        self._pin.drive(False)
                        self._released = False
                        self._changed.notify_all()
                    except DeviceError as fault:
                        _log.error("%s", fault)
                        wait = _RETRY_SECONDS
                self._changed.wait(wait)

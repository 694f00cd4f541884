"""A simulated serial device: a thread at the far end of a pseudo-terminal."""

import os
import select
import termios
import threading
import tty
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress


class SerialDevice(ABC):
    def __init__(self, speed: float) -> None:
        """`speed` is simulated seconds to a real one."""
        self.speed = speed
        self.powered = True
        self.spoil: Callable[[bytes], bytes] = lambda data: data  # what the wire does to each write
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)
        self._thread.start()

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            os.close(self._near)
            os.close(self._far)

    @abstractmethod
    def _run(self) -> None:
        """Behave as the device until `_closing` is set."""

    def _host_uses(self, baud: int) -> bool:
        return bool(termios.tcgetattr(self._far)[4] == getattr(termios, f"B{baud}"))

    def _receive(self) -> bytes:
        ready = select.select([self._near], [], [], 0.05)[0]
        data = os.read(self._near, 4096) if ready else b""
        return data if self.powered else b""

    def _send(self, data: bytes, patience: float = 0) -> None:
        """As on a wire, what the host does not take in time is lost."""
        data = self.spoil(data)
        while self.powered and data and select.select([], [self._near], [], patience)[1]:
            with suppress(BlockingIOError):
                data = data[os.write(self._near, data) :]

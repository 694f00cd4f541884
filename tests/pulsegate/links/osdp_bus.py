"""A real control panel on a pseudo-terminal."""

import os
import tty
from contextlib import contextmanager, suppress

import osdp

KEY, ADDRESS = bytes(range(7, 23)), 5


class Bus(osdp.Channel):
    def __init__(self):
        self.near, self.far = os.openpty()
        tty.setraw(self.far)
        os.set_blocking(self.near, False)
        self.heard, self.is_cut, self.is_tampered = b"", False, False
        self.other_traffic = b""  # that comes before each command

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            self.heard += (data := os.read(self.near, max_bytes))
            return data
        return b""

    def write(self, buf):
        if not self.is_cut:
            os.write(self.near, self.other_traffic + buf)
        return len(buf)

    def flush(self):
        self.read(4096)


@contextmanager
def control_panel(bus, key=KEY):
    flags = [osdp.LibFlag.EnforceSecure] if key else []
    panel = osdp.ControlPanel(
        [osdp.PDInfo(ADDRESS, bus, scbk=key, flags=flags)], osdp.LogLevel.Critical
    )
    panel.start()
    try:
        yield panel
    finally:
        panel.teardown()

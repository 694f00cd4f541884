"""A simulated ECG front end: an Uno that samples an AD8232 and streams numbered lines."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator

import numpy as np

from pulsegate.devices.ecg_protocol import COUNTER_WRAP
from pulsegate.recognition.traits.ecg.signal import Recording, resample
from pulsegate.sim.serial_line import SerialDevice

_COUNTS_PER_VOLT = 1023 / 5.0  # the Uno measures against its own 5 V
_UPPER_RAIL = round(3.3 * _COUNTS_PER_VOLT)  # the AD8232 runs on 3.3 V
_COUNTS_PER_MILLIVOLT = 1.1 * _COUNTS_PER_VOLT  # a gain of 1100
_MAINS_HZ = 50
_STALE_BYTES = 64  # that the Uno's USB chip still holds when the port is opened
_BOOTLOADER_SECONDS = 1.4
_USB_SECONDS = 0.02  # from opening the port to its first bytes
_BATCH_SECONDS, _IDLE_BATCH_SECONDS = 0.01, 0.05


class SimulatedFrontEnd(SerialDevice):
    def __init__(self, rate: int = 250, speed: float = 1) -> None:
        self.rate = rate
        self.chatters = False  # whether the lead-off flag follows the mains, as with two electrodes
        self.resets = 0
        self._signal: Iterator[float] = iter(())
        self._touched_at = 0.0
        self._is_touched = False
        self._touch = threading.Event()
        self._started_at, self._counter = time.monotonic(), 0
        self._unread = deque(b"".join(map(self._line, range(900, 910))), maxlen=_STALE_BYTES)
        super().__init__(speed)

    def touch(self, recording: Recording) -> None:
        """Play a recording in millivolts, from now on. The leads are off once it ends."""
        samples = self.digitise(recording).samples.tolist()
        self._touched_at = time.monotonic()
        self._signal = iter(samples)
        self._touch.set()

    def digitise(self, recording: Recording) -> Recording:
        millivolts = resample(recording.samples, recording.rate, self.rate)
        counts = _UPPER_RAIL / 2 + _COUNTS_PER_MILLIVOLT * (millivolts - np.nanmedian(millivolts))
        return Recording(np.clip(counts, 0, _UPPER_RAIL).round(), self.rate)

    def let_go(self) -> None:
        self._signal = iter(())

    def reset(self) -> None:
        """The bootloader is silent for a while, and then the sketch counts from the start."""
        self.resets += 1
        self._started_at, self._counter = time.monotonic() + _BOOTLOADER_SECONDS / self.speed, 0

    def _run(self) -> None:
        was_open = False
        while not self._closing.is_set():
            is_open = self._is_open()
            if is_open and not was_open:
                self._closing.wait(_USB_SECONDS)
                self._send(bytes(self._unread))
                self.reset()
            was_open = is_open
            if lines := self._lines_due():
                self._unread.extend(lines[-_STALE_BYTES:])
                self._send(lines)
            idle_seconds = max(_IDLE_BATCH_SECONDS / self.speed, _BATCH_SECONDS)
            self._touch.wait(_BATCH_SECONDS if self._is_touched else idle_seconds)
            self._touch.clear()

    def _lines_due(self) -> bytes:
        due = int((time.monotonic() - self._started_at) * self.speed * self.rate)
        # Samples from before the touch must not carry the signal, or it would arrive early.
        first_touched = (self._touched_at - self._started_at) * self.speed * self.rate
        lines = []
        while self._counter < due:
            self._counter += 1
            value = next(self._signal, math.nan) if self._counter >= first_touched else math.nan
            lines.append(self._line(self._counter, value))
        return b"".join(lines)

    def _line(self, counter: int, value: float = math.nan) -> bytes:
        self._is_touched = not math.isnan(value)
        lead_off = not self._is_touched
        if self.chatters:
            lead_off = counter * _MAINS_HZ % self.rate < self.rate / 2
        reading = round(value) if self._is_touched else _UPPER_RAIL
        return b"%d,%d,%d\r\n" % (counter % COUNTER_WRAP, reading, lead_off)

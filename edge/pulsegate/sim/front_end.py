"""A simulated ECG front end: a 10-bit converter behind an AD8232, streaming numbered lines."""

import time
from collections.abc import Iterator

import numpy as np

from pulsegate.devices.ecg_protocol import COUNTER_WRAP
from pulsegate.recognition.traits.ecg.signal import Recording, resample
from pulsegate.sim.serial_line import SerialDevice

_FULL_SCALE = 1023
_COUNTS_PER_MILLIVOLT = 341  # a gain of 1100 into 3.3 V


class SimulatedFrontEnd(SerialDevice):
    def __init__(self, rate: int = 250, speed: float = 1) -> None:
        self.rate = rate
        self._signal: Iterator[float] = iter(())
        super().__init__(speed)

    def touch(self, recording: Recording) -> None:
        """Play a recording in millivolts. The leads are off once it ends."""
        self._signal = iter(self.digitise(recording).samples.tolist())

    def digitise(self, recording: Recording) -> Recording:
        millivolts = resample(recording.samples, recording.rate, self.rate)
        counts = _FULL_SCALE / 2 + _COUNTS_PER_MILLIVOLT * (millivolts - np.nanmedian(millivolts))
        return Recording(np.clip(counts, 0, _FULL_SCALE).round(), self.rate)

    def let_go(self) -> None:
        self._signal = iter(())

    def _run(self) -> None:
        started, sent = time.monotonic(), 0
        while not self._closing.wait(0.01):
            due = int((time.monotonic() - started) * self.speed * self.rate)
            self._send(b"".join(self._line(counter) for counter in range(sent, due)))
            sent = due

    def _line(self, counter: int) -> bytes:
        value = next(self._signal, np.nan)
        lead_off = bool(np.isnan(value))
        reading = _FULL_SCALE if lead_off else round(value)
        return b"%d,%d,%d\r\n" % (counter % COUNTER_WRAP, reading, lead_off)

"""Driver for the serial ECG front end. A thread keeps the last minute of samples."""

import math
import threading
import time
from collections import deque
from itertools import islice

import numpy as np
import serial

from pulsegate.arrays import Array
from pulsegate.devices.ecg_protocol import BAUD, UNTIMED_BAUD, SampleParser, is_untimed
from pulsegate.devices.port import open_port, port_errors, read_some
from pulsegate.errors import DeviceError
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.settings import EcgSettings

_KEPT_SECONDS = 60
_BOOT_SECONDS = 3.0  # opening an Arduino's port restarts it
# Lines from before that restart wait in the board's USB chip: 64 bytes on an Uno, more on clones.
_STALE_BYTES = 640
_SILENT_SECONDS = 1.0
_RETRY_SECONDS = 0.5
_BATCH_SECONDS, _IDLE_BATCH_SECONDS = 0.01, 0.08
_SNIFF_SECONDS = 0.3
_HEAD_START_SECONDS = 0.5  # of contact from before the controller noticed it
_CONTACT_SECONDS = 0.1  # long enough to see through a lead-off flag that chatters with the mains
_CONTACT_SHARE = 0.8  # of the samples in that time


class EcgFrontEnd:
    def __init__(self, settings: EcgSettings) -> None:
        self._settings = settings
        self._samples: deque[float] = deque(maxlen=_KEPT_SECONDS * settings.rate_hz)
        self.received = 0  # samples so far
        self._fault = ""
        self._broken_at = -1  # the count of samples at the last fault
        self._turn = threading.Lock()
        self._heard, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._listen, name="ecg", daemon=True)
        self._thread.start()

    def mark(self) -> int:
        """The stream's present position, to pass to `since`.

        Raises while the front end is at fault.
        """
        self._heard.wait()
        with self._turn:
            if self._fault:
                raise DeviceError(self._fault)
            return self.received

    def contact_mark(self) -> int:
        """The stream's position at the start of a contact that has only just been made."""
        self.mark()
        with self._turn:
            unbroken = self.received - self._broken_at - 1
            count = max(min(round(_HEAD_START_SECONDS * self._settings.rate_hz), unbroken), 0)
            contact = np.isfinite(self._newest(count))
            return self.received - int(np.logical_and.accumulate(contact[::-1]).sum())

    def since(self, mark: int) -> Recording:
        """The recording since a position in the stream.

        Raises if the stream has broken since then.
        """
        with self._turn:
            if self._fault or self._broken_at >= mark:
                raise DeviceError(self._fault or "the ECG stream broke off; check its cable")
            return Recording(self._newest(self.received - mark), self._settings.rate_hz)

    def latest(self, seconds: float) -> Array:
        with self._turn:
            return self._newest(round(seconds * self._settings.rate_hz))

    def touched(self) -> bool:
        self.mark()
        recent = self.latest(_CONTACT_SECONDS)
        return bool(np.count_nonzero(np.isfinite(recent)) > _CONTACT_SHARE * len(recent))

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _newest(self, count: int) -> Array:
        return np.fromiter(islice(reversed(self._samples), count), float)[::-1]

    def _listen(self) -> None:
        while not self._closing.is_set():
            try:
                with port_errors("ECG front end", self._settings.port):
                    self._stream()
            except Exception as error:
                # If this thread ended, the last samples would stand for ever.
                fault = f"the ECG driver failed: {error!r}"
                if isinstance(error, DeviceError):
                    fault = str(error)
                with self._turn:
                    self._fault, self._broken_at = fault, self.received
                self._heard.set()
                self._closing.wait(_RETRY_SECONDS)

    def _stream(self) -> None:
        with open_port(self._settings.port, BAUD) as port:
            parser, deadline = SampleParser(), time.monotonic() + _BOOT_SECONDS
            pause, bytes_heard = _BATCH_SECONDS, 0
            while not self._closing.wait(pause):
                data = read_some(port)
                fresh = data[max(_STALE_BYTES - bytes_heard, 0) :]
                bytes_heard += len(data)
                try:
                    samples = parser.feed(fresh)
                except DeviceError:
                    # The sketch is running, and opening the port again would only reset it.
                    with self._turn:
                        self._broken_at = self.received
                    parser, samples = SampleParser(), []
                if samples:
                    pause = _IDLE_BATCH_SECONDS if math.isnan(samples[-1]) else _BATCH_SECONDS
                    deadline = time.monotonic() + _SILENT_SECONDS
                    self._keep(samples)
                elif time.monotonic() > deadline:
                    raise DeviceError(self._no_samples(port, sniff=bool(self._fault)))

    def _keep(self, samples: list[float]) -> None:
        with self._turn:
            self._samples.extend(samples)
            self.received += len(samples)
            self._fault = ""
        self._heard.set()

    def _no_samples(self, port: serial.Serial, sniff: bool) -> str:
        where = f"the ECG front end on {self._settings.port}"
        if sniff or not self.received:
            port.baudrate = UNTIMED_BAUD
            port.reset_input_buffer()
            self._closing.wait(_SNIFF_SECONDS)
            if is_untimed(read_some(port)):
                return f"{where} runs SparkFun's untimed sketch; flash firmware/pulsegate_ecg"
        return f"no samples from {where}; check its cable and firmware"

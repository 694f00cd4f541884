"""The ECG front end's lines, `counter,value,lead_off`. No port and no clock."""

import math
import re

from pulsegate.errors import DeviceError

BAUD = 115_200
UNTIMED_BAUD = 9600
COUNTER_WRAP = 65_536
_LINE = re.compile(rb"(\d{1,5}),(\d{1,5}),([01])\r?")
_MAX_LINE = 32
_MAX_LOST = 25  # samples in a row
_CHATTER = 10  # samples: with two electrodes the lead-off flag can follow the mains
_FULL_SCALE = 1023


def is_untimed(data: bytes) -> bool:
    """Whether these are lines of SparkFun's sketch, whose rate depends on their length."""
    return bool(re.search(rb"\n((\d{1,4}|!)\r\n){8}", data))


class SampleParser:
    """Turns bytes into samples. A lost sample, or one with a lead off, is NaN."""

    def __init__(self) -> None:
        self._partial: bytes | None = None  # None until the first line break
        self._counter: int | None = None
        self._flagged = _CHATTER  # samples in a row with the lead-off flag

    def feed(self, data: bytes) -> list[float]:
        *lines, rest = ((self._partial or b"") + data).split(b"\n")
        if self._partial is None:
            if not lines:
                return []
            del lines[0]  # the port may have been opened in the middle of it
        self._partial = rest[:_MAX_LINE]
        samples: list[float] = []
        for fields in filter(None, map(_LINE.fullmatch, lines)):
            counter, value, lead_off = map(int, fields.groups())
            lost = 0 if self._counter is None else (counter - self._counter - 1) % COUNTER_WRAP
            self._counter = counter
            if lost > _MAX_LOST:
                raise DeviceError("the ECG front end restarted or lost samples; check its cable")
            self._flagged = self._flagged + 1 if lead_off else 0
            is_off = lead_off and (self._flagged >= _CHATTER or not 0 < value < _FULL_SCALE)
            samples += [math.nan] * lost + [math.nan if is_off else value]
        return samples

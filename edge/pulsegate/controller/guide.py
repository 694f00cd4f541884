"""The line between a job on the sensors and whoever asked: prompts out, a cancellation in."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from pulsegate.arrays import Array
from pulsegate.errors import CancelledError
from pulsegate.prompts import Prompt

POLL_SECONDS = 0.05
PATIENCE_SECONDS = 20.0


@dataclass
class Guide:
    prompt: Callable[[Prompt], None] = lambda prompt: None
    patience: float = PATIENCE_SECONDS  # for a person to do as they are asked
    cancelled: threading.Event = field(default_factory=threading.Event)
    stopping: threading.Event = field(default_factory=threading.Event)  # the whole controller
    taken: set[str] = field(default_factory=set)  # the traits that an attempt has a sample of
    step: str = ""  # the kind of sample that is being taken
    preview: Array | None = None  # the camera's latest frame
    latest_ecg: Callable[[int], Array] | None = None  # gives the last seconds that were heard

    def pause(self, seconds: float) -> None:
        if self.cancelled.wait(seconds) or self.stopping.is_set():
            raise CancelledError("cancelled")

    def wait_for(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (self.patience if seconds is None else seconds)
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.pause(POLL_SECONDS)
        return True

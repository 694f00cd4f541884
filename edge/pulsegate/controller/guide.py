"""The line between the sensors and whoever has borrowed them: prompts out, a cancellation in."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from pulsegate.arrays import Array
from pulsegate.errors import CancelledError

POLL_SECONDS = 0.05
PATIENCE_SECONDS = 20.0


@dataclass
class Guide:
    prompt: Callable[[str], None] = lambda text: None
    source: str = "sensors"  # who is asking, for the log
    patience: float = PATIENCE_SECONDS  # for a person to do as they are asked
    cancelled: threading.Event = field(default_factory=threading.Event)
    step: str = ""  # the trait that is being taken
    preview: Array | None = None  # the camera's latest frame

    def pause(self, seconds: float) -> None:
        if self.cancelled.wait(seconds):
            raise CancelledError("cancelled")

    def wait_for(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (self.patience if seconds is None else seconds)
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.pause(POLL_SECONDS)
        return True

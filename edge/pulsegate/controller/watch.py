"""One camera during one attempt: keeps the best frame, by quality alone, for the next look."""

import threading
import time

import cv2

from pulsegate.arrays import Array
from pulsegate.devices.camera import Camera
from pulsegate.operations.recogniser import Probe, Recogniser

_FRAME_GAP = 0.1
_GAP_WHEN_FAIR = 0.6  # a fair frame is seldom bettered, and the CPU is needed elsewhere
_FIRST_LOOK_AT, _WAKE_AT, _LAST_LOOK_AT = 1.5, 5.0, 6.0  # seconds


def sample_of(trait: str, frame: Array) -> Array:
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if trait == "iris" else frame


class Watch:
    def __init__(
        self, recogniser: Recogniser, trait: str, camera: Camera, keeps_frames: bool
    ) -> None:
        self._keeps_frames = keeps_frames
        self._recogniser, self._trait, self._camera = recogniser, trait, camera
        self._matcher = recogniser.traits[trait]
        self.looks_left = self._matcher.looks
        self.has_seen = self.was_fair = False
        self._turn = threading.Lock()
        self._best: tuple[Probe, Array | None] | None = None  # since the last look
        self._is_resting = False  # after a fair look, so that the finger has the processor

    def run(self, stop: threading.Event) -> None:
        while True:
            pause = _FRAME_GAP if self._is_resting or not self.looks_left else self._take_frame()
            if stop.wait(pause):
                return

    def _take_frame(self) -> float:
        """Returns the pause before the next, which leaves a slow processor to the other traits."""
        frame, started = sample_of(self._trait, self._camera.frame()), time.monotonic()
        probe = self._recogniser.probe(self._trait, frame)
        with self._turn:
            if self._best is None or probe.quality >= self._best[0].quality:
                self._best = probe, frame if self._keeps_frames else None
            self.was_fair |= probe.quality >= self._matcher.fair_quality
            self.has_seen = True
        return max(
            _GAP_WHEN_FAIR if self.was_fair else _FRAME_GAP, 2 * (time.monotonic() - started)
        )

    def is_due(self, seconds: float, others_are_in: bool) -> bool:
        """The last of several looks waits for a better frame, and so does an only look."""
        best = self._best[0] if self._best else None
        self._is_resting &= seconds < _WAKE_AT
        if not (self.looks_left and best and best.template):
            return False
        is_fair = best.quality >= self._matcher.fair_quality
        if self.looks_left < self._matcher.looks:
            return seconds >= _LAST_LOOK_AT
        return (is_fair and seconds >= _FIRST_LOOK_AT) or (others_are_in and self.looks_left > 1)

    def look(self) -> tuple[Probe, Array | None] | None:
        with self._turn:
            best, self._best = self._best, None
        self.looks_left -= bool(self.looks_left and best and best[0].template)
        self._is_resting = self.was_fair
        return best

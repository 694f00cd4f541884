"""One attempt on the live sensors: all three capture at once while the evidence is weighed."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from types import TracebackType
from typing import Self

from pulsegate.controller.sensors import POLL_SECONDS, Sensors
from pulsegate.errors import DeviceError
from pulsegate.liveness.gate import MAX_SECONDS, Gate, Verdict
from pulsegate.operations.attempt import Attempt, conclude
from pulsegate.operations.decision import Decision
from pulsegate.operations.recogniser import Probe, Recogniser

_SECOND_LOOK_AT = 6.0  # seconds; the first look at the eye comes when the gate passes
_FRAME_GAP = 0.1
_TICK = 0.01
_LATE_SECONDS = 4.0


class Capture:
    """Leaving the context waits for the sensors to come to rest, so act on the decision first."""

    def __init__(self, recogniser: Recogniser, sensors: Sensors) -> None:
        self._recogniser, self._sensors = recogniser, sensors
        self._workers = ThreadPoolExecutor(2, "capture")
        self._stop = threading.Event()
        self._turn = threading.Lock()
        self._best_frame: Probe | None = None  # since the last look

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        self._stop.set()
        self._workers.shutdown()

    def decide(self, attempt: Attempt, stopping: Callable[[], bool]) -> Decision:
        """The ECG's samples are the attempt's clock. Any sensor's fault is raised."""
        mark, gate = self._sensors.ecg.mark(), Gate(self._recogniser.models)
        deadline = time.monotonic() + MAX_SECONDS + _LATE_SECONDS
        finger: Future[Probe | None] | None = self._workers.submit(self._read_finger)
        camera = self._workers.submit(self._watch_eye)
        look_times, last_state = [_SECOND_LOOK_AT, 0.0], None
        while (recording := self._sensors.ecg.since(mark)).seconds < MAX_SECONDS:
            if time.monotonic() > deadline or stopping():
                raise DeviceError("stopped" if stopping() else "the ECG is slower than its rate_hz")
            if camera.done():
                camera.result()
            if finger and finger.done():
                self._offer(attempt, "fingerprint", finger.result())
                finger = None
            liveness = gate.judge(recording)
            due = look_times and recording.seconds >= look_times[-1]
            if liveness.live and not finger and due and self._look(attempt):
                look_times.pop()
            if (state := (liveness.live, finger, len(look_times))) != last_state:
                last_state = state
                awaited = ["ecg"] + ["fingerprint"] * bool(finger) + ["sclera"] * bool(look_times)
                if decision := attempt.decide(liveness, awaited):
                    return decision
            time.sleep(_TICK)
        self._stop.set()
        heard = recording.between(0, MAX_SECONDS)
        attempt.offer("ecg", self._recogniser.probe("ecg", heard))
        return self._finish(attempt, gate.judge(heard), finger, camera)

    def _finish(
        self,
        attempt: Attempt,
        liveness: Verdict,
        finger: Future[Probe | None] | None,
        camera: Future[None],
    ) -> Decision:
        if finger:
            self._offer(attempt, "fingerprint", finger.result())
        camera.result()
        self._look(attempt)
        return conclude(attempt, liveness)

    def _look(self, attempt: Attempt) -> bool:
        """Offer the best frame since the last look. False if none was usable."""
        with self._turn:
            frame, self._best_frame = self._best_frame, None
        self._offer(attempt, "sclera", frame)
        return bool(frame and frame.template)

    @staticmethod
    def _offer(attempt: Attempt, trait: str, probe: Probe | None) -> None:
        if probe:
            attempt.offer(trait, probe)

    def _read_finger(self) -> Probe | None:
        """A poor image is followed by another, for as long as the attempt lasts."""
        reader, probe = self._sensors.reader, None
        while not self._stop.is_set() and not (probe and probe.template):
            if reader.capture():
                probe = self._recogniser.probe("fingerprint", reader.upload())
            else:
                self._stop.wait(POLL_SECONDS)
        return probe

    def _watch_eye(self) -> None:
        while True:
            probe = self._recogniser.probe("sclera", self._sensors.camera.frame())
            with self._turn:
                if self._best_frame is None or probe.quality >= self._best_frame.quality:
                    self._best_frame = probe
            if self._stop.wait(_FRAME_GAP):
                return

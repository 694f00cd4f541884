"""One attempt on the live sensors: all capture at once while the evidence is weighed."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from types import TracebackType
from typing import Self

import numpy as np

from pulsegate.arrays import Array
from pulsegate.controller.guide import POLL_SECONDS, Guide
from pulsegate.controller.watch import Watch
from pulsegate.devices.sensors import Sensors
from pulsegate.errors import DeviceError
from pulsegate.operations.attempt import NO_ECG, Attempt, conclude
from pulsegate.operations.decision import Decision
from pulsegate.operations.recogniser import Probe, Recogniser
from pulsegate.recognition.liveness.gate import MAX_SECONDS, Gate
from pulsegate.recognition.traits.ecg.signal import Recording

_TICK = 0.01
_LATE_SECONDS = 4.0
_CONTACT_LAG_SECONDS = 0.3
HOLD_STILL = "Hold still"
LOOK_PROMPTS = {
    "sclera": "Look at the target",
    "face": "Look at the camera",
    "iris": "Bring one eye to the infrared camera",
}


class Capture:
    """Leaving the context waits for the sensors to come to rest, so act on the decision first."""

    def __init__(
        self,
        recogniser: Recogniser,
        sensors: Sensors,
        guide: Guide,
        pace: float,
        keeps_samples: bool = False,
    ) -> None:
        """`pace` is the real seconds in one of the sensors', and 1 outside the bench."""
        self._recogniser, self._sensors, self._guide, self._pace = recogniser, sensors, guide, pace
        self._workers = ThreadPoolExecutor(1 + len(sensors.cameras), "capture")
        self._stop = threading.Event()
        self._watches = {
            trait: Watch(recogniser, trait, camera, keeps_samples)
            for trait, camera in sensors.cameras.items()
        }
        self._cameras: list[Future[None]] = []
        self._finger: Future[tuple[Probe, Array] | None] | None = None
        self._gate = Gate(recogniser.models)
        self._heard: Recording | None = None
        self._mark, self._prompt, self._finished = 0, "", False
        self._started_at = self.decided_at = time.monotonic()
        self.liveness = NO_ECG
        self.attempt: Attempt | None = None
        self.decision: Decision | None = None
        self.samples: dict[str, list[Array | Recording]] = {}  # those that were offered

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        self._stop.set()
        self._workers.shutdown()

    def decide(self, attempt: Attempt) -> Decision:
        """As early as the rules allow. Any sensor's fault is raised."""
        try:
            self.decision = self._decide(attempt)
        finally:
            self.decided_at = time.monotonic()
        return self.decision

    @property
    def seconds(self) -> float:
        """That the decision took."""
        return (self.decided_at - self._started_at) / self._pace

    def _decide(self, attempt: Attempt) -> Decision:
        self.attempt, ecg = attempt, self._sensors.ecg
        self._finger = self._workers.submit(self._read_finger)
        self._cameras = [self._workers.submit(w.run, self._stop) for w in self._watches.values()]
        self._mark, last_state = ecg.contact_mark() if ecg else 0, None
        while self._gather():
            awaited = ["fingerprint"] * bool(self._finger)
            awaited += [trait for trait, watch in self._watches.items() if watch.looks_left]
            if ecg and (not self.liveness.live or "ecg" in self._recogniser.settings.traits):
                awaited.append("ecg")
            looks = [(watch.looks_left, watch.has_seen) for watch in self._watches.values()]
            if (state := (self.liveness.live, awaited, looks)) != last_state:
                last_state, decision = state, attempt.decide(self.liveness, awaited)
                if decision and all(watch.has_seen for watch in self._watches.values()):
                    return decision
            self._guide.pause(_TICK)
        self.finish()
        return conclude(attempt, self.liveness)

    def finish(self, until_let_go: bool = False) -> None:
        """Offer all that the whole time brings, even after an early decision."""
        ecg = self._sensors.ecg
        while not self._finished and self._gather():
            if until_let_go and not (ecg and ecg.touched()):
                break
            self._guide.pause(_TICK)
        if self._finished:
            return
        self._finished = True
        self._stop.set()
        if self._finger:
            self._offer("fingerprint", self._finger.result())
        for camera, (trait, watch) in zip(self._cameras, self._watches.items(), strict=True):
            camera.result()
            if watch.looks_left:
                self._offer(trait, watch.look())
        if self._heard:
            is_used = "ecg" in self._recogniser.settings.traits
            probe = self._recogniser.probe("ecg", self._heard) if is_used else Probe(None)
            self._offer("ecg", (probe, self._heard))

    def _gather(self) -> bool:
        """Take in what has come. False once the time is up, which the ECG's samples measure."""
        elapsed = time.monotonic() - self._started_at
        seconds = elapsed / self._pace
        if ecg := self._sensors.ecg:
            recording = _from_contact(ecg.since(self._mark))
            is_late = elapsed > MAX_SECONDS * max(self._pace, 1) + _LATE_SECONDS
            if is_late and recording.seconds < MAX_SECONDS:
                raise DeviceError("the ECG is slower than its rate_hz")
            seconds, self._heard = recording.seconds, recording.between(0, MAX_SECONDS)
            self.liveness = self._gate.judge(self._heard)
        for camera in self._cameras:
            if camera.done():
                camera.result()
        if self._finger and self._finger.done():
            self._offer("fingerprint", self._finger.result())
            self._finger = None
        others_are_in = not self._finger and (self.liveness.live or not ecg)
        for trait, watch in self._watches.items():
            if seconds < MAX_SECONDS and watch.is_due(seconds, others_are_in):
                self._offer(trait, watch.look())
        unseen = (LOOK_PROMPTS[t] for t, watch in self._watches.items() if not watch.was_fair)
        if not self.decision and self._prompt != (prompt := next(unseen, HOLD_STILL)):
            self._prompt = prompt
            self._guide.prompt(prompt)
        return seconds < MAX_SECONDS

    def _offer(self, trait: str, taken: tuple[Probe, Array | Recording | None] | None) -> None:
        if taken and self.attempt:
            self.attempt.offer(trait, taken[0])
            if taken[1] is not None:
                self.samples.setdefault(trait, []).append(taken[1])

    def _read_finger(self) -> tuple[Probe, Array] | None:
        """A poor image is followed by another, for as long as the attempt lasts."""
        reader, taken = self._sensors.reader, None
        while not self._stop.is_set() and not (taken and taken[0].template):
            if reader.capture():
                image = reader.upload()
                taken = self._recogniser.probe("fingerprint", image), image
            else:
                self._stop.wait(POLL_SECONDS)
        return taken


def _from_contact(recording: Recording) -> Recording:
    """Contact that is reported just after the finger's would cost the gate its first window."""
    start = recording.samples[: round(_CONTACT_LAG_SECONDS * recording.rate)]
    lag = np.logical_and.accumulate(np.isnan(start)).sum()
    return Recording(recording.samples[lag:], recording.rate)

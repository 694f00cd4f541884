"""Takes a person's enrolment samples from the sensors, prompt by prompt."""

import time
from collections.abc import Callable

from pulsegate.arrays import Array
from pulsegate.controller.sensors import POLL_SECONDS, Sensors
from pulsegate.errors import InputError, PoorSampleError
from pulsegate.operations.enrolment import Enrolment
from pulsegate.traits.ecg.signal import Recording

Prompt = Callable[[str], None]
PATIENCE_SECONDS = 20.0
_IMPRESSIONS, _FRAMES, _ECG_SECONDS = 3, 2, 20
_TRIES = 4
_OFFER_SECONDS = 6.0  # to bring the other hand or eye


def wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


class GuidedEnrolment:
    def __init__(self, sensors: Sensors, enrolment: Enrolment, prompt: Prompt, pace: float) -> None:
        """`pace` scales the time that the person is given to move."""
        self._sensors, self._enrolment, self._prompt = sensors, enrolment, prompt
        self._offer_seconds = _OFFER_SECONDS * pace

    def run(self) -> None:
        self._finger()
        self._prompt("Press a finger of the other hand, or wait to skip it")
        if wait_for(self._sensors.reader.capture, self._offer_seconds):
            self._finger()
        for which in ("one eye", "the other eye, or the same again"):
            self._prompt(f"Look at the target with {which}")
            time.sleep(self._offer_seconds / 2)
            for _ in range(_FRAMES):
                self._take("sclera", self._frame, 5 * _TRIES)
        self._take("ecg", self._heartbeat, _TRIES)

    def _finger(self) -> None:
        for _ in range(_IMPRESSIONS):
            self._take("fingerprint", self._impression, _TRIES)

    def _take(self, trait: str, sample: Callable[[], object], tries: int) -> None:
        hint = ""
        for _ in range(tries):
            try:
                self._enrolment.add(trait, sample())
                return
            except PoorSampleError as refusal:
                if hint != (hint := str(refusal)):
                    self._prompt(f"Once more: {hint}")
        raise InputError(f"no usable {trait} sample in {tries} tries: {hint}")

    def _impression(self) -> Array:
        reader = self._sensors.reader
        self._ask("Press the finger on the reader", reader.capture)
        time.sleep(self._offer_seconds / 20)  # the first contact is only the fingertip
        self._ask("Hold still", reader.capture)
        image = reader.upload()
        self._ask("Lift the finger", lambda: not reader.capture())
        return image

    def _frame(self) -> Array:
        time.sleep(self._offer_seconds / 12)
        return self._sensors.camera.frame()

    def _heartbeat(self) -> Recording:
        ecg = self._sensors.ecg
        self._ask(f"Hold both electrodes for {_ECG_SECONDS} seconds", ecg.touched)
        mark = ecg.mark()
        wait_for(lambda: ecg.since(mark).seconds >= _ECG_SECONDS, 1.5 * _ECG_SECONDS)
        return ecg.since(mark)

    def _ask(self, request: str, done: Callable[[], bool]) -> None:
        self._prompt(request)
        if not wait_for(done, PATIENCE_SECONDS):
            raise InputError(f"gave up after {PATIENCE_SECONDS:g} s: {request.lower()}")

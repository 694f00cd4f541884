"""Takes a person's enrolment samples from the sensors, prompt by prompt."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from pulsegate.arrays import Array
from pulsegate.controller.capture import LOOK_PROMPTS
from pulsegate.controller.guide import Guide
from pulsegate.controller.watch import sample_of
from pulsegate.devices.sensors import Sensors
from pulsegate.errors import DeviceError, InputError, PoorSampleError
from pulsegate.operations.enrolment import Enrolment
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.store.records import DURESS

_IMPRESSIONS, _FRAMES, _ECG_SECONDS = 3, 2, 20
_TRIES = 4
_OFFER_SECONDS = 6.0  # to bring the other hand or eye
_EYES = (" with one eye", " with the other eye, or the same again")
_POSES = {
    "sclera": _EYES,
    "face": ("", ", and smile"),
    "iris": ("", " again: the other, if you can"),
}


class GuidedEnrolment:
    def __init__(self, sensors: Sensors, enrolment: Enrolment, guide: Guide, pace: float) -> None:
        """`pace` scales the time that the person is given to move."""
        self._sensors, self._enrolment, self._guide = sensors, enrolment, guide
        self._offer_seconds = _OFFER_SECONDS * pace

    def run(self, traits: Iterable[str]) -> None:
        for trait in traits:
            self._guide.step = trait
            if trait in ("fingerprint", DURESS):
                self._fingers(trait)
            elif trait == "ecg":
                self._take(trait, self._heartbeat, _TRIES)
            else:
                self._pictures(trait)

    def _fingers(self, trait: str) -> None:
        which = "the duress finger" if trait == DURESS else "the finger"
        for _ in range(_IMPRESSIONS):
            self._take(trait, partial(self._impression, which), _TRIES)
        if trait == DURESS:
            return
        self._guide.prompt("Press a finger of the other hand, or wait to skip it")
        if self._guide.wait_for(self._sensors.reader.capture, self._offer_seconds):
            for _ in range(_IMPRESSIONS):
                self._take(trait, partial(self._impression, which), _TRIES)

    def _pictures(self, trait: str) -> None:
        for pose in _POSES[trait]:
            self._guide.prompt(LOOK_PROMPTS[trait] + pose)
            for _ in range(6):  # time to move, with a picture to aim by
                self._frame(trait)
            for _ in range(_FRAMES):
                self._take(trait, partial(self._frame, trait), 5 * _TRIES)
        self._guide.preview = None

    def _take(self, trait: str, sample: Callable[[], object], tries: int) -> None:
        hint = ""
        for _ in range(tries):
            try:
                self._enrolment.add(trait, sample())
                return
            except PoorSampleError as refusal:
                if hint != (hint := str(refusal)):
                    self._guide.prompt(f"Once more: {hint}")
        raise InputError(f"no usable {trait} sample in {tries} tries: {hint}")

    def _impression(self, which: str) -> Array:
        reader = self._sensors.reader
        self._ask(f"Press {which} on the reader", reader.capture)
        self._guide.pause(self._offer_seconds / 20)  # the first contact is only the fingertip
        with suppress(DeviceError):  # some USB adapters lose a byte of a long upload
            return self._upload()
        return self._upload()

    def _upload(self) -> Array:
        reader = self._sensors.reader
        self._ask("Hold still", reader.capture)
        image = reader.upload()
        self._ask("Lift the finger", lambda: not reader.capture())
        return image

    def _frame(self, trait: str) -> Array:
        self._guide.pause(self._offer_seconds / 12)
        self._guide.preview = frame = self._sensors.cameras[trait].frame()
        return sample_of(trait, frame)

    def _heartbeat(self) -> Recording:
        ecg = self._sensors.ecg
        assert ecg
        self._ask(f"Hold both electrodes for {_ECG_SECONDS} seconds", ecg.touched)
        mark = ecg.mark()
        self._guide.wait_for(lambda: ecg.since(mark).seconds >= _ECG_SECONDS, 1.5 * _ECG_SECONDS)
        return ecg.since(mark)

    def _ask(self, request: str, done: Callable[[], bool]) -> None:
        self._guide.prompt(request)
        if not self._guide.wait_for(done):
            raise InputError(
                f"gave up after {self._guide.patience:g} s: {request.lower()};"
                " if they did, check the sensor's power supply"
            )

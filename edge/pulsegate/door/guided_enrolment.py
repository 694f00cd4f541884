"""Takes a person's enrolment samples from the sensors, prompt by prompt."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from pulsegate import prompts
from pulsegate.arrays import Array
from pulsegate.devices.sensors import Sensors
from pulsegate.door.camera_watch import take_sample
from pulsegate.door.jobs import Guide
from pulsegate.errors import DeviceError, InputError, PoorSampleError
from pulsegate.people.enrolment import Enrolment
from pulsegate.prompts import Prompt, as_hint
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.recognition.traits.catalogue import DURESS, HEART, TRAITS, trait_of
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.trait import Sensor

_IMPRESSIONS = 3  # of each finger
_FRAMES, _AIMING_FRAMES = 2, 6  # of each pose
_ECG_SECONDS, _LONGEST_ECG_SECONDS = 20, 30
_LEAST_CONTACT_SHARE = 0.98  # of what was heard during the pictures, for it to be kept
_TRIES, _FRAME_TRIES = 4, 20
_OTHER_HAND_SECONDS = 6.0
_SETTLE_SECONDS = 0.3  # The first contact is only the fingertip.
_FRAME_GAP_SECONDS = 0.5


class GuidedEnrolment:
    def __init__(
        self, pipeline: Pipeline, sensors: Sensors, enrolment: Enrolment, guide: Guide, pace: float
    ) -> None:
        """`pace` scales the time that the person is given to move."""
        self._pipeline, self._sensors, self._enrolment = pipeline, sensors, enrolment
        self._guide, self._pace = guide, pace
        self._early_mark: int | None = None  # where the ECG stream stood before the pictures
        guide.latest_ecg = sensors.ecg.latest if sensors.ecg else None

    def run(self, kinds: Sequence[str]) -> None:
        """The heart is heard while the pictures are taken, as it is in an attempt."""
        for step, kind in enumerate(kinds):
            self._guide.step, self._guide.taken = kind, set()
            match TRAITS[trait_of(kind)].sensor:
                case Sensor.READER:
                    self._fingers(kind)
                case Sensor.ELECTRODES:
                    self._take(kind, self._heartbeat, _TRIES)
                case Sensor.CAMERA | Sensor.INFRARED_CAMERA:
                    if HEART in kinds[step:] and self._early_mark is None:
                        self._early_mark = self._start_hearing()
                    self._pictures(kind)

    def _fingers(self, kind: str) -> None:
        if kind == DURESS:
            self._one_finger(kind, prompts.PRESS_DURESS_FINGER)
            return
        self._one_finger(kind, prompts.PRESS_FINGER)
        self._guide.prompt(prompts.PRESS_OTHER_HAND)
        if self._guide.wait_for(self._sensors.reader.capture, _OTHER_HAND_SECONDS * self._pace):
            self._one_finger(kind, prompts.PRESS_FINGER)

    def _one_finger(self, kind: str, prompt: Prompt) -> None:
        for _ in range(_IMPRESSIONS):
            self._take(kind, partial(self._impression, prompt), _TRIES)

    def _pictures(self, trait: str) -> None:
        for pose in TRAITS[trait].enrolment_prompts:
            self._guide.taken = set()
            self._guide.prompt(pose)
            for _ in range(_AIMING_FRAMES):
                self._frame(trait)
            for _ in range(_FRAMES):
                self._take(trait, partial(self._frame_in_place, trait), _FRAME_TRIES)
                self._guide.taken = {trait}
        self._guide.preview = None

    def _take(self, kind: str, sample: Callable[[], object], tries: int) -> None:
        last_hint = ""
        for _ in range(tries):
            try:
                self._enrolment.add(kind, sample())
                return
            except PoorSampleError as refusal:
                if str(refusal) != last_hint:
                    last_hint = str(refusal)
                    self._guide.prompt(Prompt(as_hint(last_hint).code, f"Once more: {last_hint}"))
        raise InputError(f"no usable {kind} sample in {tries} tries: {last_hint}")

    def _impression(self, prompt: Prompt) -> Array:
        with suppress(DeviceError):  # Some USB adapters lose a byte of a long upload.
            return self._press(prompt)
        return self._press(prompt)

    def _press(self, prompt: Prompt) -> Array:
        """The reader holds the image, so the finger is lifted while that is uploaded."""
        reader = self._sensors.reader
        self._ask(prompt, reader.capture)
        self._guide.pause(_SETTLE_SECONDS * self._pace)
        self._ask(prompts.HOLD_STILL, reader.capture)
        self._guide.prompt(prompts.LIFT_FINGER)
        image = reader.upload()
        self._await(prompts.LIFT_FINGER, lambda: not reader.capture())
        return image

    def _frame(self, trait: str) -> Array:
        self._guide.pause(_FRAME_GAP_SECONDS * self._pace)
        self._guide.preview, sample = take_sample(
            self._pipeline, trait, self._sensors.cameras[trait]
        )
        return sample

    def _frame_in_place(self, trait: str) -> Array:
        """A blurred frame from the wrong distance can have a fair quality, and match badly."""
        sample, framing = self._frame(trait), self._sensors.cameras[trait].framing
        if move := self._pipeline.matchers[trait].way_to_move(sample, framing):
            raise PoorSampleError(move)
        return sample

    def _start_hearing(self) -> int:
        ecg = self._sensors.ecg
        assert ecg
        self._ask(prompts.RECORD_HEART, ecg.touched)
        return ecg.mark()

    def _heartbeat(self) -> Recording:
        """It begins afresh if they let go during the pictures, or were slow over them."""
        ecg, mark = self._sensors.ecg, self._start_hearing()
        assert ecg
        early_mark, self._early_mark = self._early_mark, None
        if early_mark is not None:
            with suppress(DeviceError):  # The stream may have broken off, and come back.
                heard = ecg.since(early_mark)
                is_unbroken = heard.in_contact().mean() >= _LEAST_CONTACT_SHARE
                if is_unbroken and heard.seconds <= _ECG_SECONDS:
                    mark = early_mark
        self._guide.wait_for(lambda: ecg.since(mark).seconds >= _ECG_SECONDS, _LONGEST_ECG_SECONDS)
        return ecg.since(mark)

    def _ask(self, prompt: Prompt, done: Callable[[], bool]) -> None:
        self._guide.prompt(prompt)
        self._await(prompt, done)

    def _await(self, prompt: Prompt, done: Callable[[], bool]) -> None:
        if not self._guide.wait_for(done):
            raise InputError(
                f"gave up after {self._guide.patience:g} s: {prompt.text.lower()};"
                " if they did, check the sensor's power supply"
            )

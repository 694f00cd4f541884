"""What a trait declares about itself. Reading this loads no model and no image library."""

from dataclasses import dataclass
from enum import Enum, auto

from pulsegate.prompts import Prompt


class Sensor(Enum):
    READER = auto()
    ELECTRODES = auto()
    CAMERA = auto()
    INFRARED_CAMERA = auto()


@dataclass(frozen=True)
class Trait:
    name: str
    option: str  # what commands, tables and pages call one of its samples
    noun: str  # what pages call it
    sample: str  # what a file of it holds, for the option's help
    sensor: Sensor
    prompt: Prompt  # asks a person to present it
    matcher: str  # its Matcher, as module:Class, imported only when a sample is to be matched
    enrolment_prompts: tuple[Prompt, ...] = ()  # for a camera: one for each pose to be enrolled
    focus_cm: float | None = None  # where its camera focuses, unless the settings say
    can_be_waived: bool = False

    @property
    def uses_camera(self) -> bool:
        return self.sensor in (Sensor.CAMERA, Sensor.INFRARED_CAMERA)

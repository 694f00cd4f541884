"""The face."""

from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.trait import Sensor, Trait

TRAIT = Trait(
    name="face",
    option="face",
    noun="face",
    sample="An image of a face",
    sensor=Sensor.CAMERA,
    prompt=Prompt("present_face", "Look at the camera"),
    enrolment_prompts=(
        Prompt("present_face", "Look at the camera"),
        Prompt("enrol_smile", "Look at the camera, and smile"),
    ),
    matcher=f"{__name__}.matcher:Face",
    focus_cm=50,
)

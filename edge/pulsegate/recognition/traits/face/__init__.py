"""The face."""

from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.trait import Sensor, Trait

TRAIT = Trait(
    name="face",
    option="face",
    sample="An image of a face",
    sensor=Sensor.CAMERA,
    prompt=Prompt("present_face", "Look at the camera"),
    matcher=f"{__name__}.matcher:Face",
    focus_cm=50,
)

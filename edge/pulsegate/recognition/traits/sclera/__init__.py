"""The vessels in the white of the eye."""

from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.trait import Sensor, Trait

TRAIT = Trait(
    name="sclera",
    option="eye",
    sample="A colour image of an eye",
    sensor=Sensor.CAMERA,
    prompt=Prompt("present_eye", "Look at the target"),
    matcher=f"{__name__}.matcher:Sclera",
    can_be_waived=True,
)

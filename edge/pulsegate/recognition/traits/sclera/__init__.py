"""The vessels in the white of the eye."""

from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.trait import Sensor, Trait

TRAIT = Trait(
    name="sclera",
    option="eye",
    noun="eye",
    sample="A colour image of an eye",
    sensor=Sensor.CAMERA,
    prompt=Prompt("present_eye", "Look at the target"),
    enrolment_prompts=(
        Prompt("enrol_first_eye", "Look at the target with one eye"),
        Prompt("enrol_second_eye", "Look at the target with the other eye, or the same again"),
    ),
    matcher=f"{__name__}.matcher:Sclera",
    can_be_waived=True,
)

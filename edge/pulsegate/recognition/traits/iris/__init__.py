"""The pattern of the iris."""

from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.trait import Sensor, Trait

TRAIT = Trait(
    name="iris",
    option="iris",
    noun="iris",
    sample="An infrared image of an eye",
    sensor=Sensor.INFRARED_CAMERA,
    prompt=Prompt("present_iris", "Bring one eye to the infrared camera"),
    enrolment_prompts=(
        Prompt("present_iris", "Bring one eye to the infrared camera"),
        Prompt("enrol_second_iris", "Bring the other eye, if you can, to the infrared camera"),
    ),
    matcher=f"{__name__}.matcher:Iris",
)

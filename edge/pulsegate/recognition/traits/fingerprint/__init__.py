"""The fingerprint."""

from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.trait import Sensor, Trait

TRAIT = Trait(
    name="fingerprint",
    option="finger",
    noun="finger",
    sample="A fingerprint image",
    sensor=Sensor.READER,
    prompt=Prompt("present_finger", "Rest a finger on the reader"),
    matcher=f"{__name__}.matcher:Fingerprint",
    can_be_waived=True,
)

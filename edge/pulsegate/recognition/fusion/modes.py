"""The modes, and the traits of each in the order of its evidence."""

from typing import Literal

from pulsegate.recognition.traits import ecg, face, fingerprint, iris, sclera

ModeName = Literal["sequential", "parallel", "border", "fingerprint"]
_TRAITS = {
    "sequential": (fingerprint.TRAIT, sclera.TRAIT, ecg.TRAIT),
    "parallel": (fingerprint.TRAIT, sclera.TRAIT, ecg.TRAIT),
    "border": (fingerprint.TRAIT, face.TRAIT, iris.TRAIT),
    "fingerprint": (fingerprint.TRAIT,),
}
MODE_TRAITS = {mode: tuple(trait.name for trait in traits) for mode, traits in _TRAITS.items()}
SAMPLE_NAMES = {trait.name: trait.option for traits in _TRAITS.values() for trait in traits}

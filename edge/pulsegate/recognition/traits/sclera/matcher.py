"""The vessels of the eye's white, from a colour frame in B, G, R order."""

from collections.abc import Sequence

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.traits.matcher import Matcher
from pulsegate.recognition.traits.sclera import TRAIT, quality
from pulsegate.recognition.traits.sclera.bracket import Bracket, bracket
from pulsegate.recognition.traits.sclera.landmarks import find_landmarks
from pulsegate.recognition.traits.sclera.locate import CutOut, find_eyes
from pulsegate.recognition.traits.sclera.vessels import vessel_map
from pulsegate.recognition.traits.template import Template


class Sclera(Matcher[Array]):
    name = TRAIT.name
    template_networks = ("sclera_mask", "sclera_vessels")
    fair_quality = 0.25
    looks = 2

    def extract(self, sample: Array) -> Template:
        """With two eyes in the frame the template holds both, and either may match."""
        eyes, hint = [], quality.NO_EYE
        for eye in find_eyes(self.models["sclera_mask"], sample):
            try:
                eyes.append(self._one_eye(eye))
            except PoorSampleError as refusal:
                hint = str(refusal)
        if not eyes:
            raise PoorSampleError(hint)
        best = max(eyes, key=lambda eye: eye.quality)
        parts = {name: np.concatenate([eye.parts[name] for eye in eyes]) for name in best.parts}
        return Template(parts, best.quality, best.hint)

    def compare(self, probe: Template, references: Sequence[Template]) -> Array:
        mine = Bracket(probe)
        return np.array([mine.score(Bracket(reference)) for reference in references])

    def _one_eye(self, eye: CutOut) -> Template:
        view = quality.View.of(eye)
        view.check()
        vessels = vessel_map(self.models["sclera_vessels"], eye.image)
        places, descriptors = find_landmarks(eye, vessels)
        grade = quality.assess(eye, view, vessels, len(places))
        parts = bracket(self.models["sclera_vessels"], eye, places, descriptors)
        return Template(parts, grade, view.hint())

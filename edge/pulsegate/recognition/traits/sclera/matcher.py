"""The vessels of the eye's white, from a colour frame in B, G, R order."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.traits.aiming import Framing, Sighting
from pulsegate.recognition.traits.matcher import Index, Matcher
from pulsegate.recognition.traits.sclera import TRAIT, quality, shortlist
from pulsegate.recognition.traits.sclera.bracket import (
    Bracket,
    bracket,
    brackets_of,
    coarsened,
    parts_of,
)
from pulsegate.recognition.traits.sclera.guidance import EyeReport, report_on
from pulsegate.recognition.traits.sclera.landmarks import find_landmarks, vessel_map
from pulsegate.recognition.traits.sclera.locate import CutOut, find_eyes
from pulsegate.recognition.traits.sclera.sighting import sight
from pulsegate.recognition.traits.template import Template

_COST_OF_TEN_TRIES = 1.25  # the rise in score that makes a stranger's match ten times rarer


class _Extracted(NamedTuple):
    bracket: Bracket
    quality: float
    hint: str


class Sclera(Matcher[Array]):
    name = TRAIT.name
    # The finder is not among these: it says only where to look, and the limbus fixes the cut-out.
    template_networks = ("sclera_mask", "sclera_vessels")
    fair_quality = 0.25
    looks = 2
    rescores = True
    finds_candidates = False

    def extract(self, sample: Array) -> Template:
        """Makes a frame's template.

        With two eyes in the frame it holds both, and either may match.
        """
        eyes, hint = [], quality.NO_EYE
        for eye in self.eyes_in(sample):
            try:
                eyes.append(self._one_eye(eye))
            except PoorSampleError as refusal:
                hint = str(refusal)
        if not eyes:
            raise PoorSampleError(hint)
        best = max(eyes, key=lambda eye: eye.quality)
        return Template(parts_of([eye.bracket for eye in eyes]), best.quality, best.hint)

    def compare(self, probe: Template, references: Sequence[Template]) -> Array:
        mine = brackets_of(probe.parts)
        return np.array([_best_pair(mine, brackets_of(each.parts)) for each in references])

    def for_storage(self, template: Template) -> Template:
        return replace(template, parts=coarsened(template.parts))

    def summarise(self, merged: Sequence[Template]) -> Template:
        return shortlist.summarise(merged)

    def index(self, references: Iterable[Template]) -> Index:
        return shortlist.LandmarkIndex(references)

    def eyes_in(self, frame: Array) -> list[CutOut]:
        return find_eyes(self.models["sclera_mask"], frame, self.models["sclera_finder"])

    def sight(self, sample: Array) -> Sighting:
        return sight(self.models["sclera_finder"], self.models["sclera_mask"], sample)

    def report(self, frame: Array, framing: Framing | None = None) -> EyeReport:
        """The iris's size, focus and glare, and what to change. `framing` is the camera's."""
        return report_on(self.eyes_in(frame), frame, framing or Framing())

    def way_to_move(self, sample: Array, framing: Framing) -> str:
        report = self.report(sample, framing)
        return report.advice if report.must_move else ""

    def _one_eye(self, eye: CutOut) -> _Extracted:
        view = quality.View.of(eye)
        view.check()
        vessels = vessel_map(self.models["sclera_vessels"], eye.image)
        places, descriptors = find_landmarks(eye, vessels)
        grade = quality.assess(eye, view, vessels, len(places))
        landmarks = bracket(self.models["sclera_vessels"], eye, places, descriptors)
        return _Extracted(landmarks, grade, view.hint())


def _best_pair(probe: Sequence[Bracket], reference: Sequence[Bracket]) -> float:
    """The score of the best pair of eyes, less what the further tries are worth.

    It compares eye against eye, as the calibration does.
    """
    scores = [mine.score(theirs) for mine in probe for theirs in reference]
    return max(max(scores) - _COST_OF_TEN_TRIES * math.log10(len(scores)), 0.0)

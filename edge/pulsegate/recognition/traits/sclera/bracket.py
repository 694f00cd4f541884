"""Glare hides all but the strongest vessels, and changes how those look.

So a template also holds the landmarks of a brighter copy, to meet a picture that has more glare.
"""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.models import Network
from pulsegate.recognition.traits.sclera.landmarks import find_landmarks
from pulsegate.recognition.traits.sclera.locate import CutOut
from pulsegate.recognition.traits.sclera.matching import Landmarks, match
from pulsegate.recognition.traits.sclera.quality import saturated
from pulsegate.recognition.traits.sclera.vessels import vessel_map
from pulsegate.recognition.traits.template import Template

_GAIN = 1.2
_MORE_GLARE = 0.15  # as a share of the sclera


def bracket(network: Network, eye: CutOut, places: Array, descriptors: Array) -> dict[str, Array]:
    """A template's parts. The brighter copy is left empty where it would show the same."""
    brighter = replace(eye, image=cv2.convertScaleAbs(eye.image, alpha=_GAIN))
    bright_places, bright_descriptors = places[:0], descriptors[:0]
    glare = _glare(eye)
    if _glare(brighter) - glare > _MORE_GLARE:
        vessels = vessel_map(network, brighter.image)
        bright_places, bright_descriptors = find_landmarks(brighter, vessels)
    return {
        "places": places,
        "descriptors": descriptors,
        "bright_places": bright_places,
        "bright_descriptors": bright_descriptors,
        "glare": np.array([glare], np.float32),
    }


def _glare(eye: CutOut) -> float:
    """In green, where vessels show most."""
    return float(saturated(eye)[:, 1].mean())


class Bracket:
    """A template made ready for matching."""

    def __init__(self, template: Template) -> None:
        parts = self._parts = template.parts
        self._plain = Landmarks(parts["places"], parts["descriptors"])
        self._glare = float(parts["glare"].mean())

    @cached_property
    def _bright(self) -> Landmarks:
        return Landmarks(self._parts["bright_places"], self._parts["bright_descriptors"])

    def score(self, other: "Bracket") -> float:
        dim, glaring = sorted((self, other), key=lambda each: each._glare)
        scores = [match(self._plain, other._plain)]
        if glaring._glare - dim._glare > _MORE_GLARE and len(dim._bright.places):
            scores.append(match(glaring._plain, dim._bright))
        return sum(scores) / len(scores)

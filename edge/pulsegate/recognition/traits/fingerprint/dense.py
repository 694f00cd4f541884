"""The `fingerprint` mode's matcher. It reads the same templates as the other modes' does."""

from collections.abc import Sequence

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint, case
from pulsegate.recognition.traits.fingerprint.minutiae import Minutiae
from pulsegate.recognition.traits.fingerprint.neighbours import WIDTH, neighbour_match
from pulsegate.recognition.traits.template import Template


class DenseFingerprint(Fingerprint):
    calibration_name = "fingerprint_dnn"
    scoring_networks = ("finger_judge", "finger_densenet", "finger_dnn")

    def _score(self, probe: Template, references: Sequence[Template]) -> Array:
        return self.models["finger_dnn"](pair_features(self.models, probe, references))


def pair_features(models: Models, probe: Template, references: Sequence[Template]) -> Array:
    """A row a reference: DenseNet features, minutiae measures, and last the judge's score."""
    maps, aligned = case(probe, references)
    dense = models["finger_densenet"](median_filtered(maps))
    neighbours = neighbour_match(Minutiae.of([probe], WIDTH), Minutiae.of(references, WIDTH))
    return np.column_stack([dense, aligned, neighbours, models["finger_judge"](maps, aligned)])


def median_filtered(maps: Array) -> Array:
    """Removes lone blocks of agreement, which two strangers share by chance."""
    planes = [cv2.medianBlur(plane, 3) for plane in maps.reshape(-1, *maps.shape[2:])]
    return np.reshape(planes, maps.shape)

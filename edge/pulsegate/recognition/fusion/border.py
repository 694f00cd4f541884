"""Finger, face and iris. A grant needs both the rules and the EGWO-SVM to allow it."""

from collections.abc import Iterable, Sequence

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.fusion.fuser import Fuser, Pairing
from pulsegate.recognition.fusion.rules import fisher, survives_any_theft
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.fingerprint.agreement import decode
from pulsegate.recognition.traits.template import Template
from pulsegate.recognition.traits.texture import lbp_histograms

ZONES = 16  # of each trait's LBP histograms
TOP_LEVEL = 6  # evidence beyond this is all alike to the SVM


class BorderFusion(Fuser):
    name = "border"

    def __init__(self, models: Models) -> None:
        super().__init__(models)
        self._svm = models["fusion_svm"]

    def margin(self, evidence: Array, textures: Array) -> float:
        """Positive where the SVM accepts this evidence, or would accept less of it.

        An RBF kernel does not rise with its inputs. Its best over all lesser evidence does, and
        so neither worse evidence nor a withheld trait can help.
        """
        lesser = np.indices((levels(evidence) + 1).tolist()).reshape(len(evidence), -1).T
        return float(self._svm(joined(lesser, textures)).max())

    def _fused_score(self, evidence: Array) -> Array:
        return np.where(survives_any_theft(evidence), fisher(evidence), 0)

    def _confirms(self, evidence: Array, pairings: Iterable[Pairing]) -> bool:
        textures = [texture_likeness(*pairing) for pairing in pairings]
        return self.margin(evidence, np.array(textures)) >= 0


def levels(evidence: Array) -> Array:
    return np.minimum(evidence, TOP_LEVEL).astype(int)


def joined(levels: Array, textures: Array) -> Array:
    """The SVM's rows: each trait's level, then its zones. At level zero a trait is missing."""
    zones = (textures * (levels > 0)[..., None]).reshape(len(levels), -1)
    return np.concatenate([levels, zones], axis=1, dtype=np.float32)


def texture_likeness(probes: Sequence[Template], references: Sequence[Template]) -> Array:
    """For each zone, how alike its closest two LBP histograms are, from 0 to 1."""
    if not probes or not references:
        return np.zeros(ZONES)
    mine, theirs = (np.array([_lbp(each) / 255 for each in side]) for side in (probes, references))
    return np.asarray(np.einsum("pzb,rzb->prz", mine, theirs).max(axis=(0, 1)))


def _lbp(template: Template) -> Array:
    """A finger's come from its ridge code, so one that was enrolled in another mode serves."""
    if "lbp" in template.parts:
        return template.parts["lbp"]
    ridges = decode(template)
    return lbp_histograms(ridges, (4, 4), np.abs(ridges))

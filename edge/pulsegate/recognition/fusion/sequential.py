"""Sequential fusion: after each trait the WOA-ANN says grant, deny or go on."""

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import Calibration
from pulsegate.recognition.fusion.fuser import Fuser
from pulsegate.recognition.fusion.rules import survives_any_theft
from pulsegate.recognition.models import Models


class SequentialFusion(Fuser):
    name = "sequential"
    staged = True
    network, curve = "fusion_ann", "fusion"

    def __init__(self, models: Models) -> None:
        super().__init__(models)
        self._network = models[self.network]
        self._calibration = Calibration.from_manifest(models.calibration(self.curve))

    def fuse(self, evidence: Array) -> Array:
        """One evidence for each person. More evidence in never gives less out."""
        return self._calibration(self._network(evidence.astype(np.float32)))

    def _fused_score(self, evidence: Array) -> Array:
        return np.where(survives_any_theft(evidence), self.fuse(evidence), 0)

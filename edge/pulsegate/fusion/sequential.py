"""Sequential fusion: after each trait the WOA-ANN says grant, deny or go on."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from pulsegate.arrays import Array
from pulsegate.calibration import MAX_EVIDENCE, Calibration
from pulsegate.fusion.rules import TRAITS, survives_any_theft
from pulsegate.models import Models


class Step(Enum):
    GRANT = auto()
    DENY = auto()
    GO_ON = auto()


@dataclass(frozen=True)
class Ruling:
    step: Step
    candidate: int | None = None  # the row that was granted


class SequentialFusion:
    def __init__(self, models: Models) -> None:
        self._network = models["fusion_ann"]
        self._calibration = Calibration.from_manifest(models.calibration("fusion"))

    def fuse(self, evidence: Array) -> Array:
        """One evidence for each person. More evidence in never gives less out."""
        return self._calibration(self._network(evidence.astype(np.float32)))

    def rule(self, evidence: Array, awaited: Collection[str], bar: float) -> Ruling:
        """`awaited` names the traits that may yet bring better evidence."""
        merit = self._merit(evidence)
        if merit.max(initial=0) >= bar:
            return Ruling(Step.GRANT, int(merit.argmax()))
        hoped = np.where([trait in awaited for trait in TRAITS], MAX_EVIDENCE, evidence)
        return Ruling(
            Step.GO_ON if awaited and self._merit(hoped).max(initial=0) >= bar else Step.DENY
        )

    def _merit(self, evidence: Array) -> Array:
        sound = np.clip(np.nan_to_num(evidence, nan=0, posinf=0), 0, MAX_EVIDENCE)
        return np.where(survives_any_theft(sound), self.fuse(sound), 0)

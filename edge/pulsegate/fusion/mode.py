"""The shape that every mode has: evidence in; grant, deny or go on out."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

import numpy as np

from pulsegate.arrays import Array
from pulsegate.calibration import MAX_EVIDENCE
from pulsegate.fusion.modes import MODE_TRAITS
from pulsegate.models import Models


class Step(Enum):
    GRANT = auto()
    DENY = auto()
    GO_ON = auto()


@dataclass(frozen=True)
class Ruling:
    step: Step
    candidate: int | None = None  # the row that was granted


class Mode(ABC):
    """Evidence is an array of people x the mode's traits."""

    name: ClassVar[str]

    def __init__(self, models: Models) -> None:
        self.traits = MODE_TRAITS[self.name]

    def rule(self, evidence: Array, awaited: Collection[str], bar: float) -> Ruling:
        """`awaited` names the traits that may yet bring better evidence."""
        merit = self._merit(evidence)
        if merit.max(initial=0) >= bar:
            return Ruling(Step.GRANT, int(merit.argmax()))
        hoped = np.where([trait in awaited for trait in self.traits], MAX_EVIDENCE, evidence)
        return Ruling(
            Step.GO_ON if awaited and self._merit(hoped).max(initial=0) >= bar else Step.DENY
        )

    @abstractmethod
    def _merit(self, evidence: Array) -> Array:
        """One evidence for each person, and zero where a rule forbids the grant."""

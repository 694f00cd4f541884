"""The captures of the training people side by side, each with its template."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.agreement import decode
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint
from pulsegate.recognition.traits.fingerprint.pairing import unit_flow
from pulsegate.recognition.traits.template import Template
from pulsegate_train.fingerprint.captures import Capture, load_captures, person_of
from pulsegate_train.workspace import Workspace


@dataclass(frozen=True)
class Population:
    captures: list[Capture]
    templates: list[Template]
    fingers: Array  # a number for each capture's finger
    people: Array
    impressions: Array

    @classmethod
    def load(cls, workspace: Workspace) -> Self:
        by_finger = load_captures(workspace)
        captures = [capture for several in by_finger.values() for capture in several]
        counts = [len(several) for several in by_finger.values()]
        models = workspace.models()
        version = models.version(Fingerprint.template_networks)
        templates = workspace.cached(
            f"finger_templates{len(captures)}-{version}",
            lambda: [
                each.template(models["finger_descriptor"])
                for each in tqdm(captures, "templates", mininterval=5)
            ],
        )
        return cls(
            captures,
            templates,
            np.repeat(np.arange(len(counts)), counts),
            np.repeat([person_of(finger) for finger in by_finger], counts),
            np.array([capture.impression for capture in captures]),
        )

    def flows(self) -> list[Array]:
        return [unit_flow(decode(template)) for template in self.templates]

    def mates(self, probe: int) -> Array:
        """The captures of the finger's other real impression."""
        is_same_finger = self.fingers == self.fingers[probe]
        return np.flatnonzero(is_same_finger & (self.impressions != self.impressions[probe]))

    def strangers(self, probe: int) -> Array:
        return np.flatnonzero(self.fingers != self.fingers[probe])

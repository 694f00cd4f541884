"""What is fixed about a generated face. Lengths are in eye distances, from between the eyes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.sim.eyes import SKIN_TONES, blend

_HAIR_COLOURS = np.array(
    [(0.04, 0.04, 0.05), (0.07, 0.09, 0.13), (0.12, 0.2, 0.3), (0.35, 0.52, 0.64), (0.7, 0.7, 0.7)]
)
# The least and the most of each measure.
_MEASURES = {
    "width": (0.98, 1.25),
    "crown": (1.3, 1.7),
    "chin": (0.55, 0.9),  # below the mouth
    "jaw": (1.7, 2.9),  # from pointed to square
    "cheeks": (0, 0.16),
    "sockets": (0.08, 0.26),
    "shadows": (0.02, 0.35),
    "folds": (0, 0.3),
    "wrinkles": (-0.15, 0.16),
    "eye_width": (0.19, 0.26),
    "eye_height": (0.055, 0.1),
    "eye_slant": (-0.1, 0.2),
    "iris": (0.05, 0.4),
    "brow_height": (0.17, 0.38),
    "brow_arch": (0, 1.1),
    "brow_slant": (-0.2, 0.2),
    "brow_weight": (0.025, 0.075),
    "brow_length": (0.24, 0.38),
    "brow_shade": (0.25, 1),
    "nose": (0.52, 0.72),  # as a share of the way to the mouth
    "nose_width": (0.2, 0.35),
    "nose_depth": (0.22, 0.48),
    "nostrils": (0.3, 0.9),
    "mouth": (0.98, 1.22),
    "mouth_width": (0.32, 0.48),
    "lips": (0.05, 0.15),
    "lip_shade": (0.1, 0.7),
    "ears": (0.04, 0.24),
    "neck": (0.6, 0.95),
    "hairline": (0.45, 1.45),
    "hair_volume": (0.02, 0.4),
    "hair_length": (-1.2, 2.6),
    "parting": (-0.45, 0.45),
    "temples": (-0.15, 0.6),
    "beard": (-2.2, 1),  # none below zero
    "moustache": (-0.2, 0.35),
    "glasses": (-2.2, 1),  # none below zero
    "lens_width": (0.33, 0.45),
    "lens_height": (0.2, 0.38),
    "rims": (0.012, 0.04),
}


@dataclass(frozen=True)
class Head:
    measures: dict[str, float]
    skin: Array
    hair: Array
    detail: int  # seeds the blemishes, the asymmetry and the lie of the hair

    @classmethod
    def random(cls, rng: Generator) -> Self:
        measures = {
            name: float(least + (most - least) * rng.beta(1.5, 1.5))
            for name, (least, most) in _MEASURES.items()
        }
        hair = blend(rng, _HAIR_COLOURS, 0.06)
        return cls(measures, blend(rng, SKIN_TONES, 0.03), hair, int(rng.integers(2**32)))

"""Calibrates iris scores on generated eyes."""

import numpy as np
from numpy.random import Generator

from pulsegate.operations.scoring import template_or_none
from pulsegate.sim.eyes import Eye
from pulsegate.sim.irises import IrisPattern
from pulsegate.sim.people import iris_frame
from pulsegate.traits.iris import Iris
from pulsegate.traits.template import Template
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.export import save_calibration
from pulsegate_train.workshop import Workshop

_EYES = 600


def templates(shop: Workshop) -> list[list[Template | None]]:
    """Two pictures of each eye."""
    trait = Iris(shop.models())

    def pictures(rng: Generator) -> list[Template | None]:
        eye, pattern = Eye.random(rng, vessels=False), IrisPattern.random(rng)
        frames = (iris_frame(rng, eye, pattern, rng.uniform(0, most)) for most in (0.4, 0.9))
        return [template_or_none(trait, frame) for frame in frames]

    return shop.pool(f"irises-{trait.version}", pictures, _EYES)


def calibrate(shop: Workshop) -> None:
    trait, eyes = Iris(shop.models()), templates(shop)
    impostor = [
        trait.compare(probe, [each for earlier in eyes[:row] for each in earlier if each])
        for row, (probe, _) in enumerate(eyes)
        if probe
    ]
    pairs = len(eyes) * (len(eyes) - 1) // 2
    curve = fit_curve(np.concatenate([[], *impostor]), pairs, margin=2, stretch=2)
    save_calibration(shop, "iris", curve)

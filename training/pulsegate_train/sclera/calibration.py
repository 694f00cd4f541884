"""Calibrates sclera scores on a million pairs of generated eyes."""

import numpy as np
from tqdm import trange

from pulsegate.arrays import Array
from pulsegate.operations.scoring import template_or_none
from pulsegate.sim.eyes import Eye
from pulsegate.sim.people import eye_frame
from pulsegate.traits.sclera import Sclera
from pulsegate.traits.sclera.bracket import Bracket
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.export import save_calibration
from pulsegate_train.workshop import Workshop

_EYES = 1415  # a million pairs
_SEEN_TWICE = 200


def calibrate(shop: Workshop) -> None:
    _, impostor = scores(shop)
    save_calibration(shop, "sclera", fit_curve(impostor, len(impostor), stretch=2))


def scores(shop: Workshop) -> tuple[Array, Array]:
    """Genuine and impostor scores."""
    return shop.cached(f"sclera_scores-{Sclera(shop.models()).version}", lambda: _scores(shop))


def _scores(shop: Workshop) -> tuple[Array, Array]:
    rng, trait = shop.rng("sclera calibration"), Sclera(shop.models())
    eyes, genuine = [], []
    for number in trange(max(shop.scaled(_EYES), 12), desc="eyes"):
        eye = Eye.random(rng)
        # A refused picture is taken again, in better light.
        frames = (eye_frame(rng, eye, harshness) for harshness in (rng.uniform(0, 0.7), 0.1, 0))
        first = next(filter(None, (template_or_none(trait, frame) for frame in frames)), None)
        if first:
            eyes.append(Bracket(first))
            if number < _SEEN_TWICE:
                again = template_or_none(trait, eye_frame(rng, eye, rng.uniform(0.3, 1)))
                genuine.append(trait.compare(again, [first])[0] if again else np.nan)
    impostor = [
        eyes[row].score(other)
        for row in trange(len(eyes), desc="eye pairs")
        for other in eyes[:row]
    ]
    return np.array(genuine), np.array(impostor)

"""Calibrates sclera scores on a million pairs of generated eyes."""

import numpy as np
from tqdm import trange

from pulsegate.arrays import Array
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.traits.sclera.bracket import Bracket
from pulsegate.recognition.traits.sclera.matcher import Sclera
from pulsegate.sim.eyes import Eye
from pulsegate.sim.people import eye_frame
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.export import save_calibration
from pulsegate_train.workspace import Workspace

_EYES = 1415  # a million pairs
_SEEN_TWICE = 200


def calibrate(workspace: Workspace) -> None:
    _, impostor = scores(workspace)
    save_calibration(workspace, "sclera", fit_curve(impostor, len(impostor), stretch=2))


def scores(workspace: Workspace) -> tuple[Array, Array]:
    """Genuine and impostor scores."""
    return workspace.cached(
        f"sclera_scores-{Sclera(workspace.models()).version}", lambda: _scores(workspace)
    )


def _scores(workspace: Workspace) -> tuple[Array, Array]:
    rng, trait = workspace.rng("sclera calibration"), Sclera(workspace.models())
    eyes, genuine = [], []
    for number in trange(max(workspace.scaled(_EYES), 12), desc="eyes"):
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

"""The evidence that genuine people and strangers bring, as fusion is trained on it."""

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import MAX_EVIDENCE, Calibration, best_of
from pulsegate.recognition.fusion.rules import TRAITS
from pulsegate_train.ecg import calibration as ecg
from pulsegate_train.fingerprint import calibration as fingerprint
from pulsegate_train.sclera import calibration as sclera
from pulsegate_train.workspace import Workspace

# How often each trait is left out. Most grants come before the heartbeat is compared.
_MISSING = (0.1, 0.1, 0.3)


def genuine_evidence(workspace: Workspace, people: int, purpose: str) -> Array:
    """People assembled at random from each trait's calibration scores."""
    rng, columns = workspace.rng(purpose), []
    for trait, source, missing in zip(TRAITS, (fingerprint, sclera, ecg), _MISSING, strict=True):
        curve = Calibration.from_manifest(workspace.models().calibration(trait))
        evidence = np.nan_to_num(curve(rng.choice(source.scores(workspace)[0], people)))
        columns.append(best_of(evidence, 2) * (rng.random(people) >= missing))
    return np.stack(columns, axis=1)


def stranger_grid(steps: int) -> tuple[Array, Array]:
    """The best corner of each cell of evidence, and the chance that a stranger falls in the cell.

    Calibration makes each trait's evidence exponential; the traits are taken as independent.
    """
    edges = np.linspace(0, MAX_EVIDENCE, steps + 1)
    chance = -np.diff(np.r_[10 ** -edges[:-1], 0])
    corners = np.stack(np.meshgrid(*[edges[1:]] * len(TRAITS), indexing="ij"), axis=-1)
    return corners.reshape(-1, len(TRAITS)), np.einsum("i,j,k->ijk", chance, chance, chance).ravel()


def rarity_curve(outputs: Array, chances: Array) -> tuple[Array, Array]:
    """Rising outputs of a fuser on the grid, and the evidence of reaching each."""
    order = np.argsort(outputs)
    values, first = np.unique(outputs[order], return_index=True)
    reached = np.cumsum(chances[order][::-1])[::-1][first]
    return values, np.maximum(-np.log10(reached), 0)

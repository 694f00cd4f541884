"""What the fusing networks share: the fitness that a swarm lowers, and their calibration."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from torch import nn

from pulsegate.arrays import Array
from pulsegate.recognition.fusion.rules import TRAITS, survives_any_theft
from pulsegate_train.export import export, save_calibration
from pulsegate_train.fitting import as_function
from pulsegate_train.fusion.evidence import genuine_evidence, rarity_curve, stranger_grid
from pulsegate_train.optimisers.base import Search
from pulsegate_train.workspace import Workspace

Fuser = Callable[[Array], Array]
BARS = np.array([5.0, 7.0, 9.0])  # the default rate, for 1, 100 and 10,000 people
_KNOTS = np.arange(0, 20.01, 0.25)


def fused_evidence(fuser: Fuser, evidence: Array, corners: Array, chances: Array) -> Array:
    return np.asarray(np.interp(fuser(evidence), *rarity_curve(fuser(corners), chances)))


def denial_search(
    workspace: Workspace, network_at: Callable[[Array], nn.Module], size: int
) -> Search:
    """Over positions from -1 to 1. Its fitness is the share of genuine people under the BARS."""
    genuine = genuine_evidence(workspace, max(workspace.scaled(6000), 100), "fusion")
    genuine = genuine[survives_any_theft(genuine)]
    corners, chances = stranger_grid(25)

    def soft_denials(position: Array) -> float:
        fused = fused_evidence(as_function(network_at(position)), genuine, corners, chances)
        return float(np.sum(1 / (1 + np.exp(2 * (fused[:, None] - BARS)))) / (3 * len(fused) + 1))

    return Search(soft_denials, -np.ones(size), np.ones(size))


def impostor_evidence(rng: Generator, genuine: Array) -> Array:
    """As many impostors: half are strangers, and half have stolen one trait."""
    stranger = rng.exponential(1 / np.log(10), genuine.shape)
    stolen = rng.integers(2 * len(TRAITS), size=(len(genuine), 1)) == np.arange(len(TRAITS))
    return np.where(stolen, genuine, stranger)


def ship(
    workspace: Workspace, name: str, calibration: str, network: nn.Module, search: Search
) -> None:
    export(workspace, name, network, {"evidence": ("people", len(TRAITS))})
    corners, chances = stranger_grid(min(max(workspace.scaled(160), 40), 160))
    outputs, evidence = rarity_curve(as_function(network)(corners), chances)
    knots = np.unique(np.minimum(np.searchsorted(evidence, _KNOTS), len(evidence) - 1))
    curve = {
        "scores": outputs[knots].astype(float).round(7).tolist(),
        "evidence": (np.floor(evidence[knots] * 1000) / 1000).tolist(),
        "search_fitness": search.summary(),
    }
    save_calibration(workspace, calibration, curve)

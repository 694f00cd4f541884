"""The WOA-ANN: a monotone network whose weights and sigmoids come from whale optimisation."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from pulsegate.arrays import Array
from pulsegate.calibration import MAX_EVIDENCE
from pulsegate.fusion.rules import TRAITS, survives_any_theft
from pulsegate_train.export import export, save_calibration
from pulsegate_train.fusion.evidence import genuine_evidence, rarity_curve, stranger_grid
from pulsegate_train.optimisers.base import Search
from pulsegate_train.optimisers.whale import whale_optimise
from pulsegate_train.workshop import Workshop

HIDDEN = 4
BARS = np.array([5.0, 7.0, 9.0])  # the default rate, for 1, 100 and 10,000 people
_WHALES, _ITERATIONS = 30, 200
_KNOTS = np.arange(0, 20.01, 0.25)


class MonotoneAnn(nn.Module):
    """One hidden layer of sigmoids, each with its own midpoint and slope.

    Every weight and slope is a magnitude, so more evidence can only raise the output.
    """

    SIZE = HIDDEN * (len(TRAITS) + 3)

    def __init__(self, position: Array) -> None:
        super().__init__()
        self.position = nn.Parameter(torch.tensor(position, dtype=torch.float32).view(-1, HIDDEN))

    def forward(self, evidence: Tensor) -> Tensor:
        weights, (midpoint, slope, output) = self.position[:-3].abs(), self.position[-3:]
        scaled = evidence / MAX_EVIDENCE
        hidden = torch.sigmoid((0.5 + 10 * slope.abs()) * (scaled @ weights - midpoint))
        # The plain sum keeps the output rising where the sigmoids level off.
        return torch.matmul(hidden, output.abs()) + 0.05 * scaled.sum(dim=1)

    def outputs(self, evidence: Array) -> Array:
        with torch.no_grad():
            return np.asarray(self(torch.from_numpy(evidence).float()).numpy())


def train(shop: Workshop) -> None:
    genuine = genuine_evidence(shop, 6000, "fusion")
    genuine = genuine[survives_any_theft(genuine)]
    corners, chances = stranger_grid(25)

    def soft_denials(position: Array) -> float:
        fused = fused_evidence(MonotoneAnn(position).outputs, genuine, corners, chances)
        return float(np.sum(1 / (1 + np.exp(2 * (fused[:, None] - BARS)))) / (3 * len(fused) + 1))

    box = np.ones(MonotoneAnn.SIZE)
    search = Search(soft_denials, -box, box)
    whale_optimise(search, shop.rng("whales"), _WHALES, shop.scaled(_ITERATIONS))
    network = MonotoneAnn(search.best)
    export(shop, "fusion_ann", network, {"evidence": ("people", len(TRAITS))})
    fitness = {"first": round(search.history[0], 5), "last": round(search.history[-1], 5)}
    save_calibration(shop, "fusion", _curve(network) | {"search_fitness": fitness})


def fused_evidence(
    fuser: Callable[[Array], Array], evidence: Array, corners: Array, chances: Array
) -> Array:
    return np.asarray(np.interp(fuser(evidence), *rarity_curve(fuser(corners), chances)))


def _curve(network: MonotoneAnn) -> dict[str, object]:
    corners, chances = stranger_grid(160)
    outputs, evidence = rarity_curve(network.outputs(corners), chances)
    knots = np.unique(np.minimum(np.searchsorted(evidence, _KNOTS), len(evidence) - 1))
    return {
        "scores": outputs[knots].astype(float).round(7).tolist(),
        "evidence": (np.floor(evidence[knots] * 1000) / 1000).tolist(),
    }

"""The WOA-ANN: a monotone network whose weights and sigmoids come from whale optimisation."""

import torch
from torch import Tensor, nn

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import MAX_EVIDENCE
from pulsegate.recognition.fusion.rules import TRAITS
from pulsegate_train.fusion.fusers import denial_search, ship
from pulsegate_train.optimisers.whale import whale_optimise
from pulsegate_train.workspace import Workspace

HIDDEN = 4
_WHALES, _ITERATIONS = 30, 200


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


def train(workspace: Workspace) -> None:
    search = denial_search(workspace, MonotoneAnn, MonotoneAnn.SIZE)
    whale_optimise(search, workspace.rng("whales"), _WHALES, workspace.scaled(_ITERATIONS))
    ship(workspace, "fusion_ann", "fusion", MonotoneAnn(search.best), search)

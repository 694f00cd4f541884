"""The WOA-ANN with no backpropagation: a whale's position is every weight and sigmoid."""

import torch
from torch import Tensor, nn

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import MAX_EVIDENCE
from pulsegate_train.fusion.baselines import HIDDEN
from pulsegate_train.fusion.evidence import DOOR_TRAITS


class MonotoneAnn(nn.Module):
    """One hidden layer of sigmoids, each with its own midpoint and slope.

    Every weight and slope is a magnitude, so more evidence can only raise the output.
    """

    SIZE = HIDDEN * (len(DOOR_TRAITS) + 3)

    def __init__(self, position: Array) -> None:
        super().__init__()
        self.position = nn.Parameter(torch.tensor(position, dtype=torch.float32).view(-1, HIDDEN))

    def forward(self, evidence: Tensor) -> Tensor:
        weights, (midpoint, slope, output) = self.position[:-3].abs(), self.position[-3:]
        scaled = evidence / MAX_EVIDENCE
        hidden = torch.sigmoid((0.5 + 10 * slope.abs()) * (scaled @ weights - midpoint))
        # The plain sum keeps the output rising where the sigmoids level off.
        return torch.matmul(hidden, output.abs()) + 0.05 * scaled.sum(dim=1)

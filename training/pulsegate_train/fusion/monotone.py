"""The layers of the WOA-ANN and the SSA-DBN, and the training that the two share.

No weight is ever negative, so more evidence can only raise the output.
"""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import MAX_EVIDENCE
from pulsegate_train.export import export, save_calibration, save_search
from pulsegate_train.fitting import as_function, descend, tensor
from pulsegate_train.fusion.baselines import rising_ratios
from pulsegate_train.fusion.fusers import LEAST_SLOPE, Denials, calibration_curve
from pulsegate_train.optimisers.base import Optimiser, Search
from pulsegate_train.workspace import Workspace

_STEPS, _RATE = 1000, 0.1
_SWARM, _ITERATIONS = 16, 50
_SLOPE_RANGE, _MIDPOINT_RANGE = 2.0, 3.0  # at the edge of a swarm's box: the slope's log; logits
_TUNING_REACH = 0.25  # of that box, around a network that is already trained


def rising(layer: nn.Module, signal: Tensor) -> Tensor:
    assert isinstance(layer, nn.Linear)
    return functional.linear(signal, layer.weight.abs(), layer.bias)


class SigmoidLayers(nn.Module):
    """Layers of sigmoids, each unit with a slope and a midpoint that a swarm can set."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.units = list(widths[1:])
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.output = nn.Linear(widths[-1], 1)
        # For each unit, the log of its sigmoid's slope and its midpoint. Zero is the plain sigmoid.
        self.activation = nn.Buffer(torch.zeros(2, sum(self.units)))

    @property
    def size(self) -> int:
        """The length of a swarm's position."""
        return self.activation.numel()

    def forward(self, evidence: Tensor) -> Tensor:
        signal = evidence / MAX_EVIDENCE
        shapes = torch.split(self.activation, self.units, dim=1)
        for layer, shape in zip(self.layers, shapes, strict=True):
            slope, midpoint = torch.exp(_SLOPE_RANGE * shape[0]), _MIDPOINT_RANGE * shape[1]
            signal = torch.sigmoid(slope * (rising(layer, signal) - midpoint))
        return rising(self.output, signal)[:, 0]

    def shaped(self, position: Array) -> Self:
        network = copy.deepcopy(self)
        network.activation.copy_(tensor(position).view(2, -1))
        return network


class RatioSum(nn.Module):
    """A piecewise linear curve for each trait, summed. It starts as their log-likelihood ratios."""

    def __init__(self, genuine: Array) -> None:
        super().__init__()
        self.starts = nn.Buffer(torch.arange(MAX_EVIDENCE))
        self.slopes = nn.Parameter(tensor(np.diff(rising_ratios(genuine))))

    def forward(self, evidence: Tensor) -> Tensor:
        spans = (evidence[..., None] - self.starts).clamp(0, 1).flatten(1)
        return spans @ (self.slopes.abs().flatten() + LEAST_SLOPE)


class FusionNetwork(nn.Module):
    """The sum of log-likelihood ratios, with sigmoid layers for what the traits mean together."""

    def __init__(self, genuine: Array, layers: SigmoidLayers) -> None:
        super().__init__()
        self.ratios, self.layers = RatioSum(genuine), layers

    def forward(self, evidence: Tensor) -> Tensor:
        output: Tensor = self.ratios(evidence) + self.layers(evidence)
        return output


def backpropagated(workspace: Workspace, layers: SigmoidLayers, denials: Denials) -> FusionNetwork:
    network = FusionNetwork(denials.everyone, layers)
    descend(network, lambda: denials.loss(network), workspace.scaled(_STEPS), _RATE, decay=0)
    return network


def train_and_export(
    workspace: Workspace, name: str, calibration: str, layers: SigmoidLayers, optimise: Optimiser
) -> None:
    """Backpropagation sets the weights. The swarm then starts from there, and sets the sigmoids."""
    denials = Denials(workspace)
    network = backpropagated(workspace, layers, denials)

    def fitness(position: Array) -> float:
        network.layers = layers.shaped(position)
        return denials.of(as_function(network))

    reach = np.full(layers.size, _TUNING_REACH)
    search = Search(fitness, -reach, reach, start=np.zeros(layers.size))
    optimise(search, workspace.rng(name), _SWARM, workspace.scaled(_ITERATIONS))
    network.layers = layers.shaped(search.best)
    export(workspace, name, network, {"evidence": ("people", denials.genuine.shape[1])})
    save_calibration(workspace, calibration, calibration_curve(workspace, as_function(network)))
    save_search(workspace, name, search.summary())

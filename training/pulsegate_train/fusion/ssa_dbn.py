"""The SSA-DBN: two pretrained RBMs and an MLP, whose sigmoids the salp swarm then tunes.

No weight is ever negative, so more evidence can only raise the output.
"""

import copy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import MAX_EVIDENCE
from pulsegate.recognition.fusion.rules import TRAITS, survives_any_theft
from pulsegate_train.fitting import descend, tensor
from pulsegate_train.fusion.evidence import genuine_evidence
from pulsegate_train.fusion.fusers import denial_search, impostor_evidence, ship
from pulsegate_train.optimisers.salp import salp_optimise
from pulsegate_train.workspace import Workspace

_WIDTHS = (len(TRAITS), 8, 6, 4)  # the input, two RBMs, and the MLP's hidden layer
_RBMS = 2
_UNITS = sum(_WIDTHS[1:])
_BATCH, _RBM_STEPS, _RBM_RATE, _TUNING_STEPS = 256, 1500, 0.3, 1500
_SALPS, _ITERATIONS = 30, 150


class Dbn(nn.Module):
    SIZE = 2 * _UNITS  # of a position of the swarm

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*widths) for widths in pairwise(_WIDTHS))
        self.output = nn.Linear(_WIDTHS[-1], 1)
        # For each unit, the log of its sigmoid's slope and its midpoint. Zero is the plain sigmoid.
        self.activation = nn.Buffer(torch.zeros(2, _UNITS))

    def forward(self, evidence: Tensor) -> Tensor:
        signal = scaled = evidence / MAX_EVIDENCE
        shapes = self.activation.split(list(_WIDTHS[1:]), dim=1)  # type: ignore[no-untyped-call]
        for layer, shape in zip(self.layers, shapes, strict=True):
            signal = torch.sigmoid(
                torch.exp(2 * shape[0]) * (_rising(layer, signal) - 3 * shape[1])
            )
        # The plain sum keeps the output rising where the sigmoids level off.
        return _rising(self.output, signal)[:, 0] + scaled.sum(dim=1)

    def shaped(self, position: Array) -> "Dbn":
        network = copy.deepcopy(self)
        network.activation.copy_(tensor(position).view(2, _UNITS))
        return network


def _rising(layer: nn.Module, signal: Tensor) -> Tensor:
    assert isinstance(layer, nn.Linear)
    return functional.linear(signal, layer.weight.abs(), layer.bias)


def contrastive_divergence(visible: Tensor, units: int, steps: int) -> tuple[Tensor, Tensor, float]:
    """Train an RBM by CD-1: its weights, its hidden biases, and its last reconstruction error."""
    weights, hidden_bias = torch.rand(units, visible.shape[1]), torch.zeros(units)
    visible_bias, error = torch.zeros(visible.shape[1]), torch.zeros(())
    for _ in range(steps):
        seen = visible[torch.randint(len(visible), (_BATCH,))]
        hidden = torch.sigmoid(seen @ weights.T + hidden_bias)
        dreamt = torch.sigmoid(torch.bernoulli(hidden) @ weights + visible_bias)
        again = torch.sigmoid(dreamt @ weights.T + hidden_bias)
        weights += _RBM_RATE * (hidden.T @ seen - again.T @ dreamt) / _BATCH
        weights.clamp_(min=0)
        hidden_bias += _RBM_RATE * (hidden - again).mean(dim=0)
        visible_bias += _RBM_RATE * (seen - dreamt).mean(dim=0)
        error = (seen - dreamt).square().mean()
    return weights, hidden_bias, float(error)


def examples(workspace: Workspace) -> tuple[Array, Array]:
    """Genuine and impostor evidence."""
    rng, genuine = workspace.rng("dbn"), genuine_evidence(workspace, 20_000, "fusion")
    genuine = genuine[survives_any_theft(genuine) | (np.arange(len(genuine)) < 2)]
    # Half of the impostors are far luckier than any real one, as the bars lie out there.
    luck = rng.choice([1, 4], (len(genuine), 1))
    impostor = np.where(luck > 1, rng.exponential(4 / np.log(10), genuine.shape), 0)
    return genuine, impostor + (luck == 1) * impostor_evidence(rng, genuine)


def plain_dbn(workspace: Workspace, genuine: Array, impostor: Array) -> Dbn:
    """Pretrained without labels, then fine-tuned by backpropagation."""
    torch.manual_seed(workspace.seed)
    network = Dbn()
    inputs = tensor(np.minimum(np.r_[genuine, impostor], MAX_EVIDENCE))
    labels = (torch.arange(len(inputs)) < len(genuine)).float()
    signal = inputs / MAX_EVIDENCE
    for layer, units in zip(network.layers, _WIDTHS[1 : _RBMS + 1], strict=False):
        weights, bias, _ = contrastive_divergence(signal, units, workspace.scaled(_RBM_STEPS))
        layer.load_state_dict({"weight": weights + 0.01, "bias": bias})
        signal = torch.sigmoid(_rising(layer, signal)).detach()

    def batch_loss() -> Tensor:
        chosen = torch.randint(len(inputs), (_BATCH,))
        return functional.binary_cross_entropy_with_logits(network(inputs[chosen]), labels[chosen])

    descend(network, batch_loss, workspace.scaled(_TUNING_STEPS), rate=0.05, decay=0.01)
    return network


def train(workspace: Workspace) -> None:
    network = plain_dbn(workspace, *examples(workspace))
    search = denial_search(workspace, network.shaped, Dbn.SIZE)
    salp_optimise(search, workspace.rng("salps"), _SALPS, workspace.scaled(_ITERATIONS))
    ship(workspace, "fusion_dbn", "fusion_dbn", network.shaped(search.best), search)

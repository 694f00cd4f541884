"""Plainer fusers, which the shipped ones are measured against."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import MAX_EVIDENCE
from pulsegate.recognition.fusion.rules import TRAITS
from pulsegate_train.fusion.fusers import Fuser
from pulsegate_train.fusion.woa_ann import HIDDEN
from pulsegate_train.workspace import Workspace


def plain_ann(workspace: Workspace, genuine: Array, impostor: Array) -> Fuser:
    """The WOA-ANN's size, by backpropagation."""
    torch.manual_seed(workspace.seed)
    inputs = torch.tensor(np.r_[genuine, impostor] / 5).float()
    labels = (torch.arange(len(inputs)) < len(genuine)).float()
    network = nn.Sequential(nn.Linear(len(TRAITS), HIDDEN), nn.Sigmoid(), nn.Linear(HIDDEN, 1))
    optimiser = torch.optim.Adam(network.parameters(), 0.03)
    for _ in range(workspace.scaled(600)):
        optimiser.zero_grad()
        torch.autograd.backward(
            functional.binary_cross_entropy_with_logits(network(inputs)[:, 0], labels)
        )
        optimiser.step()
    network.double().requires_grad_(False)
    return lambda evidence: np.asarray(network(torch.tensor(evidence / 5))[:, 0].numpy())


def likelihood_ratios(genuine: Array) -> Fuser:
    edges = np.linspace(0, MAX_EVIDENCE, 21)
    stranger = -np.diff(np.r_[10 ** -edges[:-1], 0])
    ratios = [np.log((np.histogram(each, edges)[0] + 1) / stranger) for each in genuine.T]
    centres = (edges[1:] + edges[:-1]) / 2
    return lambda evidence: np.sum(
        [np.interp(each, centres, ratio) for each, ratio in zip(evidence.T, ratios, strict=True)], 0
    )

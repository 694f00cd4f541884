"""The two-layer DNN that scores a pair of prints. Search and rescue picks its hyperparameters."""

from dataclasses import asdict, dataclass
from itertools import islice
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.dense import DenseFingerprint, pair_features
from pulsegate_train.export import export, save_search
from pulsegate_train.fingerprint import calibration
from pulsegate_train.fingerprint.cases import line_ups
from pulsegate_train.fitting import descend, tensor
from pulsegate_train.optimisers.base import Search
from pulsegate_train.optimisers.rescue import rescue_optimise
from pulsegate_train.workspace import Workspace

_LINE_UPS = 4000
_MOST_CORRECTION = 2.0
_BATCH, _STEPS = 256, 600
_CLUES, _ITERATIONS = 8, 7


@dataclass(frozen=True)
class Choice:
    widths: tuple[int, int]  # of the hidden layers
    rate: float
    decay: float

    @classmethod
    def at(cls, position: Array) -> Self:
        first, second, rate, decay = position.tolist()
        widths = round(8 * 8**first), round(8 * 8**second)
        return cls(widths, 10 ** (2 * rate - 3.3), 10 ** (3 * decay - 3))


class Dnn(nn.Module):
    """It corrects the judge's score, which goes on rising beyond the pairs that it learns from."""

    def __init__(self, choice: Choice, examples: Array) -> None:
        super().__init__()
        self.mean = nn.Buffer(tensor(examples.mean(axis=0)))
        self.spread = nn.Buffer(tensor(examples.std(axis=0) + 0.05))
        self.hidden = nn.Sequential(
            nn.Linear(examples.shape[1], choice.widths[0]),
            nn.ReLU(),
            nn.Linear(choice.widths[0], choice.widths[1]),
            nn.ReLU(),
            nn.Linear(choice.widths[1], 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        standard = ((features - self.mean) / self.spread).clamp(-3, 3)
        score: Tensor = features[:, -1] + _MOST_CORRECTION * torch.tanh(
            self.hidden(standard)[:, 0] / 2
        )
        return score

    def loss(self, features: Array, genuine: Array) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self(tensor(features)), tensor(genuine))


@dataclass(frozen=True)
class Examples:
    features: Array
    genuine: Array
    person: Array

    def taught(self, workspace: Workspace, choice: Choice, steps: int = _STEPS) -> Dnn:
        torch.manual_seed(workspace.seed)
        rng, network = workspace.rng("dnn"), Dnn(choice, self.features)

        def batch_loss() -> Tensor:
            chosen = rng.integers(len(self.genuine), size=_BATCH)
            return network.loss(self.features[chosen], self.genuine[chosen])

        descend(network, batch_loss, workspace.scaled(steps), choice.rate, choice.decay)
        return network

    def search(self, workspace: Workspace) -> Search:
        """Its fitness is the loss on a quarter of the people, after training on the others."""
        kept = np.isin(self.person, np.unique(self.person)[::4])
        rest = Examples(self.features[~kept], self.genuine[~kept], self.person[~kept])

        def loss(position: Array) -> float:
            network = rest.taught(workspace, Choice.at(position))
            return network.loss(self.features[kept], self.genuine[kept]).item()

        return Search(loss, np.zeros(4), np.ones(4))


def examples(workspace: Workspace) -> Examples:
    models = workspace.models()

    def measure() -> list[Array]:
        rows = [
            (
                pair_features(models, each.probe, each.references),
                each.genuine,
                np.full(len(each.genuine), each.person),
            )
            for each in islice(line_ups(workspace, "dnn pairs"), workspace.scaled(_LINE_UPS))
        ]
        return list(map(np.concatenate, zip(*rows, strict=True)))

    version = models.version(["finger_judge", "finger_densenet"])
    return Examples(*workspace.cached(f"dnn_pairs-{version}", measure))


def train(workspace: Workspace) -> None:
    pairs = examples(workspace)
    search = rescue_optimise(
        pairs.search(workspace), workspace.rng("dnn rescue"), _CLUES, workspace.scaled(_ITERATIONS)
    )
    choice = Choice.at(search.best)
    inputs = {"features": ("pairs", pairs.features.shape[1])}
    export(workspace, "finger_dnn", pairs.taught(workspace, choice), inputs)
    save_search(workspace, "finger_dnn", search.summary() | asdict(choice))
    calibration.calibrate(workspace, DenseFingerprint)

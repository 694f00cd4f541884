"""The liveness network, which sorts a window into heart, looped beat, taps or noise."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.arrays import Array
from pulsegate.recognition.liveness.window import CHANNELS
from pulsegate_train.ecg.liveness_thresholds import thresholds
from pulsegate_train.ecg.liveness_windows import FIRST_MIX, NOISE, SECOND_MIX, Windows
from pulsegate_train.export import export, save_calibration
from pulsegate_train.fitting import fit, forward, tensor
from pulsegate_train.layers import Residual, conv1d
from pulsegate_train.workspace import Workspace

_FIRST_POOL, _SECOND_POOL = 24_000, 10_000  # windows of each length
_BATCH_SAMPLES, _LEAST_BATCH = 32_000, 32  # a batch of short windows has more of them
_FIRST_PRIORITY, _LEAST_PRIORITY = 0.5, 0.07
_FIRST_STEPS, _SECOND_STEPS = 18_000, 7000
_SHIFT = 16  # samples


class LivenessNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv1d(CHANNELS, 32, 9, 4),
            conv1d(32, 48, 5, 2),
            Residual(conv1d(48, 48, dilation=2)),
            conv1d(48, 64, 5, 2),
            Residual(conv1d(64, 64, dilation=2)),
            Residual(conv1d(64, 64, dilation=4)),
        )
        self.head = nn.Sequential(nn.Linear(129, 96), nn.ReLU(), nn.Linear(96, NOISE + 1))

    def forward(self, window: Tensor) -> Tensor:
        features = self.features(window)
        # The same look is worth more in a longer window, so the head is told the length.
        length = torch.ones_like(window[:, :1]).sum((2, 3)).log() - 7
        pooled = torch.cat([features.mean((2, 3)), features.amax((2, 3)), length], dim=1)
        logits: Tensor = self.head(pooled)
        return logits


class _Pool:
    """Windows of one length. Importance sampling spends the steps on those that are still wrong."""

    def __init__(self, inputs: Array, classes: Array) -> None:
        self._inputs, self._classes = inputs, classes
        self._priorities = np.full(len(classes), _FIRST_PRIORITY)

    def loss(self, rng: Generator, network: LivenessNet) -> Tensor:
        samples = self._inputs.shape[-1] - _SHIFT
        count = max(_BATCH_SAMPLES // samples, _LEAST_BATCH)
        chances = self._priorities / self._priorities.sum()
        chosen = rng.choice(len(chances), count, p=chances)
        batch = self._inputs[chosen, :, None, rng.integers(_SHIFT) :][..., :samples]
        signs = rng.choice([-1, 1], (count, 1, 1, 1))
        gains = signs * rng.uniform(0.93, 1.07, (count, CHANNELS, 1, 1))
        logits = forward(network, tensor(batch) * tensor(gains))
        classes = torch.from_numpy(self._classes[chosen])
        losses = functional.cross_entropy(logits, classes, reduction="none")
        self._priorities[chosen] = _LEAST_PRIORITY + 1 - np.exp(-losses.detach().numpy())
        # The root undoes only part of the sampling's bias, so hard windows still count for more.
        weights = tensor(1 / np.sqrt(chances[chosen]))
        return (losses * weights).sum() / weights.sum()


def train(workspace: Workspace) -> None:
    rng, network = workspace.rng("liveness"), LivenessNet()

    def draw(name: str, count: int, mix: Mapping[str, int]) -> list[tuple[Array, Array]]:
        size = max(workspace.scaled(count), _LEAST_BATCH)
        return workspace.cached(
            name, lambda: Windows(workspace).pools(workspace.rng(name), size, mix)
        )

    def batch_loss() -> Tensor:
        return pools[rng.integers(len(pools))].loss(rng, network)

    first = draw("liveness_windows", _FIRST_POOL, FIRST_MIX)
    pools = [_Pool(*each) for each in first]
    fit(workspace, "ecg_liveness", network, batch_loss, _FIRST_STEPS, rate=3e-3, decay=0.1)
    second = draw("more_liveness_windows", _SECOND_POOL, SECOND_MIX)
    pools = [
        _Pool(*map(np.concatenate, zip(*both, strict=True)))
        for both in zip(first, second, strict=True)
    ]
    fit(workspace, "ecg_liveness_tuned", network, batch_loss, _SECOND_STEPS, rate=8e-4, decay=0.1)
    export(workspace, "ecg_liveness", network, {"window": (1, CHANNELS, 1, "time")})


def calibrate(workspace: Workspace) -> None:
    save_calibration(workspace, "liveness", thresholds(workspace))

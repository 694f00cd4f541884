"""The judge: weighs ridge agreement and paired minutiae into one score."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.recognition.traits.fingerprint.agreement import CHANNELS, FEATURES
from pulsegate_train.export import export
from pulsegate_train.fingerprint.cases import cases, draw_cases
from pulsegate_train.fitting import fit, tensor
from pulsegate_train.workspace import Workspace

_BATCH = 96
_STEPS = 10_000


class JudgeNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            nn.Conv2d(CHANNELS, 16, 4, 2, 1),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, padding=1),
            nn.ReLU(),
        )
        self.verdict = nn.Sequential(
            nn.Linear(16 + FEATURES, 32), nn.SiLU(), nn.Linear(32, 1), nn.Flatten(0)
        )
        self.direct = nn.Sequential(nn.Linear(16 + FEATURES, 1), nn.Flatten(0))

    def forward(self, maps: Tensor, features: Tensor) -> Tensor:
        overlap = functional.avg_pool2d(maps[:, :1], 2).abs()
        ridges = (0.05 * (self.local(4 * maps) * overlap).sum((2, 3)) + 0.01).sqrt()
        both = torch.cat([ridges, features - 1.5], dim=1)
        score: Tensor = 2 * (self.verdict(both) + self.direct(both))
        return score


def train(workspace: Workspace) -> None:
    rng = workspace.rng("judge")
    groups, network = cases(workspace), JudgeNet()

    def batch_loss() -> Tensor:
        maps, features, genuine = map(tensor, draw_cases(rng, groups, _BATCH))
        return functional.binary_cross_entropy_with_logits(network(maps, features), genuine)

    fit(workspace, "finger_judge", network, batch_loss, _STEPS, rate=6e-3)
    inputs = {"maps": ("pairs", CHANNELS, "rows", "columns"), "features": ("pairs", FEATURES)}
    export(workspace, "finger_judge", network, inputs)

"""The heartbeat embedding, trained to pair one person's beats across days."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.recognition.traits.ecg.beat import TIMES
from pulsegate_train.ecg.beat_changes import new_day, new_people
from pulsegate_train.ecg.beat_views import (
    Views,
    generated_views,
    hand_held_views,
    patient_views,
    seated_views,
)
from pulsegate_train.export import export
from pulsegate_train.fitting import fit, forward, tensor
from pulsegate_train.layers import Residual, contrastive_loss, conv1d
from pulsegate_train.workspace import Workspace

_SIZE = 48  # of each member's embedding
_HIDDEN, _FEATURES = 256, 192
_CHANNELS = 3
_DENSE_MEMBERS, _DENSE_STEPS, _CONVOLUTIONAL_STEPS = 3, 1400, 900
_TEMPERATURE = 0.07


class IdentityNet(nn.Module):
    """The sum over both polarities makes swapped leads give the same embedding."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encode = encoder
        self.project = nn.Sequential(
            nn.Linear(_FEATURES, _SIZE), nn.BatchNorm1d(_SIZE, affine=False)
        )

    def forward(self, beat: Tensor) -> Tensor:
        # The second channel magnifies the small P and T waves, and the third is the slope.
        slope = beat - torch.cat([beat[:, :1], beat[:, :-1]], dim=1)
        channels = torch.stack([2 * beat, torch.tanh(6 * beat), torch.tanh(12 * slope)], dim=1)
        features = self.encode(torch.cat([channels, -channels])[:, :, None])
        both = features.reshape(2, -1, _FEATURES).sum(dim=0)
        return functional.normalize(self.project(both).float(), dim=1)


def _dense_encoder() -> nn.Module:
    return nn.Sequential(
        nn.Flatten(),
        *(nn.Linear(_CHANNELS * len(TIMES), _HIDDEN), nn.BatchNorm1d(_HIDDEN), nn.GELU()),
        *(nn.Linear(_HIDDEN, _FEATURES), nn.BatchNorm1d(_FEATURES), nn.GELU()),
    )


def _convolutional_encoder() -> nn.Module:
    return nn.Sequential(
        conv1d(_CHANNELS, 32, 9, 4),
        Residual(conv1d(32, 32)),
        conv1d(32, 48, 5, 2),
        conv1d(48, 64, 5, 2),
        nn.Flatten(),
        *(nn.Linear(64 * len(TIMES) // 16, _FEATURES), nn.BatchNorm1d(_FEATURES), nn.GELU()),
    )


class Ensemble(nn.ModuleList):
    """Its cosine is the mean of its members', which seldom share a chance lookalike."""

    def forward(self, beat: Tensor) -> Tensor:
        return functional.normalize(torch.cat([member(beat) for member in self], dim=1), dim=1)


class _Pairs:
    """Draws two beats of each of several people: from two recordings, or else from one."""

    def __init__(self, views: Views, count: int, across_recordings: bool) -> None:
        self._beats, self._count = tensor(views.beats), count
        rows = np.arange(len(views.person))
        pairs = np.c_[rows, rows]
        if across_recordings:
            pairs = np.argwhere(views.person[:, None] == views.person)
            pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        _, person, pair_counts = np.unique(
            views.person[pairs[:, 0]], return_inverse=True, return_counts=True
        )
        # Someone with many days is drawn more often, but not once for each of their pairs.
        self._pairs, self._weights = torch.from_numpy(pairs), tensor(pair_counts[person] ** -0.75)

    def draw(self) -> Tensor:
        chosen = torch.multinomial(self._weights, min(self._count, len(self._pairs)))
        views = torch.randint(self._beats.shape[1], (len(chosen), 2))
        return self._beats[self._pairs[chosen], views]


def train(workspace: Workspace) -> None:
    patients = patient_views(workspace)
    sources = [
        _Pairs(patients, 72, across_recordings=True),
        _Pairs(patients, 120, across_recordings=False),
        _Pairs(hand_held_views(workspace), 52, across_recordings=True),
        _Pairs(seated_views(workspace), 20, across_recordings=True),
        _Pairs(generated_views(workspace), 12, across_recordings=True),
    ]

    def member(name: str, encoder: nn.Module, steps: int) -> IdentityNet:
        network = IdentityNet(encoder)

        def batch_loss() -> Tensor:
            pairs = new_people(torch.cat([source.draw() for source in sources]))
            first, second = forward(network, new_day(pairs.transpose(0, 1).flatten(0, 1))).chunk(2)
            return contrastive_loss(first, second, _TEMPERATURE)

        fit(workspace, f"ecg_identity_{name}", network, batch_loss, steps, decay=0.1)
        return network

    members = [member(f"dense{n}", _dense_encoder(), _DENSE_STEPS) for n in range(_DENSE_MEMBERS)]
    members.append(member("convolutional", _convolutional_encoder(), _CONVOLUTIONAL_STEPS))
    export(workspace, "ecg_identity", Ensemble(members), {"beat": ("beats", len(TIMES))})

"""The heartbeat embedding, trained to pair two stretches of one recording."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.beat import TIMES, typical_beat
from pulsegate.recognition.traits.ecg.qrs import find_beats
from pulsegate.recognition.traits.ecg.signal import Recording, clean
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.front_end import with_body_noise, with_filters
from pulsegate_train.export import export
from pulsegate_train.fitting import fit, forward, tensor
from pulsegate_train.layers import Residual, contrastive_loss, conv1d
from pulsegate_train.workspace import Workspace

_VIEWS = 8  # of each recording; the first half come from its first half
_BATCH = 256
_STEPS = 2400
_MEMBERS = 3
_SIZE = 64


class IdentityNet(nn.Module):
    """The sum over both polarities makes swapped leads give the same embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Sequential(
            conv1d(2, 24, 9, 2),
            conv1d(24, 48, 5, 2),
            Residual(conv1d(48, 48)),
            conv1d(48, 64, 5, 2),
            conv1d(64, 64, 5, 2),
            nn.Flatten(),
            nn.Linear(64 * len(TIMES) // 16, 192),
            nn.ReLU(),
        )
        self.project = nn.Sequential(nn.Linear(192, _SIZE), nn.BatchNorm1d(_SIZE, affine=False))

    def forward(self, beat: Tensor) -> Tensor:
        # The second channel magnifies the small P and T waves.
        channels = torch.stack([2 * beat, torch.tanh(6 * beat)], dim=1)[:, :, None]
        both = self.encode(channels) + self.encode(-channels)
        return functional.normalize(self.project(both).float(), dim=1)


class Ensemble(nn.ModuleList):
    """Its cosine is the mean of its members', which seldom share a chance lookalike."""

    def forward(self, beat: Tensor) -> Tensor:
        return functional.normalize(torch.cat([member(beat) for member in self], dim=1), dim=1)


def train(workspace: Workspace) -> None:
    rng = workspace.rng("heart identity")
    views = tensor(workspace.cached("typical_beats", lambda: _all_views(workspace, rng)))
    members = [_train_member(workspace, views, number) for number in range(_MEMBERS)]
    export(workspace, "ecg_identity", Ensemble(members), {"beat": ("beats", len(TIMES))})


def _train_member(workspace: Workspace, views: Tensor, number: int) -> IdentityNet:
    network = IdentityNet()

    def batch_loss() -> Tensor:
        count = min(_BATCH, len(views))
        people = torch.randperm(len(views))[:count]
        picks = torch.randint(_VIEWS // 2, (2, count)) + torch.tensor([[0], [_VIEWS // 2]])
        pairs = views[people, picks]
        # One strong change to both of a pair makes a new person; a mild one to each, a new day.
        pairs = _vary(pairs.transpose(0, 1), 1.5).transpose(0, 1).flatten(0, 1)
        first, second = forward(network, _new_day(pairs)).chunk(2)
        return contrastive_loss(first, second, 0.12)

    fit(workspace, f"ecg_identity{number}", network, batch_loss, _STEPS, decay=0.1)
    return network


def _curves(count: int, knots: int) -> Tensor:
    """Smooth random curves along a beat."""
    return functional.interpolate(torch.randn(count, 1, 1, knots), (1, len(TIMES)), mode="bicubic")[
        :, 0
    ]


def _vary(beats: Tensor, strength: float) -> Tensor:
    """Stretch and reweight groups of beats, each group in its own way."""
    count, times = len(beats), torch.from_numpy(TIMES).float()
    late = (times - 0.06).clamp(min=0) * 0.04 * torch.randn(count, 1, 1)
    early = (times + 0.05).clamp(max=0) * 0.05 * torch.randn(count, 1, 1)
    moved = times + strength * (late + early + times * 0.015 * torch.randn(count, 1, 1))
    place = ((moved - times[0]) / (times[1] - times[0])).clamp(0, len(TIMES) - 1.001)
    below = place.long().expand_as(beats)
    stretched = torch.lerp(beats.gather(2, below), beats.gather(2, below + 1), place.frac())
    return stretched * torch.exp(strength * (0.12 * _curves(count, 6) + 0.07 * _curves(count, 30)))


def _new_day(beats: Tensor) -> Tensor:
    count = len(beats)
    varied = _vary(beats[:, None], 1.0)[:, 0]
    slope = torch.gradient(varied, dim=1)[0]
    varied = varied + 0.4 * torch.randn(count, 1) * slope  # a small shift in time
    noise = 0.02 * _curves(count, 8) + 0.016 * _curves(count, 48)
    varied = varied + torch.rand(count, 1) * noise[:, 0]
    return varied / varied.abs().amax(dim=1, keepdim=True)


def _all_views(workspace: Workspace, rng: Generator) -> Array:
    models, noises = workspace.models(), corpus.noises(workspace.data, "train")
    recordings, views = corpus.hand_held(workspace.data, "train"), []
    for recording in tqdm(
        recordings[: max(60, workspace.scaled(len(recordings)))], "typical beats"
    ):
        with suppress(PoorSampleError):
            views.append([_view(models, rng, recording, noises, view) for view in range(_VIEWS)])
    return np.array(views)


def _view(
    models: Models, rng: Generator, whole: Recording, noises: Mapping[str, Array], view: int
) -> Array:
    middle = whole.seconds / 2
    half = whole.between(0, middle) if view < _VIEWS // 2 else whole.between(middle, 2 * middle)
    for _ in range(3):
        recording = corpus.random_window(rng, half, rng.uniform(4, 12))
        if rng.random() < 0.3:
            recording = with_body_noise(rng, recording, noises, 0.15)
        if rng.random() < 0.25:
            recording = with_filters(rng, recording)
        cleaned = clean(recording)
        with suppress(PoorSampleError):
            beat = typical_beat(cleaned, find_beats(models, cleaned))
            if beat.quality > 0.4:
                return beat.shape
    raise PoorSampleError("too noisy to learn from")

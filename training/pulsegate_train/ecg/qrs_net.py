"""The QRS detector: autoencoders pretrained one on another, then tuned under a classifier."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.arrays import Array
from pulsegate.recognition.traits.ecg.qrs import STRIDE
from pulsegate.recognition.traits.ecg.signal import RATE, Recording, clean, to_beat_height
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.corpus import Annotated
from pulsegate_train.ecg.front_end import with_body_noise, with_electronics
from pulsegate_train.ecg.labels import agreed_beats
from pulsegate_train.export import export
from pulsegate_train.fitting import fit, forward, tensor
from pulsegate_train.layers import Residual, conv1d
from pulsegate_train.workspace import Workspace

_WIDTHS = (1, 16, 32, 48)
_BATCH = 32
_STEPS = 9000
_SPEEDS = (0.8, 5 / 6, 1, 1, 1, 1.2, 1.25)


class QrsNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoders = nn.Sequential(
            *(conv1d(_WIDTHS[i], _WIDTHS[i + 1], 9 if i == 0 else 5, 2) for i in range(3))
        )
        width = _WIDTHS[-1]
        self.classifier = nn.Sequential(
            *(Residual(conv1d(width, width, dilation=gap)) for gap in (1, 2, 4, 8, 16, 1)),
            nn.Conv2d(width, 1, 1),
            nn.Flatten(),
        )

    def forward(self, wave: Tensor) -> Tensor:
        return torch.sigmoid(self.classifier(self.encoders(wave)))


def train(workspace: Workspace) -> None:
    rng = workspace.rng("qrs")
    clinical = corpus.arrhythmia(workspace.data, "train") + corpus.paced(workspace.data, "train")
    hand_held = agreed_beats(workspace)
    noises = corpus.noises(workspace.data, "train")

    def batch() -> tuple[Tensor, Tensor]:
        samples = int(rng.choice([640, 1024, 1024, 1536, 2048]))
        sets = [clinical if rng.random() < 0.65 else hand_held for _ in range(_BATCH)]
        examples = [_example(rng, each[rng.integers(len(each))], noises, samples) for each in sets]
        waves, targets = map(np.stack, zip(*examples, strict=True))
        return tensor(waves[:, None, None]), tensor(targets)

    network = QrsNet()
    for depth in range(len(network.encoders)):
        _pretrain(workspace, network, depth, lambda: batch()[0])
    whole = nn.Sequential(network.encoders, network.classifier)

    def batch_loss() -> Tensor:
        waves, targets = batch()
        return 10 * functional.binary_cross_entropy_with_logits(forward(whole, waves), targets)

    fit(workspace, "ecg_qrs", network, batch_loss, _STEPS)
    export(workspace, "ecg_qrs", network, {"wave": (2, 1, 1, "time")})


def _pretrain(
    workspace: Workspace, network: QrsNet, depth: int, waves: Callable[[], Tensor]
) -> None:
    """Teach one encoder to rebuild the output of those below it from a noisy copy."""
    decoder = nn.ConvTranspose2d(_WIDTHS[depth + 1], _WIDTHS[depth], (1, 6), (1, 2), (0, 2))
    autoencoder = nn.Sequential(network.encoders[depth], decoder)
    below = nn.Sequential(*list(network.encoders)[:depth])

    def batch_loss() -> Tensor:
        with torch.no_grad():
            features = below(waves())
        return functional.mse_loss(
            autoencoder(features + 0.1 * torch.randn_like(features)), features
        )

    fit(workspace, f"ecg_autoencoder{depth}", autoencoder, batch_loss, 120, rate=1e-2)


def _example(
    rng: Generator, source: Annotated, noises: Mapping[str, Array], samples: int
) -> tuple[Array, Array]:
    speed = float(rng.choice(_SPEEDS))
    span = samples / RATE * speed + 0.02
    for _ in range(20):
        start = rng.uniform(0, max(source.recording.seconds - span, 0))
        if not np.any(np.abs(source.doubtful - start - span / 2) < span / 2 + 0.2):
            break
    window = Recording(
        source.recording.between(start, start + span).samples, source.recording.rate * speed
    )
    if rng.random() < 0.55:
        window = with_body_noise(
            rng, window, {"em": noises["em"]} if rng.random() < 0.5 else noises, 0.65
        )
    wave = to_beat_height(clean(with_electronics(rng, window)))[:samples]
    beats = (source.beats - start) / speed
    beats = np.r_[beats[(beats > -0.1) & (beats < span / speed + 0.1)], -9]
    gaps = np.abs(np.arange(0, samples, STRIDE)[:, None] / RATE - beats).min(axis=1)
    return np.pad(wave, (0, samples - len(wave))), np.clip((0.08 - gaps) / 0.04, 0, 1)

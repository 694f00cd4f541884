"""The liveness network, and the threshold that a whole 8 s attempt must reach."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from pulsegate.arrays import Array
from pulsegate.recognition.liveness.gate import MAX_SECONDS, WINDOWS, window_score
from pulsegate.recognition.liveness.window import gate_input
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.signal import RATE, Recording, clean
from pulsegate.sim.hearts import Heart
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.front_end import with_body_noise, with_electronics
from pulsegate_train.ecg.labels import agreed_beats
from pulsegate_train.ecg.non_hearts import HELD_OUT, Maker, non_hearts
from pulsegate_train.export import export, save_calibration
from pulsegate_train.fitting import fit, forward, tensor
from pulsegate_train.layers import Residual, conv1d
from pulsegate_train.workspace import Workspace

_LENGTHS = (2.5, 2.5, 3.0, 3.5, 4.0, 4.0, 5.0, 8.0)
_POOL = 24_000  # windows of each length
_BATCH = 64
_STEPS = 18_000
_HARD_KINDS = {"tapping": 10, "looped beat": 10, "electrode motion": 4, "muscle noise": 2}
_WORST_KIND_PASSES = 0.0015


class LivenessNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv1d(2, 16, 9, 2),
            conv1d(16, 32, 5, 2),
            conv1d(32, 48, 5, 2),
            Residual(conv1d(48, 48, dilation=2)),
            conv1d(48, 64, 5, 2),
            Residual(conv1d(64, 64, dilation=2)),
            Residual(conv1d(64, 64, dilation=4)),
        )
        self.head = nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 1), nn.Flatten(0))

    def forward(self, window: Tensor) -> Tensor:
        features = self.features(window)
        odds: Tensor = self.head(torch.cat([features.mean((2, 3)), features.amax((2, 3))], dim=1))
        return odds


def train(workspace: Workspace) -> None:
    rng = workspace.rng("liveness")
    pools = workspace.cached("liveness_windows", lambda: _pools(workspace, rng))
    network = LivenessNet()

    def batch_loss() -> Tensor:
        windows, live = pools[rng.integers(len(pools))]
        chosen = rng.integers(len(live), size=_BATCH)
        batch = windows[chosen, :, None, rng.integers(16) :][..., : windows.shape[-1] - 16]
        gains = rng.choice([-1, 1], (_BATCH, 1, 1, 1)) * rng.uniform(0.9, 1.1, (_BATCH, 2, 1, 1))
        odds = forward(network, tensor(batch.astype(np.float32) * gains))
        return functional.binary_cross_entropy_with_logits(odds, tensor(live[chosen]))

    fit(workspace, "ecg_liveness", network, batch_loss, _STEPS, decay=0.1)
    export(workspace, "ecg_liveness", network, {"window": (1, 2, 1, "time")})


def calibrate(workspace: Workspace) -> None:
    """Set the threshold by the kind of non-heart that does best over a whole attempt."""
    rng, models, attempts = (
        workspace.rng("liveness threshold"),
        workspace.models(),
        workspace.scaled(2000),
    )
    makers = _training_non_hearts(workspace)
    threshold = max(
        np.quantile(
            [best_window(models, makers[kind](rng)) for _ in trange(attempts, desc=kind)],
            1 - _WORST_KIND_PASSES,
        )
        for kind in _HARD_KINDS
    )
    save_calibration(workspace, "liveness", {"threshold": round(max(float(threshold), 0), 2)})


def best_window(models: Models, attempt: Recording) -> float:
    return max(window_score(models, attempt.between(*window)) for window in WINDOWS)


def _training_non_hearts(workspace: Workspace) -> dict[str, Maker]:
    clinical = corpus.arrhythmia(workspace.data, "train") + corpus.paced(workspace.data, "train")
    hand_held = agreed_beats(workspace)
    lenders = hand_held + clinical * (1 + len(hand_held) // (2 * len(clinical)))
    makers = non_hearts(corpus.noises(workspace.data, "train"), lenders)
    return {kind: make for kind, make in makers.items() if kind not in HELD_OUT}


def _pools(workspace: Workspace, rng: Generator) -> list[tuple[Array, Array]]:
    noises = corpus.noises(workspace.data, "train")
    groups = [
        corpus.hand_held(workspace.data, "train"),
        corpus.hand_held(workspace.data, "train", "A"),
        [each.recording for each in corpus.arrhythmia(workspace.data, "train")],
        [each.recording for each in corpus.paced(workspace.data, "train")],
        [each.recording for each in corpus.sittings(workspace.data, "train")],
        [Heart.random(rng).record(rng, MAX_SECONDS) for _ in range(workspace.scaled(1500))],
    ]
    makers = _training_non_hearts(workspace)
    weighted = [make for kind, make in makers.items() for _ in range(_HARD_KINDS.get(kind, 1))]

    def window(live: bool, seconds: float) -> Array:
        if live:
            group = groups[rng.choice(len(groups), p=[0.52, 0.08, 0.15, 0.08, 0.13, 0.04])]
            recording = _living(rng, group[rng.integers(len(group))], noises, seconds + 0.1)
        else:
            recording = weighted[rng.integers(len(weighted))](rng)
        cleaned = clean(recording.between(0, seconds))
        cleaned = np.pad(cleaned, (0, round(seconds * RATE) + 2 - len(cleaned)))[:-2]
        return gate_input(cleaned).astype(np.float16)

    live = np.arange(max(workspace.scaled(_POOL), _BATCH)) % 2 == 0
    return [
        (np.stack([window(live[i], seconds) for i in trange(len(live), desc="windows")]), live)
        for seconds in _LENGTHS
    ]


def _living(
    rng: Generator, source: Recording, noises: Mapping[str, Array], seconds: float
) -> Recording:
    sped = Recording(source.samples, source.rate * rng.choice([5 / 6, 1, 1, 1, 1.2]))
    recording = corpus.random_window(rng, sped, seconds)
    if rng.random() < 0.2:
        recording = with_body_noise(rng, recording, noises, 0.15)
    return with_electronics(rng, recording) if rng.random() < 0.6 else recording

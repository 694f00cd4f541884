"""The pairing network: a graph network that says which candidate pairs of minutiae are true."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.minutiae import Minutiae
from pulsegate.recognition.traits.fingerprint.pairing import (
    FEATURES,
    PAIRS,
    find_candidates,
)
from pulsegate_train.export import export
from pulsegate_train.fingerprint.captures import true_pairs
from pulsegate_train.fingerprint.population import Population
from pulsegate_train.fitting import fit, tensor
from pulsegate_train.workspace import Workspace

_WIDTH, _ROUNDS = 32, 2
_BATCH, _STEPS = 64, 6000
_MATES, _STRANGERS = 5, 2  # for each probe
_FEW_PAIRS, _EASY_WEIGHT = 5, 0.25  # prints that share more than a few minutiae are drawn less


class PairingNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = _perceptron(FEATURES)
        self.messages = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH // 2) for _ in range(_ROUNDS))
        self.updates = nn.ModuleList(_perceptron(_WIDTH + _WIDTH // 2) for _ in range(_ROUNDS))
        self.log_odds = nn.Sequential(nn.Linear(_WIDTH, 1), nn.Flatten(1))

    def forward(self, features: Tensor, compatibility: Tensor) -> Tensor:
        state = self.embed(4 * (features - 0.4))
        for message, update in zip(self.messages, self.updates, strict=True):
            heard = torch.log1p(compatibility.abs() @ message(state).relu())
            state = state + update(torch.cat([state, heard], dim=2))
        log_odds: Tensor = self.log_odds(state)
        return log_odds


def _perceptron(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH))


def train(workspace: Workspace) -> None:
    features, compatibility, true = _examples(workspace)
    rng, network = workspace.rng("pairing"), PairingNet()
    shares = np.cumsum(np.where(true.sum(axis=1) > _FEW_PAIRS, _EASY_WEIGHT, 1))

    def batch_loss() -> Tensor:
        chosen = np.searchsorted(shares, rng.uniform(0, shares[-1], _BATCH))
        log_odds = network(tensor(features[chosen]), tensor(compatibility[chosen]) / 255)
        return functional.binary_cross_entropy_with_logits(log_odds, tensor(true[chosen]))

    fit(workspace, "finger_pairing", network, batch_loss, _STEPS, rate=1e-2)
    inputs: dict[str, tuple[int | str, ...]] = {
        "features": ("references", "pairs", FEATURES),
        "compatibility": ("references", "pairs", "pairs"),
    }
    export(workspace, "finger_pairing", network, inputs)


def _examples(workspace: Workspace) -> list[Array]:
    """For each pair of prints: its candidates' features and compatibility, and which are true."""
    rng, population = workspace.rng("pairing examples"), Population.load(workspace)
    flows = population.flows()
    examples = []
    for probe, template in enumerate(tqdm(population.templates, "pairs", mininterval=5)):
        mates = rng.permutation(population.mates(probe))[:_MATES]
        others = [*mates, *rng.choice(population.strangers(probe), _STRANGERS)]
        references = Minutiae.of([population.templates[each] for each in others])
        found = find_candidates(
            Minutiae.of([template]), references, flows[probe], [flows[each] for each in others]
        )
        for row, other in enumerate(others):
            if found.real[row].sum() < PAIRS:
                continue
            true = np.zeros(PAIRS, bool)
            if other in mates:
                is_true = true_pairs(population.captures[probe], population.captures[other])
                true = is_true[found.mine[row], found.theirs[row]]
            fit_in_bytes = np.round(255 * found.compatibility[row]).astype(np.uint8)
            examples.append((found.features[row], fit_in_bytes, true))
    return [np.array(each) for each in zip(*examples, strict=True)]

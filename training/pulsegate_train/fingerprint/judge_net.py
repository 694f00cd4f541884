"""The judge: weighs ridge agreement and paired minutiae into one score."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.traits.fingerprint import case
from pulsegate.traits.fingerprint.agreement import CHANNELS, FEATURES
from pulsegate.traits.fingerprint.shortlist import Shortlist
from pulsegate_train.export import export
from pulsegate_train.fingerprint.sightings import load_sightings, same_minutiae
from pulsegate_train.fitting import fit, tensor
from pulsegate_train.workshop import Workshop

_MATES, _LOOKALIKES, _STRANGERS = 3, 4, 1  # for each probe
_GALLERY = 500  # prints among which a probe's lookalikes are sought
_BATCH = 96
_STEPS = 4000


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


def train(shop: Workshop) -> None:
    rng = shop.rng("judge")
    version = shop.models().version(["finger_minutiae", "finger_descriptor"])
    groups = shop.cached(f"cases-{version}", lambda: _cases(shop))
    shares = np.array([len(labels) for _, _, labels in groups], float)
    network = JudgeNet()

    def batch_loss() -> Tensor:
        group = groups[rng.choice(len(groups), p=shares / shares.sum())]
        chosen = rng.integers(len(group[0]), size=_BATCH)
        maps, features, genuine = (tensor(each[chosen]) for each in group)
        maps = maps.flip([axis for axis in (2, 3) if rng.random() < 0.5])
        return functional.binary_cross_entropy_with_logits(network(maps, features), genuine)

    fit(shop, "finger_judge", network, batch_loss, _STEPS, rate=6e-3)
    inputs = {"maps": ("pairs", CHANNELS, "rows", "columns"), "features": ("pairs", FEATURES)}
    export(shop, "finger_judge", network, inputs)


def _cases(shop: Workshop) -> list[tuple[Array, ...]]:
    """Maps, features and labels, grouped by the probe's size."""
    rng, descriptor = shop.rng("cases"), shop.models()["finger_descriptor"]
    fingers = load_sightings(shop)
    names = np.array([name for name, sightings in fingers.items() for _ in sightings])
    sightings = [sighting for each in fingers.values() for sighting in each]
    templates = [sighting.template(descriptor) for sighting in tqdm(sightings, "templates")]
    groups = defaultdict(list)
    for chunk in tqdm(
        np.array_split(rng.permutation(len(names)), len(names) // _GALLERY + 1), "cases"
    ):
        shortlist = Shortlist(templates[index] for index in chunk)
        for probe in chunk:
            mates = [
                index
                for index in rng.permutation(np.flatnonzero(names == names[probe]))
                if sightings[index].impression != sightings[probe].impression
                and len(same_minutiae(sightings[probe], sightings[index])[0]) >= 2
            ][:_MATES]
            ranked = chunk[np.argsort(-shortlist(templates[probe]))]
            ranked = ranked[names[ranked] != names[probe]]
            others = [*ranked[:_LOOKALIKES], *rng.choice(ranked, _STRANGERS)]
            maps, features = case(templates[probe], [templates[i] for i in mates + others])
            genuine = np.arange(len(maps)) < len(mates)
            groups[maps.shape[2:]].append((maps.astype(np.float16), features, genuine))
    return [tuple(map(np.concatenate, zip(*group, strict=True))) for group in groups.values()]

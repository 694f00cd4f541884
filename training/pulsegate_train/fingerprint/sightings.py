"""Many traced views of each finger, with every minutia placed in one frame for that finger."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.recognition.models import Network
from pulsegate.recognition.traits.fingerprint import agreement
from pulsegate.recognition.traits.fingerprint.alignment import align
from pulsegate.recognition.traits.fingerprint.minutiae import Minutiae, describe, patches, quantise
from pulsegate.recognition.traits.fingerprint.ridges import Tracing, trace
from pulsegate.recognition.traits.template import Template
from pulsegate.sim.fields import Warp
from pulsegate_train.fingerprint.corpus import GREY, READABLE, Print, load_prints
from pulsegate_train.fingerprint.views import draw_view
from pulsegate_train.workspace import Workspace

SHAPES = ((192, 192), (288, 256), (192, 192), (288, 256), (288, 256), (384, 320))
_CALIBRATION_EVERY = 5  # one person in five is kept from the descriptor and the judge
_LEAST_PAIRED = 8


@dataclass(frozen=True)
class Sighting:
    impression: int
    tracing: Tracing
    place: Array  # of each minutia on the finger's first impression, and one step along it

    def template(self, descriptor: Network) -> Template:
        ridges, minutiae = self.tracing.ridges.astype(np.float32), self.tracing.minutiae
        parts = {"minutiae": minutiae, "descriptors": describe(descriptor, ridges, minutiae)}
        return Template(parts | agreement.encode(ridges), 1)


def same_minutiae(first: Sighting, second: Sighting) -> tuple[Array, Array]:
    """Indices of the minutiae that both sightings found."""
    gaps = np.abs(first.place[0][:, None] - second.place[0])
    turns = np.angle(np.diff(first.place, axis=0).T * np.diff(second.place, axis=0).conj())
    cost = gaps + 100 * (np.abs(turns) > 0.55)
    partner, mine = cost.argmin(axis=1), np.arange(len(cost))
    found = (cost.argmin(axis=0)[partner] == mine) & (cost.min(axis=1) < 9)
    return mine[found], partner[found]


def person_of(finger: str) -> int:
    return int(finger.split("_")[0])


def load_sightings(
    workspace: Workspace, for_calibration: bool = False
) -> dict[str, list[Sighting]]:
    """By finger; a mirror image counts as another finger."""
    version = workspace.models().version(["finger_minutiae"])
    fingers = workspace.cached(f"sightings-{version}", lambda: _sight_all(workspace))
    return {
        finger: sightings
        for finger, sightings in fingers.items()
        if (person_of(finger) % _CALIBRATION_EVERY == 1) == for_calibration
    }


def _sight_all(workspace: Workspace) -> dict[str, list[Sighting]]:
    rng, network = workspace.rng("sightings"), workspace.models()["finger_minutiae"]
    fingers = defaultdict(list)
    for source in load_prints(workspace):
        for each in (source, source.mirrored()):
            fingers[each.finger].append(each)
    return {
        finger: _sight(rng, network, prints)
        for finger, prints in tqdm(fingers.items(), "sightings")
    }


def _sight(rng: Generator, network: Network, prints: list[Print]) -> list[Sighting]:
    sightings = []
    zoom = np.exp(rng.uniform(-0.28, 0.1))
    for impression, source in enumerate(prints):
        to_first = _registration(network, source, prints[0]) if impression else np.asarray
        if to_first is None:
            continue
        rows, columns = np.nonzero(source.layers[..., READABLE] > 0.5)
        middle = complex(columns.mean(), np.quantile(rows, 0.42)) if len(rows) else 0j
        for shape in SHAPES:
            origin = middle + complex(*rng.normal(0, [22, 32]))
            turn = zoom * np.exp(rng.normal(0, 0.025) + 1j * rng.normal(0, 0.4))
            warp = Warp.random(rng, shape, origin, complex(turn), 0.1)
            tracing = trace(network, draw_view(rng, source, warp, rng.uniform(85, 220)).image)
            if len(tracing.minutiae) >= 3:
                x, y, angle, _ = tracing.minutiae.T
                steps = np.r_[x + 1j * y, x + 1j * y + 4 * np.exp(1j * angle)]
                place = to_first(warp.to_source(steps)).reshape(2, -1)
                small = replace(tracing, ridges=tracing.ridges.astype(np.float16))
                sightings.append(Sighting(impression, small, place))
    return sightings


def _registration(
    network: Network, source: Print, target: Print
) -> Callable[[Array], Array] | None:
    """Align two clean impressions, with raw ridge patches in place of learned descriptors."""
    prints = []
    for each in (source, target):
        tracing = trace(network, (255 - each.layers[..., GREY]).astype(np.uint8))
        if len(tracing.minutiae) < _LEAST_PAIRED:
            return None
        raw = patches(tracing.ridges, tracing.minutiae)[:, 0, 12:-12, 12:-12].reshape(-1, 24 * 24)
        descriptors = quantise(raw / (np.linalg.norm(raw, axis=1, keepdims=True) + 1e-6))
        prints.append(Template({"minutiae": tracing.minutiae, "descriptors": descriptors}, 1))
    alignment = align(Minutiae.of(prints[:1]), Minutiae.of(prints[1:]))
    return alignment.bend if alignment.paired.sum() >= _LEAST_PAIRED else None

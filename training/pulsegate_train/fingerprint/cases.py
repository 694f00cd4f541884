"""The pairs that the judge learns from: mates, lookalikes, strangers and splices."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint, case
from pulsegate.recognition.traits.fingerprint.shortlist import Shortlist
from pulsegate.recognition.traits.template import Template
from pulsegate_train.fingerprint.sightings import load_sightings, person_of, same_minutiae
from pulsegate_train.fingerprint.splices import splice
from pulsegate_train.workspace import Workspace

_MATES, _LOOKALIKES, _STRANGERS = 3, 4, 4  # for each probe
_GALLERY = 500  # prints among which a probe's lookalikes are sought
_LEAST_SHARED = 3  # minutiae, for two views to count as mates


@dataclass(frozen=True)
class LineUp:
    person: int  # whose finger the probe is
    probe: Template
    references: list[Template]
    genuine: Array


def cases(workspace: Workspace) -> list[tuple[Array, ...]]:
    """Maps, features and labels, grouped by the probe's size."""
    version = workspace.models().version(Fingerprint.template_networks)
    return workspace.cached(f"cases-{version}", lambda: _cases(workspace))


def draw_cases(
    rng: Generator, groups: list[tuple[Array, ...]], count: int
) -> tuple[Array, Array, Array]:
    """A batch of one size, flipped at random."""
    shares = np.array([len(labels) for _, _, labels in groups], float)
    group = groups[rng.choice(len(groups), p=shares / shares.sum())]
    chosen = rng.integers(len(group[0]), size=count)
    maps, features, genuine = (each[chosen] for each in group)
    maps = np.flip(maps, tuple(axis for axis in (2, 3) if rng.random() < 0.5))
    return maps.astype(np.float32), features, genuine


def _cases(workspace: Workspace) -> list[tuple[Array, ...]]:
    groups = defaultdict(list)
    for line_up in line_ups(workspace, "cases"):
        maps, features = case(line_up.probe, line_up.references)
        groups[maps.shape[2:]].append((maps.astype(np.float16), features, line_up.genuine))
    return [tuple(map(np.concatenate, zip(*group, strict=True))) for group in groups.values()]


def line_ups(workspace: Workspace, purpose: str) -> Iterator[LineUp]:
    """One for each sighting of the training people, in random order."""
    rng, descriptor = workspace.rng(purpose), workspace.models()["finger_descriptor"]
    fingers = load_sightings(workspace)
    names = np.array([name for name, sightings in fingers.items() for _ in sightings])
    sightings = [sighting for each in fingers.values() for sighting in each]
    heights = np.array([len(sighting.tracing.ridges) for sighting in sightings])
    templates = [sighting.template(descriptor) for sighting in tqdm(sightings, "templates")]
    galleries = np.array_split(rng.permutation(len(names)), len(names) // _GALLERY + 1)
    for gallery in tqdm(galleries, purpose):
        shortlist = Shortlist(templates[index] for index in gallery)
        for probe in gallery:
            seen = sightings[probe]
            mates = [
                index
                for index in rng.permutation(np.flatnonzero(names == names[probe]))
                if sightings[index].impression != seen.impression
                and len(same_minutiae(seen, sightings[index])[0]) >= _LEAST_SHARED
            ][:_MATES]
            ranked = gallery[np.argsort(-shortlist(templates[probe]))]
            ranked = ranked[names[ranked] != names[probe]]
            chosen = [*mates, *ranked[:_LOOKALIKES], *rng.choice(ranked, _STRANGERS)]
            references = [templates[index] for index in chosen]
            for mate in mates[:1]:
                stranger = rng.choice(ranked[heights[ranked] == heights[mate]])
                if spliced := splice(rng, seen, sightings[mate], sightings[stranger]):
                    references.append(spliced.template(descriptor))
            genuine = np.arange(len(references)) < len(mates)
            yield LineUp(person_of(names[probe]), templates[probe], references, genuine)

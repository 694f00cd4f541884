"""The pairs that the judge learns from: mates, lookalikes, strangers and splices."""

from collections import defaultdict

import numpy as np
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.traits.fingerprint import case
from pulsegate.traits.fingerprint.shortlist import Shortlist
from pulsegate_train.fingerprint.sightings import load_sightings, same_minutiae
from pulsegate_train.fingerprint.splices import splice
from pulsegate_train.workshop import Workshop

_MATES, _LOOKALIKES, _STRANGERS = 3, 4, 4  # for each probe
_GALLERY = 500  # prints among which a probe's lookalikes are sought
_LEAST_SHARED = 3  # minutiae, for two views to count as mates


def cases(shop: Workshop) -> list[tuple[Array, ...]]:
    """Maps, features and labels, grouped by the probe's size."""
    rng, descriptor = shop.rng("cases"), shop.models()["finger_descriptor"]
    fingers = load_sightings(shop)
    names = np.array([name for name, sightings in fingers.items() for _ in sightings])
    sightings = [sighting for each in fingers.values() for sighting in each]
    heights = np.array([len(sighting.tracing.ridges) for sighting in sightings])
    templates = [sighting.template(descriptor) for sighting in tqdm(sightings, "templates")]
    groups = defaultdict(list)
    galleries = np.array_split(rng.permutation(len(names)), len(names) // _GALLERY + 1)
    for gallery in tqdm(galleries, "cases"):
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
            maps, features = case(templates[probe], references)
            genuine = np.arange(len(maps)) < len(mates)
            groups[maps.shape[2:]].append((maps.astype(np.float16), features, genuine))
    return [tuple(map(np.concatenate, zip(*group, strict=True))) for group in groups.values()]

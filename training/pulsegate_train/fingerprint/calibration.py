"""Calibrates fingerprint scores on the people whom the descriptor and the judge never saw."""

import numpy as np
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.traits.fingerprint import Fingerprint
from pulsegate.traits.template import Template
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.export import save_calibration
from pulsegate_train.fingerprint.sightings import load_sightings
from pulsegate_train.workshop import Workshop

_STRANGERS = 64  # for each probe


def templates(shop: Workshop) -> list[list[Template]]:
    descriptor = shop.models()["finger_descriptor"]
    fingers = load_sightings(shop, for_calibration=True).values()
    return [[each.template(descriptor) for each in sightings] for sightings in fingers]


def calibrate(shop: Workshop, kind: type[Fingerprint] = Fingerprint) -> None:
    _, impostor = scores(shop, kind)
    fingers = len(load_sightings(shop, for_calibration=True))
    curve = fit_curve(impostor, fingers * (fingers - 1) // 2, margin=2, stretch=2.5)
    save_calibration(shop, kind.matcher or kind.name, curve)


def scores(shop: Workshop, kind: type[Fingerprint] = Fingerprint) -> tuple[Array, Array]:
    """Genuine and impostor scores."""
    version = shop.models().version([*kind.template_networks, *kind.scoring_networks])
    return shop.cached(f"finger_scores-{version}", lambda: _scores(shop, kind(shop.models())))


def _scores(shop: Workshop, trait: Fingerprint) -> tuple[Array, Array]:
    rng = shop.rng("finger calibration")
    fingers = load_sightings(shop, for_calibration=True)
    names = np.array([name for name, sightings in fingers.items() for _ in sightings])
    sightings = [sighting for each in fingers.values() for sighting in each]
    impressions = np.array([sighting.impression for sighting in sightings])
    prints = [each for finger in templates(shop) for each in finger]
    genuine, impostor = [], []
    for probe, template in enumerate(tqdm(prints, "finger pairs")):
        mates = np.flatnonzero((names == names[probe]) & (impressions > impressions[probe]))
        strangers = rng.choice(
            np.flatnonzero(names != names[probe]), max(shop.scaled(_STRANGERS), 8)
        )
        genuine.append(trait.compare(template, [prints[index] for index in mates]))
        impostor.append(trait.compare(template, [prints[index] for index in strangers]))
    return np.concatenate(genuine), np.concatenate(impostor)

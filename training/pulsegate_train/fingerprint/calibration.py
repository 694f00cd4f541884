"""Calibrates fingerprint scores on the people whom the descriptor and the judge never saw."""

import numpy as np
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.traits.fingerprint import Fingerprint
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.export import save_calibration
from pulsegate_train.fingerprint.sightings import load_sightings
from pulsegate_train.workshop import Workshop

_STRANGERS = 64  # for each probe


def calibrate(shop: Workshop) -> None:
    _, impostor = scores(shop)
    fingers = len(load_sightings(shop, for_calibration=True))
    curve = fit_curve(impostor, fingers * (fingers - 1) // 2, margin=2, stretch=2.5)
    save_calibration(shop, "fingerprint", curve)


def scores(shop: Workshop) -> tuple[Array, Array]:
    """Genuine and impostor scores."""
    version = shop.models().version([*Fingerprint.template_networks, "finger_judge"])
    return shop.cached(f"finger_scores-{version}", lambda: _scores(shop))


def _scores(shop: Workshop) -> tuple[Array, Array]:
    rng, trait = shop.rng("finger calibration"), Fingerprint(shop.models())
    fingers = load_sightings(shop, for_calibration=True)
    names = np.array([name for name, sightings in fingers.items() for _ in sightings])
    sightings = [sighting for each in fingers.values() for sighting in each]
    impressions = np.array([sighting.impression for sighting in sightings])
    templates = [each.template(trait.models["finger_descriptor"]) for each in sightings]
    genuine, impostor = [], []
    for probe, template in enumerate(tqdm(templates, "finger pairs")):
        mates = np.flatnonzero((names == names[probe]) & (impressions > impressions[probe]))
        strangers = rng.choice(
            np.flatnonzero(names != names[probe]), max(shop.scaled(_STRANGERS), 8)
        )
        genuine.append(trait.compare(template, [templates[index] for index in mates]))
        impostor.append(trait.compare(template, [templates[index] for index in strangers]))
    return np.concatenate(genuine), np.concatenate(impostor)

"""Calibrates fingerprint scores on the people whom the descriptor and the judge never saw."""

import numpy as np
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint
from pulsegate.recognition.traits.template import Template
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.export import save_calibration
from pulsegate_train.fingerprint.sightings import load_sightings
from pulsegate_train.workspace import Workspace

_STRANGERS = 64  # for each probe


def templates(workspace: Workspace) -> list[list[Template]]:
    descriptor = workspace.models()["finger_descriptor"]
    fingers = load_sightings(workspace, for_calibration=True).values()
    return [[each.template(descriptor) for each in sightings] for sightings in fingers]


def calibrate(workspace: Workspace, kind: type[Fingerprint] = Fingerprint) -> None:
    _, impostor = scores(workspace, kind)
    fingers = len(load_sightings(workspace, for_calibration=True))
    curve = fit_curve(impostor, fingers * (fingers - 1) // 2, margin=2, stretch=2.5)
    save_calibration(workspace, kind.calibration_name or kind.name, curve)


def scores(workspace: Workspace, kind: type[Fingerprint] = Fingerprint) -> tuple[Array, Array]:
    """Genuine and impostor scores."""
    version = workspace.models().version([*kind.template_networks, *kind.scoring_networks])
    return workspace.cached(
        f"finger_scores-{version}", lambda: _scores(workspace, kind(workspace.models()))
    )


def _scores(workspace: Workspace, trait: Fingerprint) -> tuple[Array, Array]:
    rng = workspace.rng("finger calibration")
    fingers = load_sightings(workspace, for_calibration=True)
    names = np.array([name for name, sightings in fingers.items() for _ in sightings])
    sightings = [sighting for each in fingers.values() for sighting in each]
    impressions = np.array([sighting.impression for sighting in sightings])
    prints = [each for finger in templates(workspace) for each in finger]
    genuine, impostor = [], []
    for probe, template in enumerate(tqdm(prints, "finger pairs")):
        mates = np.flatnonzero((names == names[probe]) & (impressions > impressions[probe]))
        strangers = rng.choice(
            np.flatnonzero(names != names[probe]), max(workspace.scaled(_STRANGERS), 8)
        )
        genuine.append(trait.compare(template, [prints[index] for index in mates]))
        impostor.append(trait.compare(template, [prints[index] for index in strangers]))
    return np.concatenate(genuine), np.concatenate(impostor)

"""The evidence and the LBP similarity of pairs of samples, as the SVM sees them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pulsegate.arrays import Array
from pulsegate.files.images import read_colour, read_grey
from pulsegate.recognition.fusion.border import ZONES, texture_similarity
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.traits.face.matcher import Face
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint
from pulsegate.recognition.traits.iris.matcher import Iris
from pulsegate.recognition.traits.matcher import Matcher
from pulsegate.recognition.traits.template import Template
from pulsegate.sim.fingers import R307
from pulsegate.sim.impressions import sensor_view
from pulsegate.sim.people import GeneratedPerson
from pulsegate_train.cohort import Cohort
from pulsegate_train.face.corpus import training_people
from pulsegate_train.workspace import Workspace

_PAIRS = 400  # of each kind, for one trait
_FINGERS, _FACES, _IRISES = 143, 48, 80
_LEAST_PEOPLE = 3


def pair_measures(
    matcher: Matcher[Any], cohort: Cohort, templates: Sequence[Template | None]
) -> Array:
    """For each pair its evidence, then its LBP similarity zone by zone; zeros if it was refused."""

    def compare(probe: Template, references: list[Template]) -> Array:
        textures = [texture_similarity([probe], [each]) for each in references]
        return np.column_stack([matcher.calibration(matcher.compare(probe, references)), textures])

    measures = np.nan_to_num(cohort.measure(templates, compare)).reshape(len(cohort.pairs), -1)
    return np.asarray(np.broadcast_to(measures, (len(measures), 1 + ZONES)))


def training_pairs(workspace: Workspace) -> list[tuple[Array, Array]]:
    """For finger, face and iris: the measures of genuine pairs, and of impostor pairs."""
    return [
        workspace.cached("svm_fingers", lambda: _fingers(workspace)),
        workspace.cached("svm_faces", lambda: _faces(workspace)),
        workspace.cached("svm_irises", lambda: _irises(workspace)),
    ]


def _fingers(workspace: Workspace) -> tuple[Array, Array]:
    folders = sorted((workspace.data / "fingerprint/nist_minex").glob("*/"))
    people = [
        [sensor_view(read_grey(path), R307) for path in sorted(folder.iterdir())]
        for folder in folders[: _count(workspace, _FINGERS)]
    ]
    return _measured(workspace, Fingerprint(workspace.models()), people)


def _faces(workspace: Workspace) -> tuple[Array, Array]:
    files = training_people(workspace)[: _count(workspace, _FACES)]
    people = [[read_colour(path) for path in paths[: workspace.scaled(10)]] for paths in files]
    return _measured(workspace, Face(workspace.models()), people)


def _irises(workspace: Workspace) -> tuple[Array, Array]:
    seeds = workspace.rng("svm irises").integers(2**32, size=_count(workspace, _IRISES))
    owners = map(GeneratedPerson.from_seed, seeds.tolist())
    people = [[owner.sample("iris") for _ in range(2)] for owner in owners]
    return _measured(workspace, Iris(workspace.models()), people)


def _count(workspace: Workspace, people: int) -> int:
    return max(workspace.scaled(people), _LEAST_PEOPLE)


def _measured(
    workspace: Workspace, matcher: Matcher[Any], people: list[list[Array]]
) -> tuple[Array, Array]:
    cohort = Cohort.of(workspace.rng("svm pairs"), people, workspace.scaled(_PAIRS))
    templates = [template_or_none(matcher, sample) for sample in cohort.samples]
    measures = pair_measures(matcher, cohort, templates)
    return measures[cohort.genuine], measures[~cohort.genuine]

"""The RBF SVM of the border mode, whose C and gamma come from enhanced grey wolf optimisation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import expit
from sklearn.svm import SVC
from torch import Tensor, nn

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.fusion.border import ZONES, joined, levels, texture_likeness
from pulsegate.recognition.fusion.modes import MODE_TRAITS
from pulsegate.recognition.traits.matcher import Matcher, all_matchers
from pulsegate.recognition.traits.template import Template
from pulsegate_train.cohort import Cohort, Trials
from pulsegate_train.export import export, save_search
from pulsegate_train.face import calibration as face
from pulsegate_train.fingerprint import calibration as fingerprint
from pulsegate_train.fitting import tensor
from pulsegate_train.iris import calibration as iris
from pulsegate_train.optimisers.base import Search
from pulsegate_train.optimisers.wolf import enhanced_wolf_optimise
from pulsegate_train.workspace import Workspace

_PAIRS = 1000
_TRIALS = (1200, 400, 1200)  # genuine, strangers, thieves
_WOLVES, _ITERATIONS = 10, 20
_LOW, _HIGH = np.array([-1, -3.0]), np.array([2, 0.5])  # the logs of C and gamma
_REACH = 2.5  # in standard deviations; another camera's textures go no further than this
_TEXTURE_WEIGHT = 0.1  # of a zone, against 1 for a trait's evidence


@dataclass(frozen=True)
class SvmTask:
    """Rows, already scaled: some to fit an SVM on, and others to judge it by."""

    rows: tuple[Array, Array]
    genuine: tuple[Array, Array]

    def fitted(self, position: Array) -> Any:
        cost, gamma = 10**position
        return SVC(C=cost, gamma=gamma, class_weight="balanced").fit(self.rows[0], self.genuine[0])

    def search(self) -> Search:
        """Its fitness is a smooth count of the errors on the second set of rows."""

        def soft_errors(position: Array) -> float:
            margins = self.fitted(position).decision_function(self.rows[1])
            return float(np.mean(expit(np.where(self.genuine[1], -4, 4) * margins)))

        return Search(soft_errors, _LOW, _HIGH)


class Scaling(nn.Module):
    """Normalises each column, and weighs it."""

    def __init__(self, rows: Array, weights: Array) -> None:
        super().__init__()
        present = np.ma.masked_equal(rows, 0)
        self.mean = nn.Buffer(tensor(present.mean(axis=0).filled(0)))
        self.spread = nn.Buffer(tensor(present.std(axis=0).filled(1) + 1e-3))
        self.weights = nn.Buffer(tensor(weights))

    def forward(self, rows: Tensor) -> Tensor:
        return ((rows - self.mean) / self.spread).clamp(-_REACH, _REACH) * self.weights

    def apply_to(self, rows: Array) -> Array:
        return np.asarray(self(tensor(rows)).numpy())


class RbfSvm(nn.Module):
    """A fitted SVM's decision function, as a graph that can be exported."""

    def __init__(self, scaling: Scaling, svm: Any) -> None:
        super().__init__()
        self.scaling, self.gamma, self.bias = scaling, float(svm.gamma), float(svm.intercept_[0])
        self.vectors = nn.Parameter(tensor(svm.support_vectors_))
        self.weights = nn.Parameter(tensor(svm.dual_coef_[0]))

    def forward(self, rows: Tensor) -> Tensor:
        scaled = self.scaling(rows)
        squares = scaled.square().sum(dim=1, keepdim=True) + self.vectors.square().sum(dim=1)
        kernel = torch.exp(-self.gamma * (squares - 2 * scaled @ self.vectors.T))
        return kernel @ self.weights + self.bias


def pair_measures(
    trait: Matcher[Any], cohort: Cohort, templates: Sequence[Template | None]
) -> Array:
    """For each pair its evidence, then its LBP likeness zone by zone; zeros if it was refused."""

    def compare(probe: Template, references: list[Template]) -> Array:
        textures = [texture_likeness([probe], [each]) for each in references]
        return np.column_stack([trait.calibration(trait.compare(probe, references)), textures])

    measures = np.nan_to_num(cohort.measure(templates, compare)).reshape(len(cohort.pairs), -1)
    return np.asarray(np.broadcast_to(measures, (len(measures), 1 + ZONES)))


def train(workspace: Workspace) -> None:
    sources = {"fingerprint": fingerprint, "face": face, "iris": iris}
    people = {name: sources[name].templates(workspace) for name in MODE_TRAITS["border"]}
    rows, genuine = zip(*(_examples(workspace, people, half) for half in range(2)), strict=True)
    weights = np.repeat([1, _TEXTURE_WEIGHT], [len(people), len(people) * ZONES])
    scaling = Scaling(rows[0], weights)
    task = SvmTask((scaling.apply_to(rows[0]), scaling.apply_to(rows[1])), (genuine[0], genuine[1]))
    search = enhanced_wolf_optimise(
        task.search(), workspace.rng("wolves"), _WOLVES, workspace.scaled(_ITERATIONS)
    )
    svm = task.fitted(search.best)
    export(workspace, "fusion_svm", RbfSvm(scaling, svm), {"rows": ("rows", len(weights))})
    save_search(workspace, "fusion_svm", search.summary() | {"C": svm.C, "gamma": svm.gamma})


def _examples(
    workspace: Workspace, people: Mapping[str, Sequence[Sequence[Template | None]]], half: int
) -> tuple[Array, Array]:
    """From every second person. Three attempts in ten lack one trait."""
    rng, traits = workspace.rng(f"svm {half}"), all_matchers(workspace.models())
    cohorts = [Cohort.of(rng, each[half::2], workspace.scaled(_PAIRS)) for each in people.values()]
    trials = Trials.of(rng, cohorts, [max(workspace.scaled(count), 10) for count in _TRIALS])
    measures = trials.gather(
        [
            pair_measures(traits[name], cohort, cohort.samples)
            for name, cohort in zip(people, cohorts, strict=True)
        ]
    )
    present = rng.integers(10, size=(len(measures), 1)) != np.arange(len(people))
    evidence = best_of(measures[..., 0], 2) * present
    return joined(levels(evidence), measures[..., 1:]), trials.genuine

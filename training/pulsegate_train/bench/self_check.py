"""The door's check of itself, on random rosters of test people: sound sensors, and faulty ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
from numpy.random import Generator
from scipy import signal

from pulsegate.arrays import Array
from pulsegate.files.images import read_grey
from pulsegate.recognition.calibration import Calibration
from pulsegate.recognition.fusion.rules import evidence_of_ownership
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.match import Assurance
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.recognition.references import HeldReferences, Reference
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.self_check import check_trait
from pulsegate.recognition.tightening import Tightening
from pulsegate.recognition.traits.catalogue import FINGER, HEART
from pulsegate.recognition.traits.ecg.matcher import OWNERSHIP, EcgMatcher
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.template import Template
from pulsegate.settings import Settings
from pulsegate.sim.eyes import Eye
from pulsegate.sim.fingers import R307
from pulsegate.sim.impressions import sensor_view, with_residue
from pulsegate.sim.people import eye_frame
from pulsegate_train.bench.heart_identity import ALONE
from pulsegate_train.bench.report import share, table
from pulsegate_train.bench.samples import TEST_SETS
from pulsegate_train.ecg import corpus, trials
from pulsegate_train.workspace import Workspace

_EYE = "sclera"
_SOUND_SIZES, _FAULTY_SIZES = (2, 3, 4, 6, 10, 20, 40, 200), (4, 6, 10, 20, 40)
_ROSTERS = 50  # of each size
_PATIENTS, _EYES, _FAULTY_EYES = 220, 210, 50
_OWN_HEART = evidence_of_ownership(Assurance.STANDARD, is_unique=False)
_RAIL_MILLIVOLTS, _RESIDUE_STRENGTH = 0.25, 0.3
_SCRATCHES, _SCRATCH_DARKNESS = 120, 0.3


@dataclass(frozen=True)
class _Cohort:
    """People on one sensor. The last sample of each is a probe, and the others are enrolled."""

    pipeline: Pipeline
    trait: str
    enrolled: list[list[Template]]
    probes: list[Template | None]
    probe_samples: list[Any]

    def gallery(self, rows: Sequence[int], duplicates: int = 0) -> Gallery:
        """The first people are enrolled again under other names, from their probes."""
        held, matcher = HeldReferences(), self.pipeline.matchers[self.trait]
        again: list[Sequence[Template | None]] = [[self.probes[row]] for row in rows[:duplicates]]
        for number, templates in enumerate(again + [self.enrolled[row] for row in rows]):
            for template in filter(None, templates):
                held.add(str(number), self.trait, Reference(template, matcher.version))
        return Gallery(self.pipeline, held)


def run(workspace: Workspace) -> None:
    _sound_sensors(workspace)
    # The check must catch a narrow front end by itself, so the matcher's own discount is taken out.
    with patch.object(EcgMatcher, "inflation", lambda _, rows: np.zeros((len(rows), 2))):
        _faulty_sensors(workspace)


def _sound_sensors(workspace: Workspace) -> None:
    rng, cohort = workspace.rng("self-check"), partial(_cohort, workspace)
    healthy = [[days[0], days[-1]] for days in _healthy_hearts(workspace)[:_PATIENTS]]
    seated: dict[int, list[Recording]] = {}
    for sitting in corpus.sittings(workspace.data, "test"):
        seated.setdefault(sitting.person, []).append(sitting.recording)
    sound = {
        "Hearts, PTB-XL, diagnosed normal": cohort(HEART, healthy),
        "Hearts, ECG-ID": cohort(HEART, [[own[0], own[-1]] for own in seated.values()]),
        "Fingers, FVC2004": cohort(FINGER, _prints(workspace)),
        "Eyes, generated": cohort(_EYE, _eyes(rng, _EYES)),
    }
    rows = [
        [name, len(each.enrolled), *(_false_tightenings(rng, each, n) for n in (0, 1, 3))]
        for name, each in sound.items()
    ]
    header = ["Sound sensor", "People", "Rosters tightened", "With a duplicate", "With three"]
    table(f"Self-check on {_ROSTERS} rosters of each size of {_SOUND_SIZES}", header, rows)


def _faulty_sensors(workspace: Workspace) -> None:
    rng, cohort = workspace.rng("self-check of faults"), partial(_cohort, workspace)
    hearts = [days[:2] for days in _healthy_hearts(workspace) if len(days) > 1]
    # The print with the most contrast is left on the glass, and its owner stays away.
    *prints, (residue, *_) = sorted(_prints(workspace), key=lambda own: own[0].std())
    eyes, on_residue = _eyes(rng, _FAULTY_EYES), partial(_on_residue, rng, residue)
    scratches = _scratches(rng, eyes[0][0].shape[:2])
    faulty = {
        "ECG, 7 to 24 Hz": cohort(HEART, hearts, partial(_band_passed, band_hz=(7, 24))),
        "ECG, 2 to 15 Hz": cohort(HEART, hearts, partial(_band_passed, band_hz=(2, 15))),
        "ECG, clipped": cohort(HEART, hearts, _clipped),
        "Residue, half covered": cohort(FINGER, prints, partial(on_residue, (0.5, 0.5))),
        "Residue, half to all covered": cohort(FINGER, prints, partial(on_residue, (0.5, 1))),
        "Scratches": cohort(_EYE, eyes, lambda frame: (frame * scratches).astype(np.uint8)),
    }
    header = [
        *("Fault", "Roster", "Rosters tightened"),
        *(f"Strangers at {ALONE}, over nominal", f"Owners under {ALONE}"),
        "Strangers' hearts taken as own",
    ]
    rows = [[name, *row] for name, each in faulty.items() for row in _catches(rng, each)]
    table("Self-check on faulty sensors", header, rows)


def _healthy_hearts(workspace: Workspace) -> list[list[Recording]]:
    """A recording of each day, for each patient who was diagnosed normal."""
    patients = corpus.by_day(corpus.patients(workspace.data, "test"))
    return [[day.recording for day in days] for days in patients if corpus.NORMAL in days[0].groups]


def _prints(workspace: Workspace) -> list[list[Array]]:
    return [
        [sensor_view(read_grey(path), R307) for path in sorted(finger.glob("*.png"))[:4]]
        for name in TEST_SETS
        for finger in sorted((workspace.data / "fingerprint" / name).glob("*/"))
    ]


def _eyes(rng: Generator, count: int) -> list[list[Array]]:
    eyes = (Eye.random(rng) for _ in range(count))
    return [[eye_frame(rng, eye), eye_frame(rng, eye)] for eye in eyes]


def _cohort(
    workspace: Workspace,
    trait: str,
    people: Sequence[Sequence[Any]],
    fault: Callable[[Any], Any] = lambda sample: sample,
) -> _Cohort:
    cohort = _Cohort(Pipeline(workspace.models(), Settings()), trait, [], [], [])
    matcher = cohort.pipeline.matchers[trait]
    for *samples, probe in people:
        templates = filter(None, (template_or_none(matcher, fault(each)) for each in samples))
        if fair := [each for each in templates if each.quality >= matcher.fair_quality]:
            cohort.enrolled.append(fair)
            cohort.probe_samples.append(fault(probe))
            cohort.probes.append(template_or_none(matcher, cohort.probe_samples[-1]))
    _remember_comparisons(matcher)
    return cohort


def _remember_comparisons(matcher: Any) -> None:
    """The rosters share their people, so each pair of templates is compared once, one way round."""
    compare, known = matcher.compare, dict[frozenset[int], float]()

    def remembered(probe: Template, references: Sequence[Template]) -> Array:
        keys = [frozenset((id(probe), id(each))) for each in references]
        if new := {
            key: each for key, each in zip(keys, references, strict=True) if key not in known
        }:
            known.update(zip(new, compare(probe, list(new.values())), strict=True))
        return np.array([known[key] for key in keys])

    matcher.compare = remembered


def _rosters(rng: Generator, cohort: _Cohort, size: int) -> list[list[int]]:
    """Random rosters, or none where the cohort is too small to give rosters that differ."""
    people = len(cohort.enrolled)
    return [
        rng.permutation(people)[:size].tolist() for _ in range(_ROSTERS if size < people else 0)
    ]


def _false_tightenings(rng: Generator, cohort: _Cohort, duplicates: int) -> str:
    rosters = (rows for size in _SOUND_SIZES for rows in _rosters(rng, cohort, size))
    checks = (check_trait(cohort.gallery(rows, duplicates), cohort.trait) for rows in rosters)
    return share(any(check.tightening for check in each.values()) for each in checks)


def _catches(rng: Generator, cohort: _Cohort) -> list[list[object]]:
    """Each roster's tightening is tried on the whole cohort's probes, which the check never saw."""
    matcher, firsts = cohort.pipeline.matchers[cohort.trait], [own[0] for own in cohort.enrolled]
    none = np.zeros(len(firsts))
    evidence = np.array(
        [matcher.evidence(each, firsts) if each else none for each in cohort.probes]
    )
    owners = np.eye(len(firsts), dtype=bool)
    if isinstance(matcher, EcgMatcher):
        curve = Calibration.from_manifest(matcher.models.calibration(OWNERSHIP))
        heard = trials.ownership_matrix(matcher, cohort.probe_samples, firsts)[~owners]

    def rates(held: dict[str, Tightening | None], gallery: Gallery) -> list[Any]:
        worth = (held.get(cohort.trait) or np.asarray)(evidence)
        found = [np.mean(worth[~owners] >= ALONE) * 10**ALONE, np.mean(worth[owners] < ALONE)]
        if not isinstance(matcher, EcgMatcher):
            return [*found, np.nan]
        tightened = (held.get(OWNERSHIP) or np.asarray)(curve(heard))
        own = np.minimum(curve(heard - gallery.excess_heart_likeness), tightened)
        return [*found, np.mean(own >= _OWN_HEART)]

    def cells(found: Sequence[Sequence[float]]) -> list[str]:
        strangers, missed, hearts = np.mean(found, axis=0)
        return [f"{strangers:.1f}", f"{missed:.0%}", "" if np.isnan(hearts) else f"{hearts:.1%}"]

    count = f"{np.sum(evidence[~owners] >= ALONE)} of {np.sum(~owners)} pairs"
    unchecked = cells([rates({}, cohort.gallery(range(len(firsts))))])
    rows: list[list[object]] = [["Unchecked", count, *unchecked]]
    for size in _FAULTY_SIZES:
        caught, found = [], []
        for gallery in map(cohort.gallery, _rosters(rng, cohort, size)):
            checks = check_trait(gallery, cohort.trait)
            held = {scale: check.tightening for scale, check in checks.items()}
            caught.append(any(held.values()))
            found.append(rates(held, gallery))
        if found:
            rows.append([size, f"{sum(caught)} of {len(caught)}", *cells(found)])
    return rows


def _band_passed(recording: Recording, band_hz: tuple[float, float]) -> Recording:
    stages = signal.butter(2, band_hz, "bandpass", fs=recording.rate, output="sos")
    centred = recording.samples - np.median(recording.samples)
    return Recording(signal.sosfilt(stages, centred), recording.rate)


def _clipped(recording: Recording) -> Recording:
    centred = recording.samples - np.median(recording.samples)
    return Recording(np.clip(centred, -_RAIL_MILLIVOLTS, _RAIL_MILLIVOLTS), recording.rate)


def _on_residue(
    rng: Generator, residue: Array, covered: tuple[float, float], image: Array
) -> Array:
    """The finger covers a random share of the glass from the top, and an old print lies on all."""
    touch = image.copy()
    touch[round(len(touch) * rng.uniform(*covered)) :] = 255
    return with_residue(touch, residue, _RESIDUE_STRENGTH)


def _scratches(rng: Generator, shape: tuple[int, ...]) -> Array:
    """The share of the light that a scratched window lets through to each pixel."""
    lines = np.zeros(shape, np.uint8)
    for _ in range(_SCRATCHES):
        steps = rng.normal(0, 7, (6, 2)) + rng.normal(0, 6, 2)
        points = rng.random(2) * shape[::-1] + np.cumsum(steps, axis=0)
        cv2.polylines(lines, [points.astype(np.int32)], False, (255,), 1, cv2.LINE_AA)
    return np.asarray(1 - _SCRATCH_DARKNESS * cv2.GaussianBlur(lines / 255, (0, 0), 0.8))[..., None]

"""The typical beats from which the embedding learns: several views of each recording."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.beat import typical_beat
from pulsegate.recognition.traits.ecg.qrs import find_beats
from pulsegate.recognition.traits.ecg.signal import Recording, clean
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.corpus import Sitting
from pulsegate_train.ecg.front_end import with_body_noise, with_filters
from pulsegate_train.ecg.non_hearts import generated_heart
from pulsegate_train.workspace import Workspace

# The shortest and longest window of each view, in seconds. The first view is undisturbed.
_VIEW_SECONDS = ((10, 10), (4, 10), (4, 10), (1.6, 3))
_LEAST_QUALITY = 0.3
_LEAST_PEOPLE = 20
_HELD_OUT_EVERY = 5
_RECORDS_EACH, _SEATED_REPEATS = 6, 2


@dataclass(frozen=True)
class Views:
    """One row for each recording."""

    beats: Array  # recordings x views x time
    person: Array
    normal: Array


def is_held_out(days: Sequence[Sitting]) -> bool:
    """Whether a training patient is kept from the network, to calibrate it."""
    return len(days) == 1 and days[0].person % _HELD_OUT_EVERY == 0


def patient_views(workspace: Workspace) -> Views:
    """Each day of each PTB-XL training patient who is not held out."""
    people = corpus.by_day(corpus.patients(workspace.data, "train"))
    kept = [days for days in people if not is_held_out(days)]
    kept.sort(key=lambda days: len(days) == 1)  # so that a short run has pairs of days
    records = [record for days in kept[: _count(workspace, len(kept))] for record in days]
    return _views(workspace, "patient_views", records)


def hand_held_views(workspace: Workspace) -> Views:
    """The two halves of a hand-held recording stand for two sittings of one person.

    One recording in five is left out, as with the patients, so that it can check the network.
    """
    recordings = corpus.hand_held(workspace.data, "train")
    halves = []
    for number, whole in enumerate(recordings[: _count(workspace, len(recordings))]):
        middle = whole.seconds / 2
        if number % _HELD_OUT_EVERY:
            halves += [Sitting(number, "", whole.between(s, s + middle)) for s in (0, middle)]
    return _views(workspace, "hand_held_views", halves)


def seated_views(workspace: Workspace) -> Views:
    """ECG-ID. Without it, the network takes what its recorder adds for a trait of the heart."""
    sittings = corpus.spread_over_days(corpus.sittings(workspace.data, "train"), _RECORDS_EACH)
    return _views(workspace, "seated_views", sittings * _SEATED_REPEATS)


def generated_views(workspace: Workspace) -> Views:
    rng = workspace.rng("generated people")
    hearts = [generated_heart(rng) for _ in range(_count(workspace, 1500))]
    sittings = [
        Sitting(number, "", heart.record(rng, 10)) for number, heart in enumerate(hearts * 2)
    ]
    views = _views(workspace, "generated_views", sittings)
    return Views(views.beats, views.person % len(hearts), views.normal)


def _count(workspace: Workspace, people: int) -> int:
    return max(_LEAST_PEOPLE, workspace.scaled(people))


def _views(workspace: Workspace, name: str, sittings: Sequence[Sitting]) -> Views:
    def compute() -> Views:
        rng, models = workspace.rng(name), workspace.models()
        noises, rows = corpus.noises(workspace.data, "train"), []
        for sitting in tqdm(sittings, name, mininterval=10):
            with suppress(PoorSampleError):
                beats = [
                    _view(models, rng, sitting.recording, noises, view)
                    for view in range(len(_VIEW_SECONDS))
                ]
                rows.append((beats, sitting.person, corpus.NORMAL in sitting.groups))
        return Views(*map(np.array, zip(*rows, strict=True)))

    return workspace.cached(name, compute)


def _view(
    models: Models, rng: Generator, whole: Recording, noises: Mapping[str, Array], view: int
) -> Array:
    for _ in range(4):
        recording = corpus.random_window(rng, whole, rng.uniform(*_VIEW_SECONDS[view]))
        if view and rng.random() < 0.3:
            recording = with_body_noise(rng, recording, noises, 0.12)
        if view and rng.random() < 0.2:
            recording = with_filters(rng, recording)
        cleaned = clean(recording)
        with suppress(PoorSampleError):
            beat = typical_beat(cleaned, find_beats(models, cleaned))
            if beat.quality > _LEAST_QUALITY:
                return beat.shape
    raise PoorSampleError("too noisy to learn from")

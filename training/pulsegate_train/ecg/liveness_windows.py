"""The labelled windows from which the liveness network learns."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from tqdm import trange

from pulsegate.arrays import Array
from pulsegate.recognition.liveness.window import CHANNELS, gate_input
from pulsegate.recognition.traits.ecg.signal import RATE, Recording, low_passed, without_baseline
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.front_end import with_body_noise, with_electronics
from pulsegate_train.ecg.labels import detected_beats
from pulsegate_train.ecg.non_hearts import (
    HELD_OUT,
    LOOPED,
    TAPPING,
    Maker,
    generated_heart,
    non_hearts,
)
from pulsegate_train.workspace import Workspace

T = TypeVar("T")
HEART, LOOP, TAPS, NOISE = range(4)  # the network's outputs, in order
# Each signal lends one window of each length in one of these rows, in seconds.
_LENGTHS = ((1.5, 2.4, 6.0), (1.8, 3.0, 8.0), (2.1, 4.0, 8.0))
_LONGEST_SECONDS = 8.1
_LIVING = "living"
# How often each kind is drawn, where that is not once. The first mix teaches the hard kinds. The
# second adds the noises that now and then throw up something like a beat.
FIRST_MIX = {
    **{_LIVING: 51, LOOPED: 22, TAPPING: 16, "electrode motion": 5, "muscle noise": 2},
    **{"pink noise": 0, "coloured noise": 0, "baseline wander": 0},
}
SECOND_MIX = {
    **{_LIVING: 30, LOOPED: 6, TAPPING: 10, "electrode motion": 9, "muscle noise": 4},
    **{"pink noise": 8, "coloured noise": 16, "baseline wander": 10},
}
_RARE_GROUPS = {"paced", "left bundle branch block", "fast"}
_SPEEDS = (5 / 6, 1, 1, 1, 1.2)


def training_non_hearts(workspace: Workspace, seconds: float) -> dict[str, Maker]:
    """The looped beats come from every set of living hearts, so that no set gives them away."""
    data, rng = workspace.data, workspace.rng("lenders")
    patients = [each.recording for each in corpus.patients(data, "train")]
    seated = [each.recording for each in corpus.sittings(data, "train")]
    recordings = [
        *_some(rng, patients, workspace.scaled(6000)),
        *_some(rng, corpus.hand_held(data, "train"), workspace.scaled(2500)),
        *_some(rng, seated, workspace.scaled(800)),
    ]
    lenders = detected_beats(workspace.models(), recordings)
    annotated = corpus.arrhythmia(data, "train") + corpus.paced(data, "train")
    lenders += _some(rng, annotated, workspace.scaled(900))
    makers = non_hearts(corpus.noises(data, "train"), lenders, seconds)
    return {kind: make for kind, make in makers.items() if kind not in HELD_OUT}


class Windows:
    """Draws fresh windows of living hearts and of the kinds of non-heart."""

    def __init__(self, workspace: Workspace) -> None:
        data, rng = workspace.data, workspace.rng("generated hearts")
        patients = corpus.patients(data, "train")
        generated = [
            generated_heart(rng).record(rng, _LONGEST_SECONDS)
            for _ in range(workspace.scaled(3000))
        ]
        shares = (
            (0.40, [each.recording for each in patients]),
            (0.08, [each.recording for each in patients if each.groups & _RARE_GROUPS]),
            (0.04, [each.recording for each in patients if "paced" in each.groups]),
            (0.22, corpus.hand_held(data, "train")),
            (0.05, corpus.hand_held(data, "train", "A")),
            (0.05, [each.recording for each in corpus.arrhythmia(data, "train")]),
            (0.02, [each.recording for each in corpus.paced(data, "train")]),
            (0.07, [each.recording for each in corpus.sittings(data, "train")]),
            (0.07, generated),
        )
        self._shares, self._living = zip(*shares, strict=True)
        self._noises = corpus.noises(data, "train")
        self._makers = training_non_hearts(workspace, _LONGEST_SECONDS)

    def pools(
        self, rng: Generator, count: int, mix: Mapping[str, int]
    ) -> list[tuple[Array, Array]]:
        """For each length, `count` inputs of the network with their classes."""
        kinds = [kind for kind in (_LIVING, *self._makers) for _ in range(mix.get(kind, 1))]
        pools = []
        for lengths in _LENGTHS:
            classes = np.zeros(count, np.int64)
            inputs = [np.zeros((count, CHANNELS, round(s * RATE)), np.float16) for s in lengths]
            for row in trange(count, desc="windows", mininterval=10, leave=False):
                recording, classes[row] = self._draw(rng, kinds[rng.integers(len(kinds))])
                smooth = low_passed(recording)
                for pool in inputs:
                    pool[row] = _window(rng, smooth, pool.shape[-1])
            pools += [(pool, classes) for pool in inputs]
        return pools

    def _draw(self, rng: Generator, kind: str) -> tuple[Recording, int]:
        if kind == _LIVING:
            group = self._living[rng.choice(len(self._living), p=self._shares)]
            return _disturbed(rng, group[rng.integers(len(group))], self._noises), HEART
        recording = self._makers[kind](rng)
        # Without this, a body's noise alone would prove a heart.
        if rng.random() < 0.1:
            recording = with_body_noise(rng, recording, self._noises, 0.1)
        return recording, {LOOPED: LOOP, TAPPING: TAPS}.get(kind, NOISE)


def _some(rng: Generator, items: Sequence[T], count: int) -> list[T]:
    return [items[int(index)] for index in np.resize(rng.permutation(len(items)), count)]


def _window(rng: Generator, smooth: Array, samples: int) -> Array:
    start = rng.integers(max(len(smooth) - samples, 0) + 1)
    piece = np.pad(smooth[start : start + samples], (0, max(samples - len(smooth), 0)), "reflect")
    return gate_input(piece, without_baseline(piece))


def _disturbed(rng: Generator, source: Recording, noises: Mapping[str, Array]) -> Recording:
    speed = rng.choice(_SPEEDS) if source.seconds >= 10 else 1
    sped = Recording(source.samples, source.rate * speed)
    recording = corpus.random_window(rng, sped, _LONGEST_SECONDS)
    if rng.random() < 0.15:
        recording = with_body_noise(rng, recording, noises, 0.15)
    return with_electronics(rng, recording) if rng.random() < 0.5 else recording

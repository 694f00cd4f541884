"""Model-labelled beats for the recordings that come with none."""

from collections.abc import Iterable

import numpy as np
import sleepecg
from wfdb import processing

from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.qrs import find_beats
from pulsegate.recognition.traits.ecg.signal import RATE, Recording, clean
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.corpus import Annotated
from pulsegate_train.workspace import Workspace


def detected_beats(models: Models, recordings: Iterable[Recording]) -> list[Annotated]:
    """The recordings with the beats that our own detector finds."""
    return [
        Annotated(recording, find_beats(models, clean(recording)) / RATE, np.zeros(0))
        for recording in recordings
    ]


def agreed_beats(workspace: Workspace) -> list[Annotated]:
    """The training recordings on whose beats two classical detectors agree."""
    return workspace.cached("agreed_beats", lambda: _label(workspace))


def _label(workspace: Workspace) -> list[Annotated]:
    recordings, agreed = corpus.hand_held(workspace.data, "train"), []
    for recording in recordings[: max(60, workspace.scaled(len(recordings)))]:
        samples = recording.samples.astype(np.float64)
        first = processing.xqrs_detect(samples, recording.rate, verbose=False) / recording.rate
        second = sleepecg.detect_heartbeats(samples, recording.rate) / recording.rate
        if len(first) and len(second):
            gaps = np.abs(first[:, None] - second)
            disputed = np.r_[first[gaps.min(axis=1) > 0.08], second[gaps.min(axis=0) > 0.08]]
            if len(disputed) <= 4:
                agreed.append(Annotated(recording, first, np.r_[disputed, 0, recording.seconds]))
    return agreed

"""The liveness gate on whole 8 s attempts: living hearts, and things that are not."""

from collections.abc import Iterable

import numpy as np
from tqdm import trange

from pulsegate.recognition.liveness.gate import MAX_SECONDS, Gate, Verdict
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate_train.bench.report import share, table
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.front_end import with_electronics
from pulsegate_train.ecg.non_hearts import HELD_OUT, non_hearts
from pulsegate_train.workspace import Workspace

_ATTEMPTS = 1000  # of each kind of non-heart


def run(workspace: Workspace) -> None:
    rng, models = workspace.rng("liveness bench"), workspace.models()

    def judge(attempts: Iterable[Recording]) -> list[Verdict]:
        return [Gate(models).judge(attempt) for attempt in attempts]

    seated = _attempts(sitting.recording for sitting in corpus.sittings(workspace.data, "test"))
    paced = corpus.paced(workspace.data, "test")
    living = {
        "ECG-ID": seated,
        "ECG-ID with generated hum, drift, clipping and inversion": [
            with_electronics(rng, attempt) for attempt in seated * 3
        ],
        "Hand-held, normal": _attempts(corpus.hand_held(workspace.data, "test", "N")),
        "Hand-held, atrial fibrillation": _attempts(corpus.hand_held(workspace.data, "test", "A")),
        "Paced": _attempts(each.recording for each in paced),
    }
    rows = []
    for name, attempts in living.items():
        verdicts = judge(attempts)
        needed = np.median([verdict.seconds for verdict in verdicts])
        rows.append([name, share(not verdict.live for verdict in verdicts), f"{needed:.1f} s"])
    table("Liveness gate, living hearts", ["People", "Refused", "Median signal needed"], rows)
    makers = non_hearts(
        corpus.noises(workspace.data, "test"), corpus.arrhythmia(workspace.data, "test") + paced
    )
    rows = []
    for kind, make in makers.items():
        verdicts = judge(
            make(rng) for _ in trange(workspace.scaled(_ATTEMPTS), desc=kind, leave=False)
        )
        rows.append([kind, "no" if kind in HELD_OUT else "yes", share(v.live for v in verdicts)])
    table("Liveness gate, non-hearts", ["Kind", "Trained on", "Passed"], rows)


def _attempts(recordings: Iterable[Recording]) -> list[Recording]:
    """Every whole 8 s of each recording."""
    return [
        recording.between(start, start + MAX_SECONDS)
        for recording in recordings
        for start in np.arange(0, recording.seconds - MAX_SECONDS + 0.01, MAX_SECONDS)
    ]

"""Calibrates heartbeat scores on ECG-ID's training people, whom the embedding never saw."""

from collections import defaultdict

from pulsegate.arrays import Array
from pulsegate.recognition.liveness.gate import MAX_SECONDS
from pulsegate.recognition.traits.ecg.matcher import Ecg
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.trials import compare_sittings
from pulsegate_train.export import save_calibration
from pulsegate_train.workspace import Workspace

_RECORDS_EACH = 4  # so that the two people with twenty records do not set the curve


def calibrate(workspace: Workspace) -> None:
    people = len({sitting.person for sitting in corpus.sittings(workspace.data, "train")})
    save_calibration(workspace, "ecg", fit_curve(scores(workspace)[1], people * (people - 1) // 2))


def scores(workspace: Workspace) -> tuple[Array, Array]:
    """Genuine and impostor scores."""
    by_person = defaultdict(list)
    for sitting in corpus.sittings(workspace.data, "train"):
        by_person[sitting.person].append(sitting)
    sittings = [
        sitting
        for records in by_person.values()
        for sitting in records[:: -(-len(records) // _RECORDS_EACH)]
    ]
    trials = compare_sittings(Ecg(workspace.models()), sittings, sittings, MAX_SECONDS)
    return trials.scores[trials.same_day | trials.other_day], trials.scores[trials.impostor]

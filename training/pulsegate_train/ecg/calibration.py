"""Calibrates heartbeat scores on ECG-ID's training people, whom the embedding never saw."""

from pulsegate.arrays import Array
from pulsegate.recognition.traits.ecg.matcher import Ecg
from pulsegate_train.calibrating import fit_curve
from pulsegate_train.ecg import corpus, trials
from pulsegate_train.export import save_calibration
from pulsegate_train.workspace import Workspace

_RECORDS_EACH = 4  # so that the two people with twenty records do not set the curve


def calibrate(workspace: Workspace) -> None:
    people = len({sitting.person for sitting in corpus.sittings(workspace.data, "train")})
    save_calibration(workspace, "ecg", fit_curve(scores(workspace)[1], people * (people - 1) // 2))


def scores(workspace: Workspace) -> tuple[Array, Array]:
    """Genuine and impostor scores."""
    matcher = Ecg(workspace.models())
    sittings = corpus.spread_over_days(corpus.sittings(workspace.data, "train"), _RECORDS_EACH)
    first, later = trials.first_and_later(corpus.by_day(sittings))
    matrix = trials.score_matrix(
        matcher, trials.probes(matcher, later), trials.references(matcher, first)
    )
    return matrix[trials.same_person(later, first)], trials.impostor_scores(matcher, sittings)

"""The shipped models, through the benchmarks, on real fingers, hearts and faces."""

import numpy as np
import pytest

from pulsegate.recognition.traits.face.matcher import Face
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint
from pulsegate_train.bench import commands
from pulsegate_train.bench.assembled import try_rosters
from pulsegate_train.bench.samples import TEST_SETS, view_folder
from pulsegate_train.face.corpus import people as photographed


@pytest.mark.data
def test_assembled_people_get_in_and_nobody_else_does(workspace, people):
    """Their eyes are generated."""
    tally = try_rosters(workspace, [person.eye for person in people], rosters=8, repeats=8)

    def errors(prefix):
        return [
            e for (kind, _), each in tally.errors.items() if kind.startswith(prefix) for e in each
        ]

    assert len(errors("Stranger")) >= 800
    assert not any(errors("Stranger"))
    assert errors("All images stolen")
    assert not any(errors("All images stolen"))
    assert sum(errors("Stolen")) <= 0.001 * len(errors("Stolen"))
    assert sum(errors("All three")) <= 0.02 * len(errors("All three"))


@pytest.mark.data
def test_real_fingers_match_in_the_smallest_window_and_keep_the_calibrated_rate(workspace, models):
    sets = [
        commands.score("fingerprint", view_folder(workspace, name, "R503")).scores()
        for name in TEST_SETS
    ]
    assert np.mean([scores.equal_error_rate() for scores in sets]) < 0.02
    assert np.mean([scores.miss_rate_at(1e-3) for scores in sets]) < 0.033
    impostors = np.concatenate([scores.impostor for scores in sets])
    evidence = Fingerprint(models).calibration(impostors)
    assert np.mean(evidence >= 2) <= 0.02
    assert np.mean(evidence >= 3) <= 0.002


@pytest.mark.data
def test_real_faces_beat_whitened_lbp(workspace, models):
    scores = commands.score_people("face", photographed(workspace.data, "orl", test=True))
    assert scores.equal_error_rate() < 0.07
    assert np.mean(Face(models).calibration(scores.impostor) >= 2) < 0.01

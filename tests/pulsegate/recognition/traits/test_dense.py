import numpy as np
import pytest

from pulsegate.recognition.traits.fingerprint.dense import DenseFingerprint, median_filtered
from pulsegate.recognition.traits.fingerprint.matcher import PLAUSIBLE_SCORE, Fingerprint
from pulsegate.recognition.traits.fingerprint.minutiae import Minutiae
from pulsegate.recognition.traits.fingerprint.neighbours import WIDTH, neighbour_match
from pulsegate.recognition.traits.template import Template
from pulsegate.sim.fingers import R503, Finger


def print_of(places, angles):
    minutiae = np.c_[places.real, places.imag, angles, np.ones(len(places))]
    return Template({"minutiae": minutiae, "descriptors": np.zeros((len(places), 1))}, 1)


def test_neighbours_pair_a_turned_part_of_a_print_and_not_a_stranger():
    rng = np.random.default_rng(0)
    places, angles = rng.uniform(0, 250, (2, 30, 2)) @ [1, 1j], rng.uniform(0, 6, (2, 30))
    kept = places[0].real < 170
    references = [
        print_of(places[0, kept] * np.exp(2j) + 40, angles[0, kept] + 2),
        print_of(places[1], angles[1]),
        print_of(places[1, :1], angles[1, :1]),
    ]
    probe = Minutiae.of([print_of(places[0], angles[0])], WIDTH)
    paired = neighbour_match(probe, Minutiae.of(references, WIDTH))[:, 1] ** 2
    assert paired[0] == pytest.approx(kept.sum(), abs=1)
    assert paired[1:].max() < 5


def test_the_median_filter_removes_a_lone_block_and_keeps_a_region():
    maps = np.zeros((1, 2, 8, 8), np.float32)
    maps[0, 0, 4, 4] = maps[0, 1, :4] = 1
    assert np.array_equal(median_filtered(maps), maps * [[[0]], [[1]]])


def test_the_dnn_corrects_plausible_scores_a_little_and_leaves_the_rest(models):
    rng, usual = np.random.default_rng(0), Fingerprint(models)
    fingers = [Finger.random(rng) for _ in range(6)]
    probe, *references = (usual.extract(each.press(rng, R503)) for each in [fingers[0], *fingers])
    scores = usual.compare(probe, references)
    corrections = DenseFingerprint(models).compare(probe, references) - scores
    assert 0 < abs(corrections[0]) <= 2.001
    assert set(corrections[scores <= PLAUSIBLE_SCORE]) == {0}

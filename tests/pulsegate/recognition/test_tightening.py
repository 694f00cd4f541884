"""Strangers who match too often are told from chance, and a tightening only ever takes away."""

import numpy as np
import pytest

from pulsegate.recognition.tightening import fit_tightening, match_too_often

GRID = np.linspace(0, 10, 201)


def strangers(seed, people, shift=0.0, stretch=1.0):
    """With no shift or stretch, they match exactly as often as the calibration says."""
    drawn = -np.log10(np.random.default_rng(seed).random((people, people)))
    compared = np.triu(np.ones((people, people), bool), 1)
    return np.where(compared, np.minimum(shift + stretch * drawn, 10), np.nan)


def test_sound_rosters_are_nearly_always_left_alone():
    rosters = [strangers(seed, people) for seed in range(100) for people in (0, 1, 3, 6, 15, 45)]
    assert sum(map(match_too_often, rosters)) <= 2


def test_a_crowd_is_not_tightened_for_its_unluckiest_sample_but_is_for_a_fault():
    sound = [strangers(seed, 20) for seed in range(3000)]
    assert any(map(match_too_often, sound))
    assert not any(match_too_often(each, samples=len(sound)) for each in sound)
    assert match_too_often(strangers(0, 45, shift=0.7), samples=100_000)


@pytest.mark.parametrize("people", [2, 4, 8, 40])
def test_twins_and_one_person_who_matches_all_are_no_fault_of_the_door(people):
    twins, like_all = strangers(1, people), strangers(1, people)
    for row in range(0, min(people, 8), 2):
        twins[row, row + 1] = 10
    like_all[0, 1:] = 10
    assert not match_too_often(twins)
    assert not match_too_often(like_all)


@pytest.mark.parametrize(("shift", "stretch"), [(1.5, 1), (0, 2.5), (1, 1.8), (8, 1)])
def test_new_strangers_are_back_within_twice_the_nominal_rate(shift, stretch):
    own, new = strangers(2, 40, shift, stretch), strangers(3, 600, shift, stretch)
    assert match_too_often(own)
    worth = fit_tightening(own)(new[np.isfinite(new)])
    assert all(np.mean(worth >= level) <= 2 * 10.0**-level for level in (1, 2, 3))


@pytest.mark.parametrize("seed", range(20))
def test_a_tightening_rises_with_the_evidence_and_a_later_one_never_loosens_it(seed):
    rng = np.random.default_rng(seed)
    first, later = (
        fit_tightening(strangers(rng, rng.integers(4, 40), *rng.uniform(0, 3, 2))) for _ in "ab"
    )
    joined = first.joined_with(later)(GRID)
    assert (np.diff(joined) >= 0).all()
    assert (first(GRID) <= GRID).all()
    assert (joined <= first(GRID)).all()
    assert (joined <= later(GRID) + 0.1).all()

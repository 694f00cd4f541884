"""A print that is left on the glass lets nobody in, and keeps no owner out."""

from dataclasses import replace

import numpy as np
import pytest

from pulsegate import prompts
from pulsegate.door.handle import DoorHandle
from pulsegate.people.application import Application
from pulsegate.recognition.traits.fingerprint import residue
from pulsegate.recognition.traits.fingerprint.residue import Glass
from pulsegate.sim.fingers import Finger
from pulsegate.sim.impressions import four_bit, with_residue
from pulsegate.sim.people import GeneratedPerson
from pulsegate.sim.stage import BENCH, open_stage


def impressions(seed, count):
    rng = np.random.default_rng(seed)
    finger = Finger.random(rng)
    return [finger.press(rng, harshness=0.1) for _ in range(count)]


@pytest.fixture(scope="module")
def owner():
    return impressions(1, 4)


@pytest.fixture(scope="module")
def stranger():
    return impressions(2, 1)[0]


def only(image, rows):
    part = np.full_like(image, 255)
    part[rows] = image[rows]
    return part


def lightly(image, pressure=0.3):
    return with_residue(np.full_like(image, 255), image, pressure)


def ripple(image):
    """How strong the ridges are, in grey levels."""
    return (
        np.abs(np.diff(image.astype(float), axis=1)).mean()
        + np.abs(np.diff(image.astype(float), axis=0)).mean()
    )


@pytest.mark.parametrize("shift", [(0, 0), (-23, 14)])
@pytest.mark.parametrize("strength", [0.3, 0.6])
def test_the_print_before_last_is_taken_out_and_the_finger_is_left(
    owner, stranger, shift, strength
):
    glass = Glass()
    glass.clean(owner[0]), glass.clean(impressions(3, 1)[0])
    image = with_residue(only(stranger, np.s_[:100]), np.roll(owner[0], shift, (0, 1)), strength)
    for _ in range(6):  # Trying again and again does not make the door forget.
        image = np.roll(image, 1, axis=1)
        view = glass.clean(four_bit(image))
        cleaned = view.image
        assert view.shows_residue
        assert ripple(cleaned[130:220, 60:200]) < 0.15 * ripple(image[130:220, 60:200])
        assert ripple(cleaned[40:80, 90:170]) > 0.7 * ripple(image[40:80, 90:170])


def test_a_finger_that_comes_again_in_the_same_place_is_left_alone(owner):
    glass = Glass()
    for image in (owner[0], owner[0], np.roll(owner[0], 2, axis=0), owner[1]):
        view = glass.clean(image)
        assert np.array_equal(view.image, image) and not view.shows_residue


def test_a_dry_finger_is_doubted_only_until_firm_touches_have_covered_the_glass(owner, stranger):
    glass, dry = Glass(), lightly(stranger, 0.4)
    assert [glass.clean(each).is_doubtful for each in owner] == [True, True, True, False]
    assert np.array_equal(glass.clean(dry).image, dry)


def test_after_a_start_a_faint_print_counts_only_once_it_has_moved(owner):
    glass, first, moved = Glass(), lightly(owner[0], 0.4), lightly(owner[1], 0.4)
    assert glass.clean_strip(first[:112], len(first)) is None
    assert ripple(glass.clean(first).image) == 0
    assert ripple(glass.clean(first).image[80:200, 60:200]) < 0.15 * ripple(first[80:200, 60:200])
    assert np.array_equal(glass.clean(moved).image, moved)


@pytest.fixture
def door(owner):
    """A door that takes Ada's finger alone, and a way to touch its reader."""
    with open_stage(speed=8, open_seconds=0.1, mode="fingerprint") as stage:
        visit = GeneratedPerson.from_seed(1).visit()
        stage.enrol("Ada", *(replace(visit, finger=each) for each in owner[:3]))
        yield stage, lambda image: stage.play(replace(visit, finger=image))[0]


@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_stranger_is_not_let_in_as_the_last_person(
    door, owner, stranger, is_guarded, monkeypatch
):
    if not is_guarded:
        for method in ("clean", "clean_strip"):
            monkeypatch.setattr(
                Glass, method, lambda glass, image, *_: residue.CleanedImage(image, False, False)
            )
    stage, touch = door
    stage.bench.reader.glass.residue_strength = 0.45
    assert touch(owner[3]).granted
    decision = touch(only(stranger, np.s_[200:]))
    assert decision.granted != is_guarded
    if is_guarded:
        controller = stage.controller
        assert [hint.code for hint in decision.hints] == ["wipe_reader"]
        assert "wipe the glass" in DoorHandle(controller).status()["reader"]
        assert touch(owner[3]).granted


def test_a_print_that_the_door_never_saw_lets_no_stranger_in(door, owner, stranger):
    _, touch = door
    assert not touch(with_residue(only(stranger, np.s_[200:]), owner[3], 0.3)).granted


def test_the_last_print_of_an_enrolment_lets_no_stranger_in(door, stranger, until):
    (stage, touch), bens = door, impressions(4, 4)
    reader, presses = stage.bench.reader, iter(bens)

    def obey(prompt):
        if prompt == prompts.PRESS_FINGER:
            reader.press(next(presses))
        elif prompt == prompts.LIFT_FINGER:
            reader.lift()

    visit = GeneratedPerson.from_seed(4).visit()
    stage.enrol("Ben", replace(visit, finger=bens[3]))
    asked = Application("Ben", consent=True, origin=BENCH)
    job = DoorHandle(stage.controller).enrolment_job(asked, only=["fingerprint"])
    job.guide.prompt = obey
    stage.controller.jobs.submit(job)
    until(lambda: job.result)
    reader.glass.residue_strength = 0.45
    decision = touch(only(stranger, np.s_[200:]))
    assert [hint.code for hint in decision.hints] == ["wipe_reader"]

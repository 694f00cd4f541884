from dataclasses import replace

import cv2
import numpy as np
import pytest

from pulsegate.errors import PoorSampleError
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.traits.sclera import quality
from pulsegate.recognition.traits.sclera.matcher import Sclera
from pulsegate.sim.eyes import Eye
from pulsegate.sim.optics import photograph
from pulsegate.sim.people import eye_frame
from pulsegate.sim.portraits import Pose, paint

EYES = [Eye.random(np.random.default_rng(seed)) for seed in range(3)]


def picture(eye, radius=128, **pose):
    rng = np.random.default_rng(5)
    return photograph(rng, paint(rng, eye, Pose((448, 768), 384 + 224j, radius, **pose)).image, 0.1)


@pytest.fixture(scope="module")
def trait(models):
    return Sclera(models)


@pytest.fixture(scope="module")
def matches(trait):
    """Which of the eyes a frame clearly matches."""
    gallery = [trait.extract(eye_frame(np.random.default_rng(0), eye)) for eye in EYES]

    def matches(frame):
        probe = template_or_none(trait, frame)
        return (
            np.flatnonzero(trait.calibration(trait.compare(probe, gallery)) > 5).tolist()
            if probe
            else []
        )

    return matches


@pytest.mark.parametrize("pose", [{}, {"roll": 0.2}, {"radius": 90}, {"gaze": 0.3 + 0j}])
def test_an_eye_matches_itself_and_no_other(matches, pose):
    assert matches(picture(EYES[1], **pose)) == [1]


def test_one_eye_or_two_are_found_in_a_large_frame(matches):
    frame = np.full((1296, 2304, 3), (110, 130, 170), np.uint8)
    frame[700:1148, 100:868] = picture(EYES[0])
    assert matches(frame) == [0]
    frame[650:1098, 1400:2168] = picture(EYES[2])
    assert matches(frame) == [0, 2]


def test_only_the_vessels_count(matches):
    assert matches(picture(replace(EYES[1], vessels=EYES[2].vessels))) == [2]
    assert matches(picture(replace(EYES[1], vessels=[]))) == []


def test_a_sclera_painted_over_is_refused(trait):
    for eye in EYES:
        rng = np.random.default_rng(0)
        portrait = paint(rng, eye, Pose((448, 768), 384 + 224j, 128))
        frame = photograph(rng, portrait.image, 0.1)
        frame[portrait.sclera > 0.5] = 200
        assert template_or_none(trait, frame) is None


@pytest.mark.parametrize(
    ("frame", "hint"),
    [
        (lambda: np.full((480, 640, 3), 90, np.uint8), quality.NO_EYE),
        (lambda: np.zeros((1, 3000, 3), np.uint8), quality.NO_EYE),
        (lambda: picture(EYES[0], openness=0.05), "open"),
        (lambda: picture(EYES[0], radius=28), quality.CLOSER),
        (lambda: cv2.GaussianBlur(picture(EYES[0]), (0, 0), 9), quality.STILL),
        (lambda: cv2.convertScaleAbs(picture(EYES[0]), alpha=2.6), quality.GLARE),
    ],
    ids=["no eye", "a sliver", "blink", "far", "blur", "glare"],
)
def test_a_poor_frame_is_refused_with_a_hint(trait, frame, hint):
    with pytest.raises(PoorSampleError, match=hint):
        trait.extract(frame())

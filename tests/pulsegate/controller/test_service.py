"""The controller on the simulated bench, in this process."""

import time
from dataclasses import replace

import pytest

from pulsegate.errors import StoreError
from pulsegate.operations.decision import Outcome
from pulsegate.sim.demo import enrol_generated, open_stage
from pulsegate.sim.people import GeneratedPerson, Visit


@pytest.fixture
def stage():
    with open_stage(speed=4, open_seconds=0.1) as stage:
        yield stage


@pytest.fixture
def ada(stage):
    person = GeneratedPerson.from_seed(1)
    enrol_generated(stage.controller.recogniser, "Ada", person)
    return person


def kinds(stage):
    return [event.kind for event in stage.controller.recogniser.store.events(99)]


def test_a_dead_camera_denies_although_finger_and_heart_would_do(stage, ada, monkeypatch):
    visit = replace(ada.visit(), eye=None)
    with monkeypatch.context() as patch:
        patch.setattr(stage.bench.scene, "show", lambda frame: None)
        stage.bench.scene.unplug_camera()
        decision, levels = stage.play(visit)
    assert (decision.outcome, levels) == (Outcome.FAULT, [])
    assert "camera" in decision.reason
    assert stage.play(visit)[1] == [1, 0]


@pytest.mark.parametrize("device", ["reader", "front_end"])
def test_a_dead_serial_sensor_is_logged_and_comes_back(stage, ada, until, device):
    getattr(stage.bench, device).powered = False
    until(lambda: kinds(stage)[-1] == "fault")
    getattr(stage.bench, device).powered = True
    until(lambda: kinds(stage)[-1] == "recovered")
    assert stage.play(ada.visit())[1] == [1, 0]


def test_a_grant_that_cannot_be_logged_does_not_open(stage, ada, until, monkeypatch):
    tried = []

    def disk_full(kind, *rest):
        tried.append(kind)
        raise StoreError("the disk is full")

    monkeypatch.setattr(stage.controller.recogniser.store, "log", disk_full)
    stage.bench.arrive(ada.visit())
    until(lambda: tried[:2] == ["granted", "fault"])
    assert [level for _, level in stage.bench.gpio.history(17)] == [0]


def test_a_finger_with_no_hands_on_the_electrodes_gets_a_hint(stage, ada):
    decision, levels = stage.play(Visit(ada.visit().finger, None, None))
    assert (decision.outcome, decision.live, levels) == (Outcome.TRY_AGAIN, False, [])
    assert "electrodes" in decision.reason


def test_enrolment_from_the_sensors(stage):
    person, bench, prompts = GeneratedPerson.from_seed(4), stage.bench, []
    hands = [person.finger, GeneratedPerson.from_seed(5).finger]

    def obey(prompt):
        prompts.append(prompt)
        if "other hand" in prompt:
            hands.reverse()
        if prompt.startswith("Press"):
            bench.reader.press(hands[0].press(person.rng))
        elif prompt.startswith("Lift"):
            bench.reader.lift()
        elif prompt.startswith("Look"):
            bench.scene.show(person.visit().eye)
        elif "electrodes" in prompt:
            bench.front_end.touch(person.heart.record(person.rng, 24))

    report = stage.controller.enrol("Cy", obey, pace=0.1)
    assert report == {"person": "Cy", "added": {"fingerprint": 6, "sclera": 4, "ecg": 1}}
    assert kinds(stage) == ["consent", "enrolled"]


def test_a_hand_that_stays_makes_one_attempt(stage, ada, until):
    stage.bench.arrive(ada.visit())
    until(lambda: "granted" in kinds(stage))
    time.sleep(3)  # twelve seconds on the bench
    assert kinds(stage) == ["consent", "enrolled", "granted"]

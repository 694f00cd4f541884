"""The controller on the simulated bench, in this process."""

import re
import time
from dataclasses import replace

import pytest

from pulsegate.controller.assembly import in_service
from pulsegate.controller.enrolling import enrol
from pulsegate.controller.guide import Guide
from pulsegate.errors import InputError, StoreError
from pulsegate.operations.decision import Outcome
from pulsegate.operations.switches import set_lockdown
from pulsegate.sim.bench import CUES
from pulsegate.sim.demo import enrol_generated
from pulsegate.sim.fingers import R503
from pulsegate.sim.people import GeneratedPerson, Visit
from pulsegate.sim.reader import SimulatedReader
from pulsegate.sim.stage import open_stage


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


def levels(stage, pin=17):
    return [level for _, level in stage.bench.gpio.history(pin)]


def test_a_dead_camera_denies_although_finger_and_heart_would_do(stage, ada, monkeypatch):
    visit = replace(ada.visit(), eye=None)
    with monkeypatch.context() as patch:
        patch.setattr(stage.bench.scene, "show", lambda frame: None)
        stage.bench.scene.unplug_camera()
        decision, moved = stage.play(visit)
    assert (decision.outcome, moved) == (Outcome.FAULT, [])
    assert "camera" in decision.reason
    assert stage.play(visit)[1] == [1, 0]


@pytest.mark.parametrize("device", ["reader", "front_end"])
def test_a_dead_serial_sensor_is_logged_and_comes_back(stage, ada, until, device):
    getattr(stage.bench, device).powered = False
    until(lambda: kinds(stage)[-1] == "fault")
    getattr(stage.bench, device).powered = True
    until(lambda: kinds(stage)[-1] == "recovered")
    assert stage.play(ada.visit())[1] == [1, 0]


def test_an_unplugged_reader_is_a_fault_and_another_model_works_in_its_place(tmp_path, until):
    socket = tmp_path / "reader"

    def amend(text):
        port = re.search(r"port = '(.*?)'", text)[1]
        socket.symlink_to(port)
        return text.replace(f"'{port}'", f"'{socket}'")

    with open_stage(speed=4, open_seconds=0.1, amend=amend) as stage:
        enrol_generated(stage.controller.recogniser, "Ada", ada := GeneratedPerson.from_seed(1))
        socket.unlink(), stage.bench.reader.close()
        until(
            lambda: "no such port" in stage.controller.health.faults.get("fingerprint reader", "")
        )
        assert stage.play(ada.visit())[0].outcome is Outcome.FAULT
        stage.bench.reader = SimulatedReader(R503, baud=57_600, speed=4)
        socket.symlink_to(stage.bench.reader.port)
        until(lambda: not stage.controller.health.faults)
        assert stage.play(ada.visit())[1] == [1, 0]


def test_an_enrolment_that_gets_no_finger_gives_up_with_a_reason(stage):
    with pytest.raises(InputError, match=r"press the finger.*power supply"):
        enrol(stage.controller, "Cy", Guide(patience=0.1))
    assert stage.controller.recogniser.store.directory.count() == 0


def test_a_damaged_database_is_found_at_the_start_and_denies(stage, ada, until):
    store = stage.controller.recogniser.store
    store.flush_deleted()
    page = store.db.value("SELECT rootpage FROM sqlite_schema WHERE name = 'holidays'")
    with store.db.path.open("r+b") as file:
        file.seek((page - 1) * store.db.value("PRAGMA page_size"))
        file.write(b"junk")
    with in_service(stage.controller):
        until(lambda: "database" in stage.controller.health.faults)
        decision, moved = stage.play(ada.visit())
    assert ("restore a backup" in decision.reason, moved) == (True, [])


def test_a_full_disk_denies_says_why_and_loses_nothing(stage, ada):
    store = stage.controller.recogniser.store
    store.db.query("PRAGMA max_page_count = 1")  # as many as it has
    with pytest.raises(StoreError, match="full"):
        while True:
            store.log("filler", None, "", "")
    written = store.audit.chain.verify()
    store.db.query("PRAGMA query_only = ON")  # or a smaller event might still fit
    decision, moved = stage.play(ada.visit())
    assert (decision.outcome, moved) == (Outcome.FAULT, [])
    assert "database" in decision.reason
    store.db.query("PRAGMA query_only = OFF"), store.db.query("PRAGMA max_page_count = 99999")
    assert store.audit.chain.verify() == written
    assert stage.play(ada.visit())[1] == [1, 0]


def test_a_spoilt_upload_denies_and_a_hand_that_stays_gets_another_try(stage, ada):
    spoilt = []

    def spoil(data):
        if len(data) > 100 and not spoilt:
            spoilt.append(data)
            return data[:50] + data[51:]
        return data

    stage.bench.reader.spoil = spoil
    visit = ada.visit()
    stage.bench.arrive(replace(visit, ecg=ada.heart.record(ada.rng, 60)))
    assert [stage.decisions.get(timeout=30).outcome for _ in range(2)] == ["fault", "granted"]


def test_the_inputs_work_the_lock_and_are_logged(stage, until):
    bench, store = stage.bench, stage.controller.recogniser.store

    def press(name, logged):
        bench.switch(name, True)
        until(lambda: kinds(stage)[-1:] == [logged])
        bench.switch(name, False)
        time.sleep(0.3)
        stage.controller.lock.wait_until_locked()

    press("release", "release")
    set_lockdown(store, True, "")
    time.sleep(0.6)
    press("release", "release refused")
    assert levels(stage) == [0, 1, 0]
    press("exit", "exit")
    assert levels(stage) == [0, 1, 0, 1, 0]
    for name in ("fire", "tamper"):
        bench.switch(name, False)
    until(lambda: {alarm.kind for alarm in store.alarms.standing()} == {"fire", "tamper"})
    until(lambda: levels(stage, CUES["alarm"]) == [0, 1])
    for alarm in store.alarms.standing():
        store.alarms.clear(alarm.id, "")
    until(lambda: levels(stage, CUES["alarm"]) == [0, 1, 0])
    assert levels(stage) == [0, 1, 0, 1, 0]


def test_the_lock_relocks_while_the_database_is_held(stage, until):
    with stage.controller.recogniser.store.transaction():
        stage.bench.switch("exit", True)
        until(lambda: levels(stage) == [0, 1, 0])
    until(lambda: kinds(stage) == ["exit"])


def test_a_kiosk_needs_no_lock_and_no_front_end_once_the_gate_is_off():
    def amend(text):
        return "liveness_gate = false\n" + text.replace("[lock]", "[lock]\nkind = 'none'")

    with open_stage(speed=4, amend=amend) as stage:
        stage.bench.front_end.powered = False
        person = GeneratedPerson.from_seed(1)
        enrol_generated(stage.controller.recogniser, "Ada", person)
        decision, _ = stage.play(replace(person.visit(), ecg=None))
        assert (decision.granted, decision.live, levels(stage)) == (True, False, [])
        assert decision.report(stage.controller.settings, "")["liveness_gate"] == "off"
        copied = replace(GeneratedPerson.from_seed(2).visit(), finger=person.visit().finger)
        assert not stage.play(copied)[0].granted


def test_a_finger_with_no_hands_on_the_electrodes_gets_a_hint(stage, ada):
    decision, moved = stage.play(Visit(ada.visit().finger, None, None))
    assert (decision.outcome, decision.live, moved) == (Outcome.TRY_AGAIN, False, [])
    assert "electrodes" in decision.reason
    assert 1 in levels(stage, CUES["red"]) and 1 in levels(stage, CUES["buzzer"])


def test_enrolment_from_the_sensors(stage):
    person, bench, prompts = GeneratedPerson.from_seed(4), stage.bench, []
    hands = [person.finger, GeneratedPerson.from_seed(5).finger]

    def obey(prompt):
        prompts.append(prompt)
        if "other hand" in prompt:
            hands.reverse()
        if prompt.startswith("Let go"):
            bench.leave()
        elif prompt.startswith("To check"):
            bench.arrive(person.visit())
        elif prompt.startswith("Press"):
            bench.reader.press(hands[0].press(person.rng))
        elif prompt.startswith("Lift"):
            bench.reader.lift()
        elif prompt.startswith("Look"):
            bench.scene.show(person.visit().eye)
        elif "electrodes" in prompt:
            bench.front_end.touch(person.heart.record(person.rng, 24))

    report = enrol(stage.controller, "Cy", Guide(obey))
    added = {"fingerprint": 6, "sclera": 4, "ecg": 1}
    assert report == {"person": "Cy", "added": added, "verified": True}
    assert (kinds(stage), levels(stage)) == (["consent", "enrolled", "enrolment checked"], [0])


def test_a_hand_that_stays_makes_one_attempt(stage, ada, until):
    stage.bench.arrive(ada.visit())
    until(lambda: "granted" in kinds(stage))
    time.sleep(3)  # twelve seconds on the bench
    assert kinds(stage) == ["consent", "enrolled", "granted"]

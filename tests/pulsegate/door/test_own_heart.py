"""At the running door two stolen things fail and leave a trace, and a changed heart gets in."""

import time
from dataclasses import replace

import pytest

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.lockouts import ALLOWED_FAILURES
from pulsegate.devices.card_readers import Read
from pulsegate.events import CONTROLLER
from pulsegate.people.doors import change_rules
from pulsegate.people.identity import find_person
from pulsegate.people.pins import set_pin
from pulsegate.sim.demo import enrol_generated
from pulsegate.sim.hearts import mains_hum
from pulsegate.sim.people import GeneratedPerson
from pulsegate.sim.stage import open_stage
from pulsegate.store.audit import Search

PIN = "407193"


@pytest.fixture(scope="module")
def visits():
    ada, ben, thief = (GeneratedPerson.from_seed(seed).visit() for seed in (1, 2, 3))
    return {
        "own": ada,
        "stranger": thief,
        "other heart": replace(ada, ecg=thief.ecg),
        "stolen finger": replace(thief, finger=ada.finger),
        "hum": replace(ada, ecg=mains_hum(GeneratedPerson.from_seed(3).rng, 24)),
        "two people": replace(ada, eye=ben.eye, ecg=thief.ecg),
    }


@pytest.fixture(scope="module")
def _stage():
    with open_stage(speed=4, open_seconds=0.1) as stage:
        for name, seed in {"Ada": 1, "Ben": 2}.items():
            person = GeneratedPerson.from_seed(seed)
            person.visit()  # The visitors show these first samples.
            enrol_generated(stage, name, person)
        yield stage


@pytest.fixture
def stage(_stage, until):
    store = _stage.store
    _stage.controller.panel.pin_offer.decline()
    until(lambda: not _stage.controller.attempts._awaiting_pin)
    change_rules(store, "here", {"assurance": "standard"}, CONTROLLER)
    set_pin(store, ada_in(store), PIN, CONTROLLER)
    store.failures.reset_all()
    store._db.query("DELETE FROM alarms")
    return _stage


def ada_in(store):
    return find_person(store.people, "Ada")


def alarms(stage):
    return {(alarm.kind, alarm.person) for alarm in stage.store.alarms.active()}


def test_the_owner_is_granted_and_the_log_says_by_what(stage, visits):
    decision, _ = stage.play(visits["own"])
    (event,) = stage.store.audit.find(Search(kind="granted"), 1)
    assert event.factors == list(decision.factors) == ["fingerprint", "sclera", "ecg"]
    assert stage.store.audit.chain.verify()


def test_a_stolen_finger_and_eye_open_only_a_basic_door(stage, visits, until):
    decision, levels = stage.play(visits["other heart"])
    assert (decision.granted, levels, alarms(stage)) == (False, [], set())
    stage.controller.panel.pin_offer.decline()
    until(lambda: alarms(stage) == {(AlarmKind.HEART_NOT_THEIRS, "Ada")})
    assert stage.store.failures.of(ada_in(stage.store).id).count == 1
    change_rules(stage.store, "here", {"assurance": "basic"}, CONTROLLER)
    assert stage.play(visits["other heart"])[0].factors == ("fingerprint", "sclera")


def test_a_stolen_finger_and_pin_do_not_open(stage, visits):
    assert stage.play(visits["stolen finger"], PIN)[1] == []


def test_a_stranger_gets_the_same_offer_and_the_same_answer(stage, visits):
    first, second = (stage.play(visits[who])[0] for who in ("stranger", "other heart"))
    assert first == second and first.offers_pin


def test_a_changed_heart_is_asked_for_the_pin_once_until_the_pin_is_reset(stage, visits):
    changed = visits["other heart"]
    assert stage.play(changed, PIN)[0].factors == ("fingerprint", "sclera", "pin")
    assert (stage.play(changed)[0].granted, alarms(stage)) == (True, set())
    assert not stage.play(replace(changed, eye=visits["stranger"].eye), PIN)[0].granted
    set_pin(stage.store, ada_in(stage.store), "582916", CONTROLLER)
    assert not stage.play(changed)[0].granted


def test_a_wrong_pin_counts_and_high_offers_none(stage, visits):
    assert not stage.play(visits["other heart"], "582916")[0].granted
    assert stage.store.failures.of(ada_in(stage.store).id).count == 1
    change_rules(stage.store, "here", {"assurance": "high"}, CONTROLLER)
    decision, _ = stage.play(visits["other heart"], PIN)
    assert (decision.granted, decision.offers_pin) == (False, False)


@pytest.mark.parametrize("typed", [{"keys": f"{PIN}#"}, {"card": int(PIN)}], ids=["keys", "buffer"])
def test_a_card_readers_keypad_answers_the_offer(stage, visits, typed):
    assert stage.play(visits["other heart"])[0].offers_pin
    stage.controller.cards.handle(Read(False, time.monotonic(), **typed))
    assert stage.decisions.get(timeout=30).granted
    assert stage.controller.cards.last_unknown_card is None
    stage.controller.lock.wait_until_locked()


def test_stolen_images_with_no_pulse_are_logged_counted_and_alarmed(stage, visits):
    assert not stage.play(visits["hum"])[0].offers_pin
    (event,) = stage.store.audit.find(Search(kind="try again"), 1)
    assert (event.person, alarms(stage)) == ("Ada", {(AlarmKind.HEART_NOT_THEIRS, "Ada")})
    assert stage.store.failures.of(event.person_id).count == 1


def test_one_persons_finger_with_anothers_eye_raises_an_alarm(stage, visits):
    stage.play(visits["two people"])
    assert alarms(stage) == {(AlarmKind.MIXED_TRAITS, name) for name in ("Ada", "Ben")}


def fail(store, subject, times):
    for _ in range(times):
        store.failures.add(subject, store.time.now().moment)


def answer_the_offer(stage, pin):
    assert stage.controller.panel.pin_offer.type(pin)
    return stage.decisions.get(timeout=30)


@pytest.mark.parametrize("whose", ["the door's", "Ada's"])
def test_no_pin_is_offered_at_the_failure_that_starts_a_wait(stage, visits, whose):
    subject = ada_in(stage.store).id if whose == "Ada's" else "sensors"
    fail(stage.store, subject, ALLOWED_FAILURES - 1)
    assert not stage.play(visits["other heart"])[0].offers_pin
    assert (AlarmKind.HEART_NOT_THEIRS, "Ada") in alarms(stage)


def test_a_pin_that_is_typed_during_a_wait_does_not_silence_the_alarm(stage, visits):
    assert stage.play(visits["other heart"])[0].offers_pin
    fail(stage.store, "sensors", ALLOWED_FAILURES)
    assert answer_the_offer(stage, "582916").cause.code == "locked_out"
    assert alarms(stage) == {(AlarmKind.HEART_NOT_THEIRS, "Ada")}


def test_a_pin_opens_nothing_once_the_door_has_been_raised_to_high(stage, visits, until):
    assert stage.play(visits["other heart"])[0].offers_pin
    change_rules(stage.store, "here", {"assurance": "high"}, CONTROLLER)
    assert not answer_the_offer(stage, PIN).granted
    until(lambda: alarms(stage) == {(AlarmKind.HEART_NOT_THEIRS, "Ada")})

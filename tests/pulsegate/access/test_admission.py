"""Terms, waits and duress, on an injected clock. Ada and Ben are enrolled."""

from datetime import UTC, datetime
from functools import cache
from itertools import product

import cv2
import numpy as np
import pytest

from pulsegate.access.case import Request, Way
from pulsegate.door.admission import admit, locked_out
from pulsegate.door.requests import recognise
from pulsegate.door.switches import reset_failures, set_lockdown
from pulsegate.errors import CancelledError, DeviceError
from pulsegate.events import CONTROLLER, SENSORS
from pulsegate.files.samples import SampleReader
from pulsegate.people.doors import change_rules
from pulsegate.people.identity import erase, find_person
from pulsegate.people.pins import claim_of, set_pin
from pulsegate.people.schedules import add_holiday, set_schedule
from pulsegate.people.terms import amend
from pulsegate.recognition.attempt import Attempt
from pulsegate.recognition.gallery import Gallery, duress
from pulsegate.recognition.liveness.gate import Verdict
from pulsegate.recognition.match import Assurance
from pulsegate.recognition.models import Models
from pulsegate.recognition.pipeline import Probe, all_matchers
from pulsegate.service import DECISION_LISTENERS
from pulsegate.settings import Settings

pytestmark = pytest.mark.usefixtures("enrolled")
ADA, BEN, THIEF = range(3)
MATCHERS = all_matchers(Models())
PIN = "480316"


@cache
def template(trait, path):
    return MATCHERS[trait].extract(SampleReader().read(trait, path))


@pytest.fixture
def come(enrolled, store, pipeline, people):
    """An attempt at `basic` by one person, with the samples of others where they are named."""
    change_rules(store, "here", {"assurance": "basic"}, CONTROLLER)

    def come(who, way=Way.SENSORS, meanwhile=lambda: None, zone="UTC", claim=None, **instead):
        attempt = Attempt(
            Gallery(pipeline, store.templates), claim, locked_out(store), Assurance.BASIC
        )

        def find_match():
            for trait, name in (("fingerprint", "finger"), ("sclera", "eye"), ("ecg", "ecg")):
                if isinstance(owner := instead.get(name, who), int):
                    made = template(trait, getattr(people[owner], name)[-1])
                    attempt.offer(trait, Probe(made, made.hint))
                elif owner is not None:
                    attempt.offer(trait, pipeline.probe(trait, owner))
            if instead.get("ecg", who) is not None:
                attempt.heartbeat.verdict = Verdict(True, "", 2.5)
            match = attempt.conclude()
            meanwhile()
            return match

        request = recognise(Request(way, SENSORS, claim=claim), attempt, find_match)
        return admit(store, Settings(clock={"zone": zone}), request, DECISION_LISTENERS).reason

    return come


@pytest.fixture
def ada(enrolled, store):
    return find_person(store.people, "Ada")


def wait(seconds):
    return f"wait: too many failed attempts; try again in {seconds} s"


def alarms(store):
    return [(alarm.kind, alarm.person) for alarm in store.alarms.active()]


def unplug():
    raise DeviceError("unplugged")


def cancel():
    raise CancelledError("cancelled")


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        ({"suspended": True}, "denied: access is suspended"),
        ({"valid_from": "2027-01-05"}, "denied: access has not started yet"),
        ({"valid_until": "2027-01-03"}, "denied: access has expired"),
        ({"valid_from": "2027-01-04", "valid_until": "2027-01-04"}, "granted"),
        ({"schedule": "nights"}, "denied: outside the permitted hours"),
    ],
)
def test_terms_hold_even_if_set_during_the_attempt(come, store, ada, terms, reason):
    set_schedule(store, "Nights", "mon-sun 22:00-06:00", CONTROLLER)
    assert come(ADA, meanwhile=lambda: amend(store, ada, terms, CONTROLLER)) == reason
    assert next(store.audit.latest(1)).person == "Ada"
    assert come(BEN) == "granted"


def test_someone_erased_during_their_attempt_is_not_let_in(come, store, ada):
    assert come(ADA, meanwhile=lambda: erase(store, ada, CONTROLLER)) == "no match"


def test_hours_follow_daylight_saving_and_holidays(come, store, clock, ada):
    set_schedule(store, "Office", "mon-fri 08:00-09:00", CONTROLLER)
    add_holiday(store, datetime(2027, 3, 29).date(), CONTROLLER)
    amend(store, ada, {"schedule": "Office"}, CONTROLLER)
    granted = []
    for day, hour in ((26, 6), (26, 7), (29, 6), (30, 6), (30, 7)):
        clock.advance(datetime(2027, 3, day, hour, 30, tzinfo=UTC).timestamp() - clock.wall)
        granted.append(come(ADA, zone="Europe/Berlin") == "granted")
    assert granted == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        ({}, "granted"),
        ({"valid_from": "2020-01-01"}, "granted"),
        ({"valid_from": "2027-02-01"}, "denied: the door's clock is not set"),
        ({"valid_until": "2027-01-03"}, "denied: access has expired"),
        ({"valid_until": "2099-01-01"}, "denied: the door's clock is not set"),
    ],
)
def test_after_a_power_cut_a_date_that_was_passed_stays_passed(
    come, store, clock, ada, terms, reason
):
    amend(store, ada, terms, CONTROLLER), store.time.keep()
    clock.reboot()
    clock.source, clock.wall = None, 0
    assert come(ADA) == come(ADA) == reason
    assert alarms(store) == [("clock not set", None)] * ("clock" in reason)


def test_a_clock_that_steps_back_brings_back_nobody_who_has_expired(come, store, clock, ada):
    amend(store, ada, {"valid_until": "2027-01-03"}, CONTROLLER)
    clock.wall -= 9 * 86_400
    assert come(ADA) == "denied: access has expired"


def test_five_strangers_make_the_door_wait_but_rain_and_faults_do_not(come, clock):
    for _ in range(5):
        assert come(THIEF, finger=None, eye=None, ecg=None).startswith("try again")
        assert come(THIEF, meanwhile=unplug) == "fault: unplugged"
        assert come(THIEF) == "no match"
    assert (come(ADA), come(ADA, Way.FILES)) == (wait(30), "granted")
    for seconds in (30, 60):
        clock.advance(seconds)
        assert (come(THIEF), come(ADA)) == ("no match", wait(60))
    clock.advance(60)
    assert [come(who) for who in (ADA, THIEF, ADA)] == ["granted", "no match", "granted"]


@pytest.mark.parametrize(
    "theft",
    [
        {"finger": ADA, "ecg": None},
        {"finger": ADA, "eye": None},
        {"eye": ADA},
        {"finger": ADA, "meanwhile": cancel},
    ],
)
def test_a_stolen_trait_counts_against_its_owner_whoever_else_gets_in(come, store, ada, theft):
    for _ in range(5):
        assert (alarms(store), come(BEN)) == ([], "granted")
        come(THIEF, **theft)
    assert alarms(store) == [("repeated failures", "Ada")]
    assert [come(BEN), come(THIEF, **theft), come(ADA)] == ["granted", wait(30), wait(30)]
    reset_failures(store, ada, CONTROLLER)
    assert come(ADA) == "granted"


def test_only_a_failed_match_at_the_sensors_counts(come, store, ada):
    come(THIEF, finger=ADA)
    assert come(ADA, Way.FILES) == "granted"
    come(ADA, Way.FILES, eye=None, ecg=None), come(ADA, meanwhile=unplug)
    set_lockdown(store, True, CONTROLLER)
    assert come(ADA) == "denied: the door is in lockdown"
    assert (store.failures.of(ada.id).count, store.failures.of("sensors").count) == (1, 1)


def test_the_wait_doubles_to_an_hour_and_outlasts_a_restart(come, store, clock, ada):
    for seconds in (0, 0, 0, 0, 30, 60, 120, 240, 480, 960, 1920, 3600):
        come(THIEF, finger=ADA, ecg=None)
        assert not seconds or come(ADA) == wait(seconds)
        clock.advance(seconds)
    come(THIEF, finger=ADA, ecg=None)
    clock.reboot()
    clock.wall += 86_400
    assert come(ADA) == wait(3599)
    clock.advance(3599)
    assert (come(ADA), store.failures.of(ada.id).count) == ("granted", 0)


@pytest.mark.parametrize("way", [Way.SENSORS, Way.FILES])
@pytest.mark.parametrize(("pin", "finger"), [("480317", ADA), (PIN, THIEF), ("480317", THIEF)])
def test_a_failed_pin_has_the_usual_lockout_and_tells_nothing(come, store, ada, way, pin, finger):
    set_pin(store, ada, PIN, CONTROLLER)
    claim = claim_of(store.people, ada, pin)
    answers = [come(THIEF, way, claim=claim, finger=finger, eye=None) for _ in range(6)]
    assert answers == ["try again: look at the target"] * 5 + [wait(30)]
    assert store.failures.of(ada.id).count == (5 if way is Way.SENSORS else 0)


def test_a_pin_does_not_stand_in_for_the_pulse(come, store, ada):
    set_pin(store, ada, PIN, CONTROLLER)
    claim = claim_of(store.people, ada, PIN)
    assert come(THIEF, claim=claim, finger=ADA, eye=None) == "granted"
    assert come(ADA, claim=claim, ecg=None).startswith("try again: no ECG")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE templates SET sealed = substr(sealed, 2) WHERE id = 8",
        "UPDATE templates SET model_version = 'x' WHERE id = 14",
        "UPDATE people SET name = cast(x'42ff6e' AS TEXT) WHERE name = 'Ben'",
    ],
)
def test_a_damaged_record_stops_its_owner_alone_and_is_named(come, store, sql, run, people, damage):
    sql(damage)
    assert (come(ADA), come(BEN) == "granted", come(THIEF)) == ("granted", False, "no match")
    (alarm,) = store.alarms.active()
    assert (alarm.kind, alarm.person[0]) == ("unusable record", "B")
    assert run("enroll", "Cy", "--consent", *people[2].enrolment()).code == 0
    assert run("enroll", alarm.person_id, "--consent", "--add", *people[1].enrolment()).code == 0
    assert come(BEN) == "granted"


def test_terms_that_cannot_be_read_suspend_their_holder_alone(come, sql, run):
    sql("UPDATE people SET terms = '{\"valid_unt' WHERE name = 'Ben'")
    assert (come(ADA), come(BEN)) == ("granted", "denied: access is suspended")
    assert len(run("people", "--json").json) == 2


def test_a_duress_finger_opens_and_alarms_even_when_smudged(
    come, store, pipeline, people, ada, run
):
    def enrol(paths):
        return run("enroll", "Ada", "--consent", "--add", *(f"--duress={p}" for p in paths))

    enrol(people[ADA].finger[-1:]).assert_refused("every day")
    enrol(people[BEN].finger[-1:]).assert_refused("belongs to 'Ben'")
    enrol(people[3].finger[:3])
    assert (come(ADA), alarms(store)) == ("granted", [])
    assert (come(ADA, finger=3), alarms(store)) == ("granted", [("duress", "Ada")])
    # So little is left of the print that it is no clear match.
    image, weak = cv2.imread(str(people[3].finger[-1]), 0), 0
    gallery = Gallery(pipeline, store.templates)
    for top, left, side in product(range(40, 200, 30), range(30, 180, 30), (48, 54, 60, 66)):
        smudged, spared = (
            cv2.GaussianBlur(image, (0, 0), 6),
            np.s_[top : top + side, left : left + side],
        )
        smudged[spared] = image[spared]
        probe = pipeline.probe("fingerprint", smudged)
        if 1.5 < gallery.evidence("fingerprint", probe, [ada.id], duress)[0] < 3:
            store.alarms.clear(store.alarms.active()[0].id, CONTROLLER)
            assert (come(ADA, finger=smudged), alarms(store)) == ("granted", [("duress", "Ada")])
            weak += 1
            if weak == 3:
                break
    assert weak


def test_an_unusable_record_is_not_read_again_while_its_alarm_stands(store, ada):
    read = []
    request = Request(Way.SENSORS, SENSORS, unusable=frozenset({ada.id}))
    for _ in range(2):
        admit(store, Settings(), request, [lambda _, case, effects: read.append([*case.people])])
    assert (read, alarms(store)) == ([[ada.id], []], [("unusable record", "Ada")])

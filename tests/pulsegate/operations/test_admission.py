"""Terms, waits and duress, on an injected clock. Ada and Ben are enrolled."""

from datetime import UTC, datetime
from functools import cache
from itertools import product

import cv2
import numpy as np
import pytest

from pulsegate.errors import DeviceError, InputError
from pulsegate.files.samples import SampleReader
from pulsegate.operations.admission import admit
from pulsegate.operations.attempt import NO_ECG, conclude
from pulsegate.operations.enrolment import Enrolment
from pulsegate.operations.people import amend
from pulsegate.operations.recogniser import Probe
from pulsegate.operations.switches import reset_failures, set_lockdown
from pulsegate.recognition.liveness.gate import Verdict
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.matcher import all_matchers
from pulsegate.settings import ClockSettings

pytestmark = pytest.mark.usefixtures("enrolled")
ADA, BEN, THIEF = range(3)
LIVE = Verdict(True, "", 2.5)
TRAITS = all_matchers(Models())


@cache
def template(trait, path):
    return TRAITS[trait].extract(SampleReader().read(trait, path))


@pytest.fixture
def come(enrolled, recogniser, people):
    """An attempt by one person, with the samples of others where they are named."""

    def come(who, source="sensors", meanwhile=lambda: None, **instead):
        def weigh(attempt):
            for trait, name in (("fingerprint", "finger"), ("sclera", "eye"), ("ecg", "ecg")):
                if isinstance(owner := instead.get(name, who), int):
                    attempt.offer(trait, Probe(template(trait, getattr(people[owner], name)[-1])))
                elif owner is not None:
                    attempt.offer(trait, recogniser.probe(trait, owner))
            decision = conclude(attempt, NO_ECG if instead.get("ecg", who) is None else LIVE)
            meanwhile()
            return decision

        return admit(recogniser, None, source, weigh).reason

    return come


def wait(seconds):
    return f"wait: too many failed attempts; try again in {seconds} s"


def alarms(store):
    return [(alarm.kind, alarm.person) for alarm in store.alarms.standing()]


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
def test_terms_hold_even_if_set_during_the_attempt(come, recogniser, store, terms, reason):
    recogniser.settings = recogniser.settings.model_copy(
        update={"clock": ClockSettings(zone="UTC")}
    )
    store.calendar.set_schedule("Nights", "mon-sun 22:00-06:00", "")
    assert come(ADA, meanwhile=lambda: amend(store, store.person("Ada"), terms, "")) == reason
    assert store.events(1)[0].person == "Ada"
    assert come(BEN) == "granted"


def test_someone_erased_during_their_attempt_is_not_let_in(come, store):
    assert come(ADA, meanwhile=lambda: store.erase(store.person("Ada"))) == "no match"


def test_hours_follow_daylight_saving_and_holidays(come, recogniser, store, clock):
    zone = ClockSettings(zone="Europe/Berlin")
    recogniser.settings = recogniser.settings.model_copy(update={"clock": zone})
    store.calendar.set_schedule("Office", "mon-fri 08:00-09:00", "")
    store.calendar.add_holiday(datetime(2027, 3, 29).date(), "")
    amend(store, store.person("Ada"), {"schedule": "Office"}, "")
    granted = []
    for day, hour in ((26, 6), (26, 7), (29, 6), (30, 6), (30, 7)):
        clock.wall = datetime(2027, 3, day, hour, 30, tzinfo=UTC).timestamp()
        granted.append(come(ADA) == "granted")
    assert granted == [False, True, False, True, False]


def test_with_no_trusted_clock_only_those_without_time_limits_get_in(come, store, clock):
    amend(store, store.person("Ada"), {"valid_until": "2099-01-01"}, "")
    clock.witness = None
    assert (come(BEN), come(ADA)) == ("granted", "denied: the door's clock is not set")
    assert store.events(1)[0].detail == "the door's clock is not set"


def test_a_lockdown_denies_everyone(come, store):
    set_lockdown(store, True, "")
    assert come(ADA) == "denied: the door is in lockdown"


def test_five_strangers_make_the_door_wait_but_rain_and_faults_do_not(come, clock):
    def unplug():
        raise DeviceError("unplugged")

    for _ in range(5):
        assert come(THIEF, finger=None, eye=None, ecg=None).startswith("try again")
        assert come(THIEF, meanwhile=unplug) == "fault: unplugged"
        assert come(THIEF) == "no match"
    assert (come(ADA), come(ADA, "files")) == (wait(30), "granted")
    for seconds in (30, 60):
        clock.advance(seconds)
        assert (come(THIEF), come(ADA)) == ("no match", wait(60))
    clock.advance(60)
    assert [come(who) for who in (ADA, THIEF, ADA)] == ["granted", "no match", "granted"]


@pytest.mark.parametrize(
    "theft", [{"finger": ADA, "ecg": None}, {"finger": ADA, "eye": None}, {"eye": ADA}]
)
def test_a_stolen_trait_counts_against_its_owner_whoever_else_gets_in(come, store, theft):
    for _ in range(5):
        assert (alarms(store), come(BEN)) == ([], "granted")
        come(THIEF, **theft)
    assert alarms(store) == [("repeated failures", "Ada")]
    assert [come(BEN), come(THIEF, **theft), come(ADA)] == ["granted", wait(30), wait(30)]
    reset_failures(store, store.person("Ada"), "")
    assert come(ADA) == "granted"


def test_the_wait_doubles_to_an_hour_and_outlasts_a_restart(come, store, clock):
    for seconds in (0, 0, 0, 0, 30, 60, 120, 240, 480, 960, 1920, 3600):
        come(THIEF, finger=ADA, ecg=None)
        assert not seconds or come(ADA) == wait(seconds)
        clock.advance(seconds)
    come(THIEF, finger=ADA, ecg=None)
    clock.reboot()
    clock.wall += 86_400
    assert come(ADA) == wait(3599)
    clock.advance(3599)
    assert (come(ADA), store.failures.count(store.person("Ada").id)) == ("granted", 0)


def test_a_duress_finger_opens_and_alarms_even_when_smudged(come, recogniser, store, people):
    def enrol(paths):
        enrolment = Enrolment(recogniser, "Ada", "")
        for path in paths:
            enrolment.add("duress", SampleReader().read("fingerprint", path))
        enrolment.commit()

    for owner, cause in ((ADA, "every day"), (BEN, "belongs to 'Ben'")):
        with pytest.raises(InputError, match=cause):
            enrol(people[owner].finger[-1:])
    enrol(people[3].finger[:3])
    assert (come(ADA), alarms(store)) == ("granted", [])
    assert (come(ADA, finger=3), alarms(store)) == ("granted", [("duress", "Ada")])
    # So little is left of the print that it is no clear match.
    image, ada, weak = cv2.imread(str(people[3].finger[-1]), 0), store.person("Ada"), 0
    for top, left, side in product(range(40, 200, 30), range(30, 180, 30), (60, 66)):
        smudged, spared = (
            cv2.GaussianBlur(image, (0, 0), 6),
            np.s_[top : top + side, left : left + side],
        )
        smudged[spared] = image[spared]
        probe = recogniser.probe("fingerprint", smudged).template
        if probe and 1.5 < recogniser.roster().evidence("duress", probe, [ada])[0] < 3.5:
            store.alarms.clear(store.alarms.standing()[0].id, "")
            assert (come(ADA, finger=smudged), alarms(store)) == ("granted", [("duress", "Ada")])
            weak += 1
    assert weak

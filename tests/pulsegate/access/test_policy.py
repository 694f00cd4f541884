"""The policy alone, as properties over every way in."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsegate.access.case import (
    Case,
    DoorState,
    FirstOfTwo,
    LocalTime,
    Request,
    Rights,
    Way,
    Whereabouts,
)
from pulsegate.access.decision import Reason
from pulsegate.access.door_rules import Credentials, DoorRules
from pulsegate.access.policy import FRESH_SECONDS, RULES, decide
from pulsegate.access.terms import Terms
from pulsegate.events import SENSORS
from pulsegate.recognition.match import Assurance, Claim, Match

MONDAY_NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
HOURS = {"Office": "mon-fri 08:00-18:00", "Nights": "mon-sun 22:00-06:00"}
NOON = LocalTime(MONDAY_NOON, MONDAY_NOON, schedules=HOURS)
NO_CLOCK = replace(NOON, now=None)
CARD = 300
GOOD = Case(
    Request(Way.SENSORS, SENSORS, opens=True, match=Match("ada", live=True)),
    {
        "ada": Rights("Ada", Terms(groups=["staff"], card=CARD)),
        "ben": Rights("Ben", Terms(groups=["staff"], card=7)),
    },
    DoorState(groups=("Staff",), panel_card_limit=301),
    NOON,
)
RIGHT_PIN, WRONG_PIN = Claim("ada", True, True), Claim("ada", True, False)
VISITOR = {"host": "ben", "valid_until": MONDAY_NOON + timedelta(hours=1)}
IN_THE_LAB = Whereabouts(person="ada", at=MONDAY_NOON.timestamp() - 60, zone="Lab")
WAYS_IN = [way for way in Way if way is not Way.EXIT_READER]


def changed(case=GOOD, *, request=(), door=(), rules=(), rights=(), terms=(), **others):
    ada = replace(case.people["ada"], **dict(rights))
    ada = replace(ada, terms=ada.terms.model_copy(update=dict(terms)))
    door_rules = DoorRules(**case.door.rules.model_dump() | dict(rules))
    return replace(
        case,
        request=replace(case.request, **dict(request)),
        door=replace(case.door, rules=door_rules, **dict(door)),
        people={**case.people, "ada": ada},
        **others,
    )


WITH_CARD = changed(request={"card": CARD}, card_holder="ada")
BY_CARD = changed(WITH_CARD, request={"way": Way.CARD, "match": Match()})
CARD_DOOR = changed(BY_CARD, rules={"credentials": "card"})
PIN_DOOR = changed(BY_CARD, rules={"credentials": "card+pin"})
BY_CODE = changed(
    request={"way": Way.PASS_CODE, "match": Match(), "claim": RIGHT_PIN}, terms=VISITOR
)
CODE_DOOR = changed(BY_CODE, rules={"takes_passes": True})
AGAIN = changed(rules={"to_zone": "Lab", "passback": "deny"}, rights={"whereabouts": IN_THE_LAB})
SECOND = changed(rules={"two_person": True}, door={"first_of_two": FirstOfTwo("ben", 7)})
OPEN = changed(request={"way": Way.OPEN_HOURS, "match": Match()}, rules={"open_hours": "Office"})
UNLOCK = changed(request={"way": Way.UNLOCK, "match": Match()})
RELEASE = changed(UNLOCK, request={"way": Way.RELEASE_INPUT})
GRANTS = [
    GOOD,
    WITH_CARD,
    CARD_DOOR,
    changed(PIN_DOOR, request={"claim": RIGHT_PIN}),
    CODE_DOOR,
    SECOND,
    OPEN,
    UNLOCK,
    RELEASE,
]


def ben_on(**terms):
    ben = GOOD.people["ben"]
    ben = replace(ben, terms=ben.terms.model_copy(update=terms))
    return replace(SECOND, people={**SECOND.people, "ben": ben})


def some(**choices):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in choices.items()})


# Each starts from a grant and changes a few things, as few wholly random cases would be granted.
cases = st.builds(
    changed,
    st.sampled_from(GRANTS),
    request=some(
        way=WAYS_IN,
        opens=[True, False],
        claim=[None, RIGHT_PIN, WRONG_PIN],
        match=[Match(), Match("ada"), Match("ada"), Match("erased")],
        under_duress=[frozenset({"ada"})],
        fault=["", "", "broken"],
        hold_seconds=[0, 60],
    ),
    door=some(in_staged_trial=[False, False, True], is_held=[True], is_cut_off=[True]),
    rules=some(credentials=list(Credentials), takes_passes=[True], to_zone=["Lab"]),
    rights=some(wait_seconds=[0, 0, 9], whereabouts=[IN_THE_LAB]),
    time=st.sampled_from([NOON, NOON, NOON, NO_CLOCK]),
)
many = settings(max_examples=250)


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        *((case, Reason.GRANTED) for case in GRANTS),
        (changed(door={"in_staged_trial": True}), Reason.STAGED_TRIAL),
        (changed(request={"cancelled": True}), Reason.CANCELLED),
        (changed(request={"assurance": Assurance.BASIC}), Reason.FAULT),
        (changed(request={"assurance": Assurance.HIGH}), Reason.GRANTED),
        (changed(request={"match": Match(live=True)}), Reason.NO_MATCH),
        (replace(GOOD, people={}), Reason.NO_MATCH),
        (changed(request={"unusable": frozenset({"ada"})}), Reason.UNUSABLE_RECORD),
        *(
            row
            for way_in in (GOOD, CARD_DOOR, CODE_DOOR)
            for row in (
                (changed(way_in, door={"wait_seconds": 1}), Reason.LOCKED_OUT),
                (changed(way_in, request={"fault": "broken"}), Reason.FAULT),
                (changed(way_in, rights={"wait_seconds": 1}), Reason.LOCKED_OUT),
                (changed(way_in, door={"roster_is_unconfirmed": True}), Reason.ROSTER_UNCONFIRMED),
                (changed(way_in, door={"roster_is_too_old": True}), Reason.ROSTER_TOO_OLD),
                (changed(way_in, terms={"groups": ()}), Reason.WRONG_GROUP),
                (changed(way_in, terms={"schedule": "one that is gone"}), Reason.OUT_OF_HOURS),
                (changed(way_in, rules={"levels": {"STAFF": "Nights"}}), Reason.OUT_OF_HOURS),
                (changed(way_in, terms={"valid_until": MONDAY_NOON}), Reason.EXPIRED),
                (changed(way_in, rules={"two_person": True}), Reason.SECOND_PERSON_NEEDED),
                (changed(way_in, age_seconds=FRESH_SECONDS + 0.1), Reason.TOO_LATE),
            )
        ),
        (changed(terms={"card": 301}), Reason.NO_CARD_NUMBER),
        (changed(terms={"lost_cards": (CARD,)}), Reason.NO_CARD_NUMBER),
        (changed(terms={"valid_from": datetime(2027, 1, 4, 12, 1)}), Reason.NOT_STARTED),
        (changed(rules={"levels": {"staff": "Office"}}, time=NO_CLOCK), Reason.CLOCK_NOT_SET),
        (BY_CARD, Reason.BIOMETRICS_NEEDED),
        (changed(BY_CARD, request={"claim": RIGHT_PIN}), Reason.BIOMETRICS_NEEDED),
        (changed(BY_CARD, rules={"takes_passes": True}), Reason.BIOMETRICS_NEEDED),
        (changed(BY_CARD, rules={"takes_passes": True}, terms=VISITOR), Reason.GRANTED),
        (changed(CARD_DOOR, card_holder=None), Reason.UNKNOWN_CARD),
        (PIN_DOOR, Reason.PIN_NEEDED),
        (changed(PIN_DOOR, request={"claim": WRONG_PIN}), Reason.WRONG_PIN),
        (changed(PIN_DOOR, request={"claim": Claim("ben", True, True)}), Reason.WRONG_PIN),
        (changed(rules={"credentials": "card+pin"}), Reason.CARD_NEEDED),
        (changed(rules={"credentials": "card+biometrics"}), Reason.CARD_NEEDED),
        (changed(rules={"credentials": "card+biometrics"}, card_holder="ben"), Reason.CARD_NEEDED),
        (changed(WITH_CARD, rules={"credentials": "card+biometrics"}), Reason.GRANTED),
        (changed(BY_CARD, rules={"credentials_during": {"Office": "card"}}), Reason.GRANTED),
        (
            changed(BY_CARD, rules={"credentials_during": {"Nights": "card"}}),
            Reason.BIOMETRICS_NEEDED,
        ),
        (
            changed(CARD_DOOR, rules={"credentials_during": {"Nights": "card+pin"}}, time=NO_CLOCK),
            Reason.PIN_NEEDED,
        ),
        (BY_CODE, Reason.NO_PASSES),
        (changed(CODE_DOOR, request={"claim": WRONG_PIN}), Reason.WRONG_PIN),
        (changed(CODE_DOOR, terms={"host": None}, rules={"credentials": "card"}), Reason.WRONG_PIN),
        (AGAIN, Reason.PASSBACK),
        (changed(AGAIN, rules={"passback_hours": 0.01}), Reason.GRANTED),
        (changed(AGAIN, rules={"to_zone": "Server room"}), Reason.GRANTED),
        (changed(SECOND, door={"first_of_two": FirstOfTwo("ada")}), Reason.SECOND_PERSON_NEEDED),
        (ben_on(suspended=True), Reason.SECOND_PERSON_NEEDED),
        (ben_on(card=8, lost_cards=(7,)), Reason.SECOND_PERSON_NEEDED),
        (changed(ben_on(**VISITOR), terms=VISITOR), Reason.SECOND_PERSON_NEEDED),
        (changed(RELEASE, rules={"two_person": True}), Reason.TWO_PERSON_DOOR),
        (changed(UNLOCK, rules={"two_person": True}), Reason.GRANTED),
        (changed(UNLOCK, request={"hold_seconds": 9}, time=NO_CLOCK), Reason.CLOCK_NOT_SET),
        (changed(OPEN, time=replace(NOON, has_jumped=True)), Reason.CLOCK_NOT_SET),
        (changed(OPEN, rules={"open_hours": "Nights"}), Reason.OUT_OF_HOURS),
        (changed(OPEN, rules={"first_grant": True}), Reason.OUT_OF_HOURS),
        (changed(OPEN, door={"roster_is_unconfirmed": True}), Reason.OUT_OF_HOURS),
        (changed(OPEN, door={"interrupted_at": MONDAY_NOON.timestamp() - 60}), Reason.OUT_OF_HOURS),
    ],
    ids=lambda value: getattr(value, "code", ""),
)
def test_each_rule_denies_by_itself(case, reason):
    ruling = decide(case)
    assert (ruling.decision.cause, ruling.effects.opens) == (reason, reason is Reason.GRANTED)
    assert bool(ruling.decision.person) == (
        reason is Reason.GRANTED and case.request.way.is_at_the_door
    )


def test_every_way_has_its_rules():
    assert set(RULES) == set(Way)


def admits(case):
    ruling = decide(case)
    return ruling.decision.granted or ruling.effects.opens or bool(ruling.effects.first_of_two)


@many
@given(cases)
def test_a_lockdown_admits_nobody_by_any_way_in(case):
    assert not admits(changed(case, door={"lockdown": True}))


@many
@given(cases)
def test_a_suspended_person_is_admitted_by_no_way_that_names_them(case):
    names_nobody = case.request.way in (Way.UNLOCK, Way.RELEASE_INPUT, Way.OPEN_HOURS)
    assert names_nobody or not admits(changed(case, terms={"suspended": True}))


@many
@given(cases, st.sampled_from([Way.CARD, Way.SENSORS]))
def test_a_lost_card_admits_nobody_and_always_alarms(case, way):
    lost = {"card": 9, "lost_cards": (CARD,)}
    case = changed(case, request={"way": way, "card": CARD}, terms=lost, card_holder="ada")
    assert not admits(case)
    assert ("lost card", "ada") in decide(case).effects.alarms


@many
@given(
    cases,
    some(lockdown=[True], roster_is_too_old=[True], wait_seconds=[9]),
    some(suspended=[True], lost_cards=[(CARD,)], groups=[()]),
)
def test_nothing_stops_anyone_leaving(case, door, terms):
    leaving = {"way": Way.EXIT_READER, "opens": True, "card": CARD}
    effects = decide(changed(case, request=leaving, door=door, terms=terms, age_seconds=99)).effects
    assert effects.opens
    assert not (effects.counts_against or effects.counts_against_the_way)


@many
@given(cases, st.sampled_from([Credentials.BIOMETRICS, Credentials.CARD_AND_BIOMETRICS]))
def test_unless_the_owner_chose_it_no_card_or_pin_stands_in_for_a_match(case, credentials):
    case = changed(
        case, request={"match": Match()}, rules={"credentials": credentials, "takes_passes": False}
    )
    assert not (case.request.way.is_at_the_door and admits(case))


@given(cases)
def test_a_late_request_never_opens(case):
    assert not decide(replace(case, age_seconds=3)).effects.opens


@given(cases)
def test_duress_alarms_whatever_is_decided_and_changes_no_answer(case):
    calm = changed(case, request={"under_duress": frozenset()})
    assert (("duress", "ada") in decide(case).effects.alarms) == bool(case.request.under_duress)
    assert decide(case).decision == decide(calm).decision


@given(cases)
def test_files_change_nothing_of_a_person_at_the_real_door(case):
    effects = decide(changed(case, request={"way": Way.FILES})).effects
    assert not (effects.counts_against or effects.entered or effects.moves or effects.first_of_two)


@pytest.mark.parametrize(
    "doubt",
    [{"rules": {"passback": "warn"}}, {"door": {"is_cut_off": True}}, {"time": NO_CLOCK}],
    ids=["chosen", "cut off", "no clock"],
)
def test_anti_passback_only_warns_where_it_cannot_be_sure(doubt):
    effects = decide(changed(AGAIN, **doubt)).effects
    assert (effects.opens, effects.alarms) == (True, (("passback", "ada"),))


def test_the_hour_that_comes_twice_revives_no_pass():
    terms = Terms(valid_until="2027-10-31T02:30")
    later = datetime(2027, 10, 31, 2, 10, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))
    assert (terms.has_ended(later.replace(fold=0)), terms.has_ended(later)) == (False, True)


def test_the_first_and_last_of_times_do_as_limits_in_the_systems_own_zone():
    terms, now = (
        Terms(valid_from="0001-01-01T00:01", valid_until="9999-12-31T23:59"),
        datetime(2027, 1, 4),
    )
    assert (terms.has_begun(now), terms.has_ended(now)) == (True, False)


def test_no_two_reasons_share_a_code():
    assert len({reason.code for reason in Reason}) == len(Reason.__members__) - 1
    assert Reason.HOLIDAY.code == Reason.OUT_OF_HOURS.code

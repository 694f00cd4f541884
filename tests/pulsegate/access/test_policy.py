"""The policy alone, as properties over every way in."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsegate.access.case import Case, DoorState, LocalTime, Request, Rights, Way
from pulsegate.access.decision import Reason
from pulsegate.access.policy import FRESH_SECONDS, decide
from pulsegate.access.terms import Terms
from pulsegate.events import SENSORS
from pulsegate.recognition.match import Match

NOON = LocalTime(datetime(2027, 1, 4, 12, tzinfo=UTC), date(2027, 1, 4))
GOOD = Case(
    Request(Way.SENSORS, SENSORS, opens=True, match=Match("ada", live=True)),
    {"ada": Rights("Ada", Terms(groups=["staff"], card=300))},
    DoorState(groups=("Staff",), panel_card_limit=301),
    NOON,
)
ways = st.sampled_from(Way)
cases = st.builds(
    Case,
    request=st.builds(
        Request,
        way=ways,
        origin=st.just(SENSORS),
        opens=st.booleans(),
        match=st.builds(Match, person=st.sampled_from([None, "ada", "erased"])),
        suspects=st.frozensets(st.just("ada")),
        under_duress=st.frozensets(st.just("ada")),
        fault=st.sampled_from(["", "", "broken"]),
        cancelled=st.booleans(),
    ),
    people=st.fixed_dictionaries(
        {"ada": st.builds(Rights, name=st.just("Ada"), wait_seconds=st.sampled_from([0, 0, 9]))}
    ),
    door=st.builds(DoorState, in_staged_trial=st.booleans(), wait_seconds=st.sampled_from([0, 9])),
    time=st.just(NOON),
)


def asking(**changes):
    return replace(GOOD, request=replace(GOOD.request, **changes))


def at(**changes):
    return replace(GOOD, door=replace(GOOD.door, **changes))


def holding(**changes):
    return replace(GOOD, people={"ada": replace(GOOD.people["ada"], **changes)})


def on(**terms):
    return holding(terms=GOOD.people["ada"].terms.model_copy(update=terms))


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (GOOD, Reason.GRANTED),
        (at(in_staged_trial=True), Reason.STAGED_TRIAL),
        (at(wait_seconds=1), Reason.LOCKED_OUT),
        (asking(fault="broken"), Reason.FAULT),
        (holding(wait_seconds=1), Reason.LOCKED_OUT),
        (asking(cancelled=True), Reason.CANCELLED),
        (asking(match=Match(live=True)), Reason.NO_MATCH),
        (replace(GOOD, people={}), Reason.NO_MATCH),
        (asking(unusable=frozenset({"ada"})), Reason.UNUSABLE_RECORD),
        (at(lockdown=True), Reason.LOCKDOWN),
        (at(roster_is_unconfirmed=True), Reason.ROSTER_UNCONFIRMED),
        (on(groups=()), Reason.WRONG_GROUP),
        (on(card=301), Reason.NO_CARD_NUMBER),
        (on(suspended=True), Reason.SUSPENDED),
        (on(schedule="one that is gone"), Reason.OUT_OF_HOURS),
        (replace(GOOD, age_seconds=FRESH_SECONDS + 0.1), Reason.TOO_LATE),
    ],
    ids=lambda value: getattr(value, "code", ""),
)
def test_each_rule_denies_by_itself(case, reason):
    ruling = decide(case)
    assert (ruling.decision.cause, ruling.effects.opens) == (reason, reason is Reason.GRANTED)
    assert bool(ruling.decision.person) == (reason is Reason.GRANTED)


@given(cases)
def test_a_lockdown_admits_nobody_by_any_way_in(case):
    ruling = decide(replace(case, door=replace(case.door, lockdown=True)))
    assert not (ruling.decision.granted or ruling.effects.opens)


@given(cases)
def test_a_late_request_never_opens(case):
    assert not decide(replace(case, age_seconds=3)).effects.opens


@given(cases)
def test_duress_alarms_whatever_is_decided_and_changes_no_answer(case):
    calm = replace(case, request=replace(case.request, under_duress=frozenset()))
    assert (("duress", "ada") in decide(case).effects.alarms) == bool(case.request.under_duress)
    assert decide(case).decision == decide(calm).decision


@given(cases)
def test_files_change_nothing_of_a_person_at_the_real_door(case):
    effects = decide(replace(case, request=replace(case.request, way=Way.FILES))).effects
    assert not (effects.counts_against or effects.entered)


def test_no_two_reasons_share_a_code():
    assert len({reason.code for reason in Reason}) == len(Reason.__members__)

"""May this person pass? One pure function decides for every way in.

The rules are tried in order, and the first that objects gives the reason. If none does, it is a
grant. No rule stands in the way out, and the exit button releases the lock by itself.
"""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from pulsegate.access.case import Case, DoorState, LocalTime, Request, Rights, Way
from pulsegate.access.decision import Decision, Holder, Reason
from pulsegate.access.door_rules import Credentials
from pulsegate.access.effects import Effects, effects_of, implicated, starts_a_wait
from pulsegate.access.rights import (
    SECOND_PERSON_SECONDS,
    closure,
    credentials_asked,
    denies_passback,
    is_in_open_hours,
    is_passback,
    lack_of_right,
    needs_one_thing,
    partner,
)
from pulsegate.prompts import as_hint
from pulsegate.recognition.match import CARD, PIN, Assurance, Match

_MENDED_BY_A_PIN = (Reason.NO_MATCH, Reason.POOR_SAMPLE)
FRESH_SECONDS = 2.0  # After this, whoever asked may have gone.
LONGEST_HOLD_SECONDS = 86_400


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    effects: Effects


def decide(case: Case) -> Ruling:
    decision, request = _by_the_rules(case, RULES[case.request.way]), case.request
    # A stranger gets the offer too. Only a wait withholds it, as that would refuse the PIN.
    may_be_mended = request.may_offer_pin and decision.live and decision.cause in _MENDED_BY_A_PIN
    if may_be_mended and not starts_a_wait(case, effects_of(case, decision)):
        decision = replace(decision, offers_pin=True)
    return Ruling(decision, effects_of(case, decision))


def decide_by_recognition(request: Request, people: Mapping[str, Rights] | None = None) -> Decision:
    """What a request comes to by recognition alone, as a replay or a trial asks.

    With no `people`, whoever was matched is taken to be on the roster.
    """
    if people is None:
        people = {each: Rights(each) for each in filter(None, [request.match.person])}
    no_time = LocalTime(now=None, passed=datetime.min)
    return _by_the_rules(Case(request, people, DoorState(), no_time), _RECOGNITION)


def staged_trial(case: Case) -> Decision | None:
    if case.door.in_staged_trial and case.request.way is Way.SENSORS:
        return Decision(Reason.STAGED_TRIAL, decide_by_recognition(case.request).outcome)
    return None


def door_lockout(case: Case) -> Decision | None:
    return _wait(case.door.wait_seconds)


def fault(case: Case) -> Decision | None:
    return Decision(Reason.FAULT, case.request.fault) if case.request.fault else None


def assurance_not_raised(case: Case) -> Decision | None:
    """A match that was held to less than the door now asks counts for nothing."""
    held_to, rank = case.request.assurance, list(Assurance).index
    if held_to and rank(held_to) < rank(case.door.rules.assurance):
        return Decision(Reason.FAULT, "the door's rules changed meanwhile; try again")
    return None


def personal_lockout(case: Case) -> Decision | None:
    """The answer is the same whether or not the other traits matched too."""
    return _wait(max((case.people[each].wait_seconds for each in implicated(case)), default=0))


def cancelled(case: Case) -> Decision | None:
    return Decision(Reason.CANCELLED) if case.request.cancelled else None


def recognised(case: Case) -> Decision | None:
    request = case.request
    known = [request.claim.person] if request.claim else request.suspects
    waived = [case.people[each].waived for each in known if each in case.people]
    if refusal := _refusal_of(request.match, waived):
        return refusal
    return None if case.matched else Decision(Reason.NO_MATCH)  # They were erased meanwhile.


def usable_record(case: Case) -> Decision | None:
    is_unusable = case.request.match.person in case.request.unusable
    return Decision(Reason.UNUSABLE_RECORD) if is_unusable else None


def door_not_closed(case: Case) -> Decision | None:
    reason = closure(case.door)
    return Decision(reason) if reason else None


def no_lockdown(case: Case) -> Decision | None:
    """A restored roster does not bear on the ways in that do not use it."""
    return Decision(Reason.LOCKDOWN) if case.door.lockdown else None


def has_the_right(case: Case) -> Decision | None:
    assert case.matched
    reason = lack_of_right(case.matched.terms, case.door, case.time)
    return Decision(reason) if reason else None


def card_not_lost(case: Case) -> Decision | None:
    return Decision(Reason.CARD_LOST) if case.card_is_lost else None


def known_card(case: Case) -> Decision | None:
    return None if case.matched else Decision(Reason.UNKNOWN_CARD)


def card_came_first(case: Case) -> Decision | None:
    needs_card = credentials_asked(case.door.rules, case.time).needs_card
    if needs_card and case.request.way is Way.SENSORS and case.card_holder != case.person:
        return Decision(Reason.CARD_NEEDED)
    return None


def card_is_enough(case: Case) -> Decision | None:
    """A card is a claim of identity, unless the owner has chosen to take it as more."""
    asked, claim = credentials_asked(case.door.rules, case.time), case.request.claim
    assert case.matched
    if needs_one_thing(case.matched.terms, case.door.rules, case.time):
        return None
    if asked is not Credentials.CARD_AND_PIN:
        return Decision(Reason.BIOMETRICS_NEEDED)
    if not (claim and claim.has_pin):
        return Decision(Reason.PIN_NEEDED)
    is_right = claim.pin_is_right and claim.person == case.card_holder
    return None if is_right else Decision(Reason.WRONG_PIN)


def right_code(case: Case) -> Decision | None:
    """Grants a visitor whose PIN is right. No other PIN opens a door by itself."""
    claim, visitor = case.request.claim, case.matched
    if not (claim and claim.pin_is_right and visitor and visitor.terms.is_visitor):
        return Decision(Reason.WRONG_PIN)
    is_enough = needs_one_thing(visitor.terms, case.door.rules, case.time)
    return None if is_enough else Decision(Reason.NO_PASSES)


def once_in_a_round(case: Case) -> Decision | None:
    assert case.matched
    if not case.turn:
        needs_a_round = case.door.rules.rounds_only and case.request.way.is_at_the_door
        return Decision(Reason.ROUND_CLOSED) if needs_a_round else None
    if case.turn.sitting is None and not case.time.now:
        return Decision(Reason.CLOCK_NOT_SET)
    reason = case.turn.objection(case.matched.terms)
    return Decision(reason) if reason else None


def no_passback(case: Case) -> Decision | None:
    if denies_passback(case.door, case.time) and is_passback(case):
        return Decision(Reason.PASSBACK)
    return None


def second_person(case: Case) -> Decision | None:
    if case.door.rules.two_person and case.is_entry and not partner(case):
        return Decision(Reason.SECOND_PERSON_NEEDED, str(SECOND_PERSON_SECONDS))
    return None


def not_two_person(case: Case) -> Decision | None:
    """An operator may still release such a door for its set time."""
    is_brief_unlock = case.request.way is Way.UNLOCK and not case.request.hold_seconds
    if case.door.rules.two_person and not is_brief_unlock:
        return Decision(Reason.TWO_PERSON_DOOR)
    return None


def steady_clock(case: Case) -> Decision | None:
    is_to_last = case.request.way is Way.OPEN_HOURS or case.request.hold_seconds
    return Decision(Reason.CLOCK_NOT_SET) if is_to_last and not case.time.is_steady else None


def open_hours(case: Case) -> Decision | None:
    is_open = case.door.is_held or is_in_open_hours(case.door, case.time)
    return None if is_open else Decision(Reason.OUT_OF_HOURS)


def in_time(case: Case) -> Decision | None:
    is_late = case.request.opens and case.age_seconds > FRESH_SECONDS
    return Decision(Reason.TOO_LATE) if is_late else None


Rule = Callable[[Case], Decision | None]
_RECOGNITION: tuple[Rule, ...] = (fault, cancelled, recognised, usable_record)
_ENTRY: tuple[Rule, ...] = (once_in_a_round, no_passback, in_time, second_person)
_BIOMETRIC: tuple[Rule, ...] = (
    staged_trial,
    door_lockout,
    fault,
    assurance_not_raised,
    personal_lockout,
    cancelled,
    recognised,
    usable_record,
    card_not_lost,
    door_not_closed,
    has_the_right,
    card_came_first,
    *_ENTRY,
)
_CARD: tuple[Rule, ...] = (
    door_lockout,
    fault,
    known_card,
    card_not_lost,
    personal_lockout,
    door_not_closed,
    has_the_right,
    card_is_enough,
    *_ENTRY,
)
_PASS_CODE: tuple[Rule, ...] = (
    door_lockout,
    fault,
    personal_lockout,
    right_code,
    door_not_closed,
    has_the_right,
    *_ENTRY,
)
_RELEASE: tuple[Rule, ...] = (no_lockdown, not_two_person, steady_clock, in_time)
RULES: dict[Way, tuple[Rule, ...]] = {
    Way.SENSORS: _BIOMETRIC,
    Way.FILES: _BIOMETRIC,
    Way.CARD: _CARD,
    Way.PASS_CODE: _PASS_CODE,
    Way.RELEASE_INPUT: _RELEASE,
    Way.UNLOCK: _RELEASE,
    Way.OPEN_HOURS: (*_RELEASE, open_hours),
    Way.EXIT_READER: (),
}


def _by_the_rules(case: Case, rules: tuple[Rule, ...]) -> Decision:
    objections = (rule(case) for rule in rules)
    decision = next(filter(None, objections), None) or _grant(case)
    return replace(decision, live=case.request.match.live)


def _refusal_of(match: Match, waived: Container[str | None] = ()) -> Decision | None:
    """Why recognition named nobody. No hint asks for a trait that is waived."""
    if match.person:
        return None
    if match.gallery_is_empty:
        return Decision(Reason.NOBODY_ENROLLED)
    if match.no_pulse:
        return Decision(Reason.NO_PULSE, match.no_pulse, hints=(as_hint(match.no_pulse),))
    hints = tuple(hint for trait, hint in match.hints.items() if trait not in waived)
    if hints:
        text = "; ".join(hint.text[0].lower() + hint.text[1:] for hint in hints)
        return Decision(Reason.POOR_SAMPLE, text, hints=hints)
    return Decision(Reason.NO_MATCH)


def _wait(seconds: float) -> Decision | None:
    return Decision(Reason.LOCKED_OUT, str(math.ceil(seconds))) if seconds else None


def _grant(case: Case) -> Decision:
    person_id, rights = case.person, case.matched
    if not (person_id and rights):
        return Decision(Reason.GRANTED)
    holder = Holder(person_id, rights.name, rights.terms.badge, rights.terms.main_card)
    request, factors = case.request, list(case.request.match.factors)
    if not request.way.is_biometric and request.claim and request.claim.pin_is_right:
        factors.append(PIN)
    if case.card_holder == person_id:
        factors.append(CARD)
    return Decision(Reason.GRANTED, person=holder, factors=tuple(factors))

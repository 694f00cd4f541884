"""May this person pass? One pure function decides for every way in.

The rules are tried in order, and the first that objects gives the reason. If none does, it is a
grant. Leaving is no business of the policy: the exit button releases the lock by itself.
"""

import math
from collections.abc import Callable, Container
from dataclasses import dataclass, replace

from pulsegate.access.case import Case, DoorState, LocalTime, Rights, Way
from pulsegate.access.decision import Decision, Holder, Reason
from pulsegate.access.effects import Effects, effects_of, implicated
from pulsegate.recognition.match import Match

FRESH_SECONDS = 2.0  # After this, whoever asked may have gone.


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    effects: Effects


def decide(case: Case) -> Ruling:
    rules = BIOMETRIC_RULES if case.request.way.is_biometric else RELEASE_RULES
    objections = (rule(case) for rule in rules)
    decision = next(filter(None, objections), None) or _grant(case)
    decision = replace(decision, live=case.request.match.live)
    return Ruling(decision, effects_of(case, decision))


def staged_trial(case: Case) -> Decision | None:
    if case.door.in_staged_trial and case.request.way is Way.SENSORS:
        as_matched = fault(case) or cancelled(case) or refusal_of(case.request.match)
        return Decision(Reason.STAGED_TRIAL, (as_matched or Decision(Reason.GRANTED)).outcome)
    return None


def door_lockout(case: Case) -> Decision | None:
    return _wait(case.door.wait_seconds)


def fault(case: Case) -> Decision | None:
    return Decision(Reason.FAULT, case.request.fault) if case.request.fault else None


def personal_lockout(case: Case) -> Decision | None:
    """The answer is the same whether or not the other traits matched too."""
    return _wait(max((case.people[each].wait_seconds for each in implicated(case)), default=0))


def cancelled(case: Case) -> Decision | None:
    return Decision(Reason.CANCELLED) if case.request.cancelled else None


def recognised(case: Case) -> Decision | None:
    request = case.request
    known = [request.claim.person] if request.claim else request.suspects
    waived = [case.people[each].waived for each in known if each in case.people]
    if refusal := refusal_of(request.match, waived):
        return refusal
    return None if case.matched else Decision(Reason.NO_MATCH)  # They were erased meanwhile.


def usable_record(case: Case) -> Decision | None:
    is_unusable = case.request.match.person in case.request.unusable
    return Decision(Reason.UNUSABLE_RECORD) if is_unusable else None


def door_is_open(case: Case) -> Decision | None:
    reason = closure(case.door)
    return Decision(reason) if reason else None


def no_lockdown(case: Case) -> Decision | None:
    """A restored roster does not bear on the ways in that do not use it."""
    return Decision(Reason.LOCKDOWN) if case.door.lockdown else None


def has_the_right(case: Case) -> Decision | None:
    assert case.matched
    reason = lack_of_right(case.matched, case.door, case.time)
    return Decision(reason) if reason else None


def in_time(case: Case) -> Decision | None:
    is_late = case.request.opens and case.age_seconds > FRESH_SECONDS
    return Decision(Reason.TOO_LATE) if is_late else None


Rule = Callable[[Case], Decision | None]
BIOMETRIC_RULES: tuple[Rule, ...] = (
    staged_trial,
    door_lockout,
    fault,
    personal_lockout,
    cancelled,
    recognised,
    usable_record,
    door_is_open,
    has_the_right,
    in_time,
)
RELEASE_RULES: tuple[Rule, ...] = (no_lockdown, in_time)


def closure(door: DoorState) -> Reason | None:
    """Why the door lets nobody in by the sensors."""
    if door.lockdown:
        return Reason.LOCKDOWN
    return Reason.ROSTER_UNCONFIRMED if door.roster_is_unconfirmed else None


def refusal_of(match: Match, waived: Container[str | None] = ()) -> Decision | None:
    """Why recognition named nobody. No hint asks for a trait that is waived."""
    if match.person:
        return None
    if match.gallery_is_empty:
        return Decision(Reason.NOBODY_ENROLLED, live=match.live)
    if match.no_pulse:
        return Decision(Reason.NO_PULSE, match.no_pulse)
    hints = tuple(hint for trait, hint in match.hints.items() if trait not in waived)
    if hints:
        text = "; ".join(hint.text[0].lower() + hint.text[1:] for hint in hints)
        return Decision(Reason.POOR_SAMPLE, text, match.live, hints=hints)
    return Decision(Reason.NO_MATCH, live=match.live)


def lack_of_right(person: Rights, door: DoorState, time: LocalTime) -> Reason | None:
    """Why this person may not use this door now, however well they are recognised."""
    terms = person.terms
    if not terms.is_in(door.groups):
        return Reason.WRONG_GROUP
    if door.panel_card_limit and (terms.card is None or terms.card >= door.panel_card_limit):
        return Reason.NO_CARD_NUMBER
    if terms.suspended:
        return Reason.SUSPENDED
    # A day that a trusted clock has passed stays passed, whatever the clock says now.
    if terms.valid_until and time.passed > terms.valid_until:
        return Reason.EXPIRED
    if terms.valid_from and time.passed < terms.valid_from:
        return Reason.NOT_STARTED if time.now else Reason.CLOCK_NOT_SET
    if not time.now:
        return Reason.CLOCK_NOT_SET if terms.valid_until or terms.schedule else None
    if terms.schedule and not (person.schedule and person.schedule.allows(time.now, time.holidays)):
        return Reason.OUT_OF_HOURS
    return None


def _wait(seconds: float) -> Decision | None:
    return Decision(Reason.LOCKED_OUT, str(math.ceil(seconds))) if seconds else None


def _grant(case: Case) -> Decision:
    person_id, rights = case.request.match.person, case.matched
    if not (person_id and rights):
        return Decision(Reason.GRANTED)
    holder = Holder(person_id, rights.name, rights.terms.badge, rights.terms.card)
    return Decision(Reason.GRANTED, person=holder)

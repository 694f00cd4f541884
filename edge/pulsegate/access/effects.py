"""What follows from a decision, besides its entry in the log."""

from collections.abc import Set
from dataclasses import dataclass

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.case import Case, FirstOfTwo, Way
from pulsegate.access.decision import Decision, Outcome, Reason
from pulsegate.access.lockouts import ALLOWED_FAILURES
from pulsegate.access.rights import is_passback, partner

_FAILED_MATCHES = (
    Reason.NO_MATCH,
    Reason.POOR_SAMPLE,
    Reason.NO_PULSE,
    Reason.CANCELLED,
    Reason.WRONG_PIN,
)


@dataclass(frozen=True)
class Effects:
    """What the door must do and record after one decision. People go by their ids."""

    logged_under: str | None
    opens: bool
    alarms: tuple[tuple[AlarmKind, str | None], ...]
    counts_against_the_way: bool
    counts_against: frozenset[str]
    clears_the_way: bool  # of its failed attempts
    clears: str | None  # the person whose failed attempts are forgotten
    entered: tuple[str, ...]  # Their use is noted.
    moves: tuple[tuple[str, str], ...]  # each person who passes, and the zone that they pass into
    first_of_two: FirstOfTwo | None
    starts_the_day: bool  # for open hours that wait for the first grant


def effects_of(case: Case, decision: Decision) -> Effects:
    request = case.request
    at_the_door = request.way.is_at_the_door
    failed = _is_failed_match(case, decision)
    blamed = implicated(case) if failed and at_the_door else frozenset()
    is_suspect = bool(request.typed_pin or request.lacks_only_the_heart)
    entered: tuple[str, ...] = ()
    if decision.granted and at_the_door:
        entered = tuple(filter(None, (case.person, partner(case))))
    has_staff = any(not case.people[each].terms.is_visitor for each in entered)
    waiting = case.person if decision.cause is Reason.SECOND_PERSON_NEEDED else None
    # A stolen card must not buy, at a door that takes it alone, more guesses at another door.
    is_proved = request.way is Way.SENSORS or bool(request.claim and request.claim.pin_is_right)
    return Effects(
        logged_under=_subject(case, decision),
        opens=decision.granted and request.opens,
        alarms=tuple(_alarms(case, decision, blamed)),
        counts_against_the_way=decision.outcome is Outcome.NO_MATCH or (failed and is_suspect),
        counts_against=blamed,
        clears_the_way=decision.granted or decision.cause.accepts_card,
        clears=case.person if (entered or waiting) and is_proved else None,
        entered=entered,
        moves=_moves(case, entered),
        first_of_two=FirstOfTwo(waiting, request.card) if waiting else None,
        starts_the_day=case.is_entry and has_staff and case.door.rules.first_grant,
    )


def implicated(case: Case) -> frozenset[str]:
    """The people against whom a failed attempt counts.

    Whoever was matched; or else those who had a trait shown, or their PIN tried.
    """
    request = case.request
    people = {case.person} if case.person else set(request.suspects)
    guess = request.typed_pin
    if guess and guess.person in case.people and case.people[guess.person].has_pin:
        people.add(guess.person)
    if request.lacks_only_the_heart:
        people.add(request.lacks_only_the_heart)
    return frozenset(people & case.people.keys())


def starts_a_wait(case: Case, effects: Effects) -> bool:
    """Whether these effects lock out the way in, or someone whom they count against."""
    counts = [case.people[each].failures for each in effects.counts_against]
    if effects.counts_against_the_way:
        counts.append(case.door.failures)
    return any(count + 1 >= ALLOWED_FAILURES for count in counts)


def _moves(case: Case, entered: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """Each person who changes zone, with the zone that they pass into.

    Whoever leaves with a lost card is not its holder, who must stay on the roll call.
    """
    rules = case.door.rules
    if not rules.to_zone:
        return ()
    if case.is_entry:
        return tuple((each, rules.to_zone) for each in entered)
    is_leaving = case.request.way is Way.EXIT_READER and case.matched and not case.card_is_lost
    return ((case.person, rules.from_zone),) if is_leaving and case.person else ()


def _is_failed_match(case: Case, decision: Decision) -> bool:
    """Whether the attempt counts as a failure. A fault or a closed door is no sign of a thief.

    Cancelling counts once the gate has passed, or a thief could cancel each try that is failing.
    """
    if decision.cause is Reason.CANCELLED and not case.request.match.live:
        return False
    return decision.cause in _FAILED_MATCHES


def _subject(case: Case, decision: Decision) -> str | None:
    request = case.request
    if decision.cause is Reason.STAGED_TRIAL:
        return None
    if request.way is Way.EXIT_READER and case.card_is_lost:
        return None
    if case.matched:
        return case.person
    if decision.cause is Reason.LOCKED_OUT and not case.door.wait_seconds:
        return max(implicated(case), key=lambda each: case.people[each].wait_seconds)
    if request.lacks_only_the_heart in case.people:
        return request.lacks_only_the_heart
    return request.claim.person if request.claim and request.claim.person in case.people else None


def _alarms(
    case: Case, decision: Decision, blamed: frozenset[str]
) -> list[tuple[AlarmKind, str | None]]:
    at_the_limit = {each for each in blamed if case.people[each].failures + 1 >= ALLOWED_FAILURES}
    failed = _is_failed_match(case, decision)
    # While a PIN may still follow, the door holds this alarm back.
    heartless = None if decision.offers_pin else case.request.lacks_only_the_heart
    is_turned_away = failed or decision.cause is Reason.LOCKED_OUT
    about_people: dict[AlarmKind, Set[str]] = {
        AlarmKind.HEART_NOT_THEIRS: {heartless} if is_turned_away and heartless else set(),
        AlarmKind.MIXED_TRAITS: case.request.mixed if failed else set(),
        AlarmKind.DURESS: case.request.under_duress,
        AlarmKind.UNUSABLE_RECORD: case.request.unusable,
        AlarmKind.REPEATED_FAILURES: at_the_limit,
    }
    alarms: list[tuple[AlarmKind, str | None]] = [
        (kind, person)
        for kind, people in about_people.items()
        for person in sorted(people & case.people.keys())
    ]
    if case.card_is_lost:
        alarms.append((AlarmKind.LOST_CARD, case.card_holder))
    passes = decision.granted or decision.cause is Reason.SECOND_PERSON_NEEDED
    if decision.cause is Reason.PASSBACK or (passes and is_passback(case)):
        alarms.append((AlarmKind.PASSBACK, case.person))
    if decision.cause is Reason.CLOCK_NOT_SET:
        alarms.append((AlarmKind.CLOCK_NOT_SET, None))
    return alarms

"""What follows from a decision, besides its entry in the log."""

from dataclasses import dataclass

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.case import Case, Way
from pulsegate.access.decision import Decision, Outcome, Reason
from pulsegate.access.lockouts import ALLOWED_FAILURES

_FAILED_MATCHES = (Reason.NO_MATCH, Reason.POOR_SAMPLE, Reason.NO_PULSE, Reason.CANCELLED)


@dataclass(frozen=True)
class Effects:
    """People go by their ids."""

    logged_under: str | None
    opens: bool
    alarms: tuple[tuple[AlarmKind, str | None], ...]
    counts_against_the_way: bool
    counts_against: frozenset[str]
    clears_the_way: bool  # of its failed attempts
    entered: str | None  # Their failed attempts are forgotten, and their use is noted.


def effects_of(case: Case, decision: Decision) -> Effects:
    request = case.request
    at_the_sensors = request.way is Way.SENSORS
    failed = _is_failed_match(case, decision)
    blamed = implicated(case) if failed and at_the_sensors else frozenset()
    typed_a_pin = bool(request.claim and request.claim.has_pin)
    return Effects(
        logged_under=_subject(case, decision),
        opens=decision.granted and request.opens,
        alarms=tuple(_alarms(case, decision, blamed)),
        counts_against_the_way=decision.outcome is Outcome.NO_MATCH or (failed and typed_a_pin),
        counts_against=blamed,
        clears_the_way=decision.granted and request.way.is_biometric,
        entered=request.match.person if decision.granted and at_the_sensors else None,
    )


def implicated(case: Case) -> frozenset[str]:
    """Whoever was matched; or else those who had a trait shown, or their PIN tried."""
    request = case.request
    people = {request.match.person} if request.match.person else set(request.suspects)
    claimed = case.people.get(request.claim.person) if request.claim else None
    if request.claim and request.claim.has_pin and claimed and claimed.has_pin:
        people.add(request.claim.person)
    return frozenset(people & case.people.keys())


def _is_failed_match(case: Case, decision: Decision) -> bool:
    """A fault, a closed door or a heart that was not heard is no sign of a thief.

    Cancelling counts once the gate has passed, or a thief could cancel each try that is failing.
    """
    match = case.request.match
    if decision.cause is Reason.CANCELLED and not match.live:
        return False
    # Sparing only the right PIN would tell a guesser, who needs no pulse for that, which it is.
    is_guess = bool(case.request.claim and case.request.claim.has_pin)
    return decision.cause in _FAILED_MATCHES and (is_guess or not match.lacks_only_pulse)


def _subject(case: Case, decision: Decision) -> str | None:
    request = case.request
    if decision.cause is Reason.STAGED_TRIAL:
        return None
    if case.matched:
        return request.match.person
    if decision.cause is Reason.LOCKED_OUT and not case.door.wait_seconds:
        return max(implicated(case), key=lambda each: case.people[each].wait_seconds)
    return request.claim.person if request.claim and request.claim.person in case.people else None


def _alarms(
    case: Case, decision: Decision, blamed: frozenset[str]
) -> list[tuple[AlarmKind, str | None]]:
    at_the_limit = {each for each in blamed if case.people[each].failures + 1 >= ALLOWED_FAILURES}
    about_people = {
        AlarmKind.DURESS: case.request.under_duress,
        AlarmKind.UNUSABLE_RECORD: case.request.unusable,
        AlarmKind.REPEATED_FAILURES: at_the_limit,
    }
    alarms: list[tuple[AlarmKind, str | None]] = [
        (kind, person)
        for kind, people in about_people.items()
        for person in sorted(people & case.people.keys())
    ]
    if decision.cause is Reason.CLOCK_NOT_SET:
        alarms.append((AlarmKind.CLOCK_NOT_SET, None))
    return alarms

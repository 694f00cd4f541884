"""From the matcher's decision to the door's: waits, terms and alarms, and the entry in the log."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pulsegate.access.retries import ALLOWED_FAILURES, DOOR_CAP, PERSON_CAP
from pulsegate.errors import CancelledError, PulsegateError
from pulsegate.operations.attempt import Attempt, conclude, offer_samples
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.recogniser import Recogniser
from pulsegate.operations.switches import closure
from pulsegate.sources import FILES, SENSORS
from pulsegate.store.database import Store
from pulsegate.store.records import Person


def waits(store: Store) -> dict[str, float]:
    """The seconds left for each person's id, and each source, that must wait.

    Files and sensors count apart, so that tests on files cannot shut the door.
    """
    now = store.time.now().moment
    left = {
        subject: failures.wait(now, DOOR_CAP if subject in (SENSORS, FILES) else PERSON_CAP)
        for subject, failures in store.failures.over_the_limit().items()
    }
    return {subject: seconds for subject, seconds in left.items() if seconds}


def admit(
    recogniser: Recogniser, claim: Person | None, source: str, weigh: Callable[[Attempt], Decision]
) -> Decision:
    """One whole attempt, which is on the disk when this returns. `weigh` brings its samples."""
    store, waiting = recogniser.store, waits(recogniser.store)
    if source in waiting:
        decision = _wait(waiting[source])
        store.log(decision.outcome, claim, source, decision.detail)
        return decision
    suspects: set[Person] = set()
    coerced: set[Person] = set()
    try:
        attempt = Attempt(recogniser, recogniser.roster(), claim, barred=waiting)
        try:
            decision = weigh(attempt)
        except CancelledError:
            decision = Decision(Outcome.TRY_AGAIN, "cancelled")
        except PulsegateError as fault:
            decision = Decision(Outcome.FAULT, str(fault))
        suspects, coerced = attempt.suspects(decision), attempt.under_duress(decision)
    except PulsegateError as fault:
        decision = Decision(Outcome.FAULT, str(fault))
    with store.transaction():
        for person in coerced:
            store.alarms.sound("duress", person, source)
        return _settle(recogniser, decision, claim, suspects, source)


def admit_samples(
    recogniser: Recogniser, claim: Person | None, samples: Mapping[str, Sequence[object]]
) -> Decision:
    """An attempt on samples that are already at hand, by trait."""

    def weigh(attempt: Attempt) -> Decision:
        return conclude(attempt, offer_samples(recogniser, attempt, samples))

    return admit(recogniser, claim, FILES, weigh)


def _settle(
    recogniser: Recogniser,
    decision: Decision,
    claim: Person | None,
    suspects: set[Person],
    source: str,
) -> Decision:
    """In one transaction, so that a change made during the attempt is already in force."""
    store, waiting = recogniser.store, waits(recogniser.store)
    known, now = decision.person, store.time.now().moment
    suspects = {each for each in {*suspects, known} if each and store.directory.by_id(each.id)}
    if known and known not in suspects:  # erased meanwhile
        decision, known = replace(decision, outcome=Outcome.NO_MATCH, person=None), None
    held = [each for each in ([known] if known else suspects) if each.id in waiting]
    if held and decision.outcome is not Outcome.FAULT:
        # The same answer whether or not the other traits matched too.
        known = max(held, key=lambda each: waiting[each.id])
        decision = replace(_wait(waiting[known.id]), live=decision.live)
    elif known and (refusal := _refusal(recogniser, known)):
        decision = Decision(Outcome.DENIED, refusal, decision.live)
    if decision.outcome is Outcome.NO_MATCH:
        store.failures.add(source, now)
    if decision.person:
        store.failures.reset(source)
        store.failures.reset(decision.person.id)
        store.note_use(decision.person.id)
    for person in suspects - {decision.person}:
        if person.id not in waiting and store.failures.add(person.id, now) >= ALLOWED_FAILURES:
            store.alarms.sound("repeated failures", person, source)
    store.log(decision.outcome, known or claim, source, decision.detail)
    return decision


def _refusal(recogniser: Recogniser, person: Person) -> str | None:
    store, settings = recogniser.store, recogniser.settings
    terms, now = store.directory.entry(person.id).terms, store.time.now()
    local = now.utc.astimezone(settings.clock.tzinfo) if now.trusted else None
    schedule = store.calendar.schedule(terms.schedule) if terms.schedule else None
    holidays = store.calendar.holidays() if schedule else ()
    if not terms.is_in(settings.door.groups):
        return "this door is for other groups"
    if settings.osdp.port and not settings.osdp.carries(terms.card):
        return "no card number is set that the access panel can take"
    return closure(store) or terms.refusal(local, schedule, holidays)


def _wait(seconds: float) -> Decision:
    return Decision(Outcome.WAIT, f"too many failed attempts; try again in {math.ceil(seconds)} s")

"""Puts a request before the policy, and applies what follows from its decision."""

import time
from datetime import datetime

from pulsegate.access.case import Case, DoorState, LocalTime, Request, Rights, Way
from pulsegate.access.decision import Decision
from pulsegate.access.effects import Effects
from pulsegate.access.lockouts import DOOR_CAP, PERSON_CAP
from pulsegate.access.policy import closure, decide
from pulsegate.access.schedule import Schedule
from pulsegate.events import EventKind
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Listing

_VERIFIED_ONLY = "verified only; the lock did not move"


class ReleaseEvent(EventKind):
    RELEASE = "release"
    RELEASE_REFUSED = "release refused"
    UNLOCKED = "unlocked"
    UNLOCK_REFUSED = "unlock refused"
    LOCKED = "locked"
    NOT_OPENED = "not opened"  # A grant was logged, and then the lock could not be released.


# The kinds of event for a grant, and for a refusal.
_RELEASE_EVENTS = {
    Way.RELEASE_INPUT: (ReleaseEvent.RELEASE, ReleaseEvent.RELEASE_REFUSED),
    Way.UNLOCK: (ReleaseEvent.UNLOCKED, ReleaseEvent.UNLOCK_REFUSED),
}


def admit(
    store: Store, settings: Settings, request: Request, asked_at: float | None = None
) -> Decision:
    """The decision is on the disk when this returns. `asked_at` is by the monotonic clock.

    It is one transaction, so a change that was made during the attempt is already in force.
    """
    with store.transaction():
        age_seconds = 0 if asked_at is None else time.monotonic() - asked_at
        people = _rights_in(store, request)
        door = door_state(store, settings, request.way)
        ruling = decide(Case(request, people, door, local_time(store, settings), age_seconds))
        _apply(store, request, ruling.effects)
        _log(store, request, ruling.decision, ruling.effects)
    return ruling.decision


def door_state(store: Store, settings: Settings, way: Way = Way.SENSORS) -> DoorState:
    door, trial, now = store.door.read(), store.trials.unstopped(), store.time.now()
    today = now.utc.astimezone(settings.clock.tzinfo).date()
    return DoorState(
        lockdown=door.lockdown,
        roster_is_unconfirmed=door.restored_from is not None,
        groups=tuple(settings.door.groups),
        in_staged_trial=bool(trial and trial.kind == "staged" and today <= trial.ends),
        panel_card_limit=settings.osdp.card_limit if settings.osdp.port else None,
        wait_seconds=store.failures.of(_subject_of(way)).wait(now.moment, DOOR_CAP),
    )


def why_closed(store: Store, settings: Settings) -> str | None:
    reason = closure(door_state(store, settings))
    return reason.text if reason else None


def local_time(store: Store, settings: Settings) -> LocalTime:
    now, zone = store.time.now(), settings.clock.tzinfo
    return LocalTime(
        now=now.utc.astimezone(zone) if now.trusted else None,
        passed=datetime.fromtimestamp(now.passed, zone).date(),
        holidays=store.calendar.holidays(),
    )


def rights_of(store: Store, listing: Listing) -> Rights:
    hours = store.calendar.hours(listing.terms.schedule) if listing.terms.schedule else None
    failures = store.failures.of(listing.person.id)
    return Rights(
        name=listing.person.name,
        terms=listing.terms,
        schedule=Schedule.parse(hours) if hours else None,
        waived=listing.waived,
        has_pin=listing.has_pin,
        failures=failures.count,
        wait_seconds=failures.wait(store.time.now().moment, PERSON_CAP),
    )


def locked_out(store: Store) -> set[str]:
    """The ids of those who must wait."""
    now, counted = store.time.now().moment, store.failures.over_the_limit()
    return {subject for subject, failures in counted.items() if failures.wait(now, PERSON_CAP)}


def _rights_in(store: Store, request: Request) -> dict[str, Rights]:
    named = {request.match.person, request.claim.person if request.claim else None}
    concerned = named | request.suspects | request.under_duress | request.unusable
    return {
        person_id: rights_of(store, store.people.listing(person_id))
        for person_id in concerned
        if person_id and store.people.by_id(person_id)
    }


def _apply(store: Store, request: Request, effects: Effects) -> None:
    now = store.time.now().moment
    for kind, person_id in effects.alarms:
        store.alarms.sound(kind, store.people.by_id(person_id or ""), request.origin)
    if effects.counts_against_the_way:
        store.failures.add(_subject_of(request.way), now)
    if effects.clears_the_way:
        store.failures.reset(_subject_of(request.way))
    for person_id in effects.counts_against:
        store.failures.add(person_id, now)
    if effects.entered:
        store.failures.reset(effects.entered)
        store.people.note_use(effects.entered)


def _log(store: Store, request: Request, decision: Decision, effects: Effects) -> None:
    kind: EventKind = decision.outcome
    detail = decision.detail
    if request.way in _RELEASE_EVENTS:
        for_grant, for_refusal = _RELEASE_EVENTS[request.way]
        kind = for_grant if decision.granted else for_refusal
    elif decision.granted and request.way is Way.SENSORS and not effects.opens:
        detail = _VERIFIED_ONLY
    store.log(
        kind,
        store.people.by_id(effects.logged_under or ""),
        request.origin,
        detail,
        reason_code=decision.cause.code,
        lock_moved=effects.opens,
    )


def _subject_of(way: Way) -> str:
    """Files and sensors count apart, so that tests on files cannot shut the door."""
    return way.name.lower()

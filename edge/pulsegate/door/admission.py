"""Puts a request before the policy, and applies what follows from its decision."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.case import Case, DoorState, FirstOfTwo, Request, Rights, Way
from pulsegate.access.decision import Decision
from pulsegate.access.effects import Effects
from pulsegate.access.lockouts import DOOR_CAP, PERSON_CAP
from pulsegate.access.policy import Ruling, decide
from pulsegate.access.rights import SECOND_PERSON_SECONDS, closure, inner_zones
from pulsegate.access.timekeeping import Moment
from pulsegate.events import EventKind, Origin
from pulsegate.people.doors import own_door
from pulsegate.people.roster_age import is_cut_off, roster_is_too_old
from pulsegate.people.schedules import local_time
from pulsegate.recognition.match import Assurance
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.passage import PassageRecord
from pulsegate.store.records import Listing

# It is called in a transaction, before any lock is released, so an error in it denies.
DecisionListener = Callable[[Store, Case, Effects], None]

_VERIFIED_ONLY = "verified only; the lock did not move"
_ONLY_CLAIMED = "the ID was only claimed"
_ALL_BUT_THE_HEART = "all but the heart matched"
_FIRST_OF_TWO = "the first of two"


class ReleaseEvent(EventKind):
    RELEASE = "release"
    RELEASE_REFUSED = "release refused"
    UNLOCKED = "unlocked"
    UNLOCK_REFUSED = "unlock refused"
    LOCKED = "locked"
    NOT_OPENED = "not opened"  # A grant was logged, and then the lock could not be released.
    STANDS_OPEN = "stands unlocked"
    CARD_READ = "card read"  # It was good, and the door asked for a PIN or biometrics.
    LEFT = "left"


# The kinds of event for a grant, and for a refusal.
_RELEASE_EVENTS = {
    Way.RELEASE_INPUT: (ReleaseEvent.RELEASE, ReleaseEvent.RELEASE_REFUSED),
    Way.UNLOCK: (ReleaseEvent.UNLOCKED, ReleaseEvent.UNLOCK_REFUSED),
    Way.OPEN_HOURS: (ReleaseEvent.STANDS_OPEN, ReleaseEvent.UNLOCK_REFUSED),
    Way.EXIT_READER: (ReleaseEvent.LEFT, ReleaseEvent.LEFT),
}


def admit(
    store: Store, settings: Settings, request: Request, listeners: Iterable[DecisionListener]
) -> Decision:
    """Decides a request that waits for no lock. The decision is on the disk when this returns."""
    with store.transaction():
        case, ruling = decide_and_log(store, settings, request)
        note_passage(store, case, ruling.effects, listeners)
    return ruling.decision


def decide_and_log(
    store: Store, settings: Settings, request: Request, age_seconds: float = 0
) -> tuple[Case, Ruling]:
    """Stores a decision with its alarms and failures. `note_passage` stores the rest.

    Call it inside a transaction, so that a change made during the attempt is already in force.
    """
    case = replace(_case_of(store, settings, request), age_seconds=age_seconds)
    ruling = decide(case)
    _apply(store, request, ruling.effects)
    _log(store, request, ruling.decision, ruling.effects)
    return case, ruling


def note_passage(
    store: Store, case: Case, effects: Effects, listeners: Iterable[DecisionListener]
) -> None:
    """Stores who passed and what keeps the door unlocked. Call it inside a transaction."""
    now = store.time.now()
    boot, uptime = now.moment.boot, now.moment.uptime
    if first := effects.first_of_two:
        store.passage.update(
            waiting_person=first.person,
            waiting_card=first.card,
            waiting_boot=boot,
            waiting_until=uptime + SECOND_PERSON_SECONDS,
        )
    elif effects.entered and case.is_entry and case.door.first_of_two:
        store.passage.update(waiting_person=None, waiting_card=None)
    if effects.starts_the_day and now.steady:
        store.passage.update(granted_at=now.moment.wall)
    if effects.opens and case.request.hold_seconds:
        store.passage.update(held_boot=boot, held_until=uptime + case.request.hold_seconds)
    for listener in listeners:
        listener(store, case, effects)


def dry_run(store: Store, settings: Settings, request: Request) -> Decision:
    """What `admit` would decide now. Nothing is logged or changed, so it must open nothing."""
    with store.transaction("DEFERRED"):
        return decide(_case_of(store, settings, request)).decision


def end_open_hours(store: Store, origin: Origin) -> None:
    """An operator locks the door, until the next period of its open hours begins."""
    with store.transaction():
        store.passage.interrupt()
        store.log(ReleaseEvent.LOCKED, None, origin)


def door_state(store: Store, settings: Settings, way: Way = Way.SENSORS) -> DoorState:
    door, now = store.door.read(), store.time.now()
    name, passage, moment = own_door(store.site), store.passage.read(), now.moment
    trial = store.trials.running(now.day_in(settings.clock.tzinfo))
    rules, failures = store.door_rules.of(name), store.failures.of(_subject_of(way))
    all_rules = store.door_rules.all().values() if rules.passback != "off" else ()
    return DoorState(
        name=name,
        rules=rules,
        inner_zones=inner_zones(rules, all_rules),
        groups=tuple(settings.door.groups),
        lockdown=store.is_locked_down(),
        roster_is_unconfirmed=door.restored_from is not None,
        roster_is_too_old=roster_is_too_old(store, settings),
        is_cut_off=is_cut_off(store),
        in_staged_trial=bool(trial and trial.kind == "staged"),
        panel_card_limit=settings.osdp.card_limit if settings.osdp.port else None,
        failures=failures.count,
        wait_seconds=failures.wait(moment, DOOR_CAP),
        first_of_two=_first_of_two(passage, moment),
        is_held=passage.held_boot == moment.boot and moment.uptime < passage.held_until,
        granted_at=passage.granted_at,
        interrupted_at=passage.interrupted_at,
    )


def assurance_here(store: Store) -> Assurance:
    return store.door_rules.of(own_door(store.site)).assurance


def why_closed(store: Store, settings: Settings) -> str | None:
    reason = closure(door_state(store, settings))
    return reason.text if reason else None


def rights_of(store: Store, listing: Listing) -> Rights:
    failures = store.failures.of(listing.person.id)
    return Rights(
        name=listing.person.name,
        terms=listing.terms,
        waived=listing.waived,
        has_pin=listing.has_pin,
        failures=failures.count,
        wait_seconds=failures.wait(store.time.now().moment, PERSON_CAP),
        whereabouts=store.whereabouts.of(listing.person.id),
    )


def locked_out(store: Store) -> set[str]:
    """The ids of those who must wait."""
    now, counted = store.time.now().moment, store.failures.over_the_limit()
    return {subject for subject, failures in counted.items() if failures.wait(now, PERSON_CAP)}


def _case_of(store: Store, settings: Settings, request: Request) -> Case:
    door = door_state(store, settings, request.way)
    holder = None if request.card is None else store.people.by_card(request.card)
    holder_id = holder.id if holder else None
    named = {
        request.match.person,
        request.claim.person if request.claim else None,
        door.first_of_two.person if door.first_of_two else None,
        request.pin_guess.person if request.pin_guess else None,
        request.lacks_only_the_heart,
        holder_id,
    }
    unusable = request.unusable  # They can be many, and are read only to raise their alarms.
    if unusable:
        unusable -= store.alarms.people_with(AlarmKind.UNUSABLE_RECORD)
    people = {
        person_id: rights_of(store, store.people.listing(person_id))
        for person_id in named.union(
            request.suspects, request.mixed, request.under_duress, unusable
        )
        if person_id and store.people.by_id(person_id)
    }
    case = Case(request, people, door, local_time(store, settings), card_holder=holder_id)
    if request.way.is_at_the_door and case.person:
        turn = store.rounds.turn_of(case.person, door.name, request.round_id, case.time)
        return replace(case, turn=turn)
    return case


def _first_of_two(passage: PassageRecord, now: Moment) -> FirstOfTwo | None:
    is_waiting = passage.waiting_boot == now.boot and now.uptime <= passage.waiting_until
    if is_waiting and passage.waiting_person:
        return FirstOfTwo(passage.waiting_person, passage.waiting_card)
    return None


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
    if effects.clears:
        store.failures.reset(effects.clears)
    for person_id in effects.entered:
        store.people.note_use(person_id)


def _log(store: Store, request: Request, decision: Decision, effects: Effects) -> None:
    kind: EventKind = decision.outcome
    detail = decision.detail
    if request.way in _RELEASE_EVENTS:
        for_grant, for_refusal = _RELEASE_EVENTS[request.way]
        kind = for_grant if decision.granted else for_refusal
    elif decision.cause.accepts_card:
        kind = ReleaseEvent.CARD_READ
    elif effects.entered and not effects.opens:
        detail = _VERIFIED_ONLY
    claimed = request.claim.person if request.claim and request.way.is_biometric else None
    if effects.logged_under and effects.logged_under == request.lacks_only_the_heart:
        detail = f"{detail}; {_ALL_BUT_THE_HEART}" if detail else _ALL_BUT_THE_HEART
    elif claimed and claimed == effects.logged_under and claimed != request.match.person:
        detail = f"{detail}; {_ONLY_CLAIMED}" if detail else _ONLY_CLAIMED
    if decision.granted and request.hold_seconds:
        detail = f"for {timedelta(seconds=round(request.hold_seconds))}"
    entries = [(partner, _FIRST_OF_TWO, ()) for partner in effects.entered[1:]]
    for person_id, text, factors in (
        *entries,
        (effects.logged_under or "", detail, decision.factors),
    ):
        store.log(
            kind,
            store.people.by_id(person_id),
            request.origin,
            text,
            reason_code=decision.cause.code,
            lock_moved=effects.opens,
            factors=factors,
        )


def _subject_of(way: Way) -> str:
    """Files and sensors count apart, so that tests on files cannot shut the door."""
    return way.name.lower()

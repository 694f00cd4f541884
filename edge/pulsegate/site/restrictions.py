"""Keeps whatever another copy of the roster knows to be stricter. Nothing here widens access.

A station that has lost time takes these from its doors. So does one that has merged a person whom
their door went on to change.
"""

import math
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.terms import Terms
from pulsegate.access.widening import Access, calendar_widens, stricter_rules, stricter_terms
from pulsegate.admin.backup import BackupEvent
from pulsegate.admin.restrictions import replace_rules
from pulsegate.errors import InputError
from pulsegate.events import Kind, Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.people.schedules import add_holiday, set_schedule
from pulsegate.people.terms import amend
from pulsegate.people.widening import read_access
from pulsegate.settings import Settings
from pulsegate.site.protocol.messages import digest_of
from pulsegate.site.shared_rules import SharedRules, read_shared_rules
from pulsegate.store.database import Store
from pulsegate.store.digests import Place
from pulsegate.store.people import VOID_PIN
from pulsegate.store.records import Person
from pulsegate.store.site import SiteDoor, Standing


class Holdings(BaseModel):
    """What a door knows of who may pass. People go by their ids."""

    rules: SharedRules
    terms: dict[str, Terms]
    dropped: list[str]  # The station took these from the door.
    pins: dict[str, str] = {}  # digests of salted hashes, which tell nothing of a PIN


def holdings_of(store: Store) -> str:
    """What this door holds, as JSON."""
    digests = store.site.digests
    with store.transaction("DEFERRED"):
        others = {*digests.placed(Place.FIELD), *digests.placed(Place.PARKED)}
        held = {
            each.id: terms for each, terms in store.people.with_terms() if each.id not in others
        }
        own_pins = {each for each in digests.placed(Place.SAMPLED) if digests.of(each).may_set_pin}
        return Holdings(
            rules=read_shared_rules(store),
            terms=held,
            dropped=digests.dropped(),
            pins={
                each: _pin_digest(store.people.pin_hash(each))
                for each in held
                if each not in own_pins
            },
        ).model_dump_json(exclude_defaults=True)


def keep_from_holdings(store: Store, door: SiteDoor, holdings: str) -> None:
    """At a station, takes in what this door was given in time that the station has lost.

    Someone whom the door has dropped, and who would now be sent back to it, is suspended: the door
    cannot tell whether they were erased or only moved to another group.
    """
    try:
        held = Holdings.model_validate_json(holdings)
    except ValidationError:
        return
    origin = Origin(f"door {door.name}")
    _keep_calendar(store, held.rules, origin)
    _keep_rules(store, held.rules, origin)
    rules, dropped, access = store.door_rules.of(door.name), set(held.dropped), _access(store)
    for person, terms in store.people.with_terms():
        theirs = held.terms.get(person.id, terms)
        lost = [card for card in terms.cards if held.rules.lost_cards.get(card) == person.id]
        changes = {"lost_cards": tuple(dict.fromkeys((*theirs.lost_cards, *lost)))}
        if person.id in dropped and door.standing is Standing.LISTED and rules.is_for(terms):
            theirs = theirs.model_copy(update={"suspended": True})
        restrict(store, person, theirs.model_copy(update=changes), origin, access)
    _void_old_pins(store, held.pins, origin)


def restrict(
    store: Store, person: Person, other: Terms, origin: Origin, access: Access | None = None
) -> None:
    """Gives the person each restriction of the other terms that they lack, and logs that."""
    terms = store.people.terms(person.id)
    if other == terms:
        return
    access = access or _access(store)
    # These terms may name a schedule or a group that this home lacks, and cards that are others'.
    mine = {None, person}
    known: dict[str, object] = {
        "groups": tuple(filter(store.groups.spelling, other.groups)),
        "lost_cards": tuple(
            card for card in other.lost_cards if store.people.by_card(card) in mine
        ),
    }
    if other.schedule and other.schedule not in access.schedules:
        known |= {"schedule": None, "suspended": True}
    kept = stricter_terms(terms, other.model_copy(update=known), access)
    if kept != terms:
        changes = {name: value for name, value in kept if value != getattr(terms, name)}
        amend(store, person, changes, origin)


def _pin_digest(pin_hash: str | None) -> str:
    return digest_of(pin_hash) if pin_hash else ""


def _void_old_pins(store: Store, theirs: dict[str, str], origin: Origin) -> None:
    """Voids each PIN that was set or removed in the lost time, and not again since.

    The door's PIN is not taken, as a door gives nobody a right. Nor is the person left with none,
    as a door asks less of someone who has too few things enrolled.
    """
    went_back = _when_it_went_back(store)
    for person in store.people.all():
        mine = store.people.pin_hash(person.id)
        if mine == VOID_PIN or theirs.get(person.id) in (None, _pin_digest(mine)):
            continue
        changes = store.audit.changes([RosterEvent.PIN_SET, RosterEvent.PIN_REMOVED], person)
        if not any(event.id > went_back for event, _ in changes):
            store.people.set_pin_hash(person.id, VOID_PIN)
            detail = "it is void, as it changed in time that the station has lost; set a new one"
            record_change(store, RosterEvent.PIN_REMOVED, person, origin, detail)
            store.alarms.sound(AlarmKind.UNUSABLE_RECORD, person, origin)


def _when_it_went_back(store: Store) -> float:
    """The id of the event at which this station last learned that it has lost time, or infinity."""
    signs = (
        event.id
        for event, _ in store.audit.changes([BackupEvent.RESTORED, Kind.ALARM])
        if event.kind == BackupEvent.RESTORED or event.detail == AlarmKind.STATION_WENT_BACK
    )
    return max(signs, default=math.inf)


def _access(store: Store) -> Access:
    """The calendar and every door's rules. The default settings count a station's own door in."""
    return read_access(store, Settings(), ())


def _keep_calendar(store: Store, theirs: SharedRules, origin: Origin) -> None:
    """Takes each schedule and holiday of theirs that lets nobody in at a new hour."""
    for name, hours in theirs.schedules.items():
        if store.calendar.schedules().get(name) != hours:
            before = read_access(store, Settings())
            with suppress(InputError):
                if not calendar_widens(
                    before, replace(before, schedules={**before.schedules, name: hours})
                ):
                    set_schedule(store, name, hours, origin)
    for day in sorted(set(theirs.holidays) - set(store.calendar.holidays())):
        before = read_access(store, Settings())
        if not calendar_widens(before, replace(before, holidays=[*before.holidays, day])):
            add_holiday(store, day, origin)


def _keep_rules(store: Store, theirs: SharedRules, origin: Origin) -> None:
    access = _access(store)
    for name, door in access.doors.items():
        other = theirs.doors.get(name, door.rules)
        if other != door.rules and (kept := stricter_rules(door, other, access)) != door.rules:
            replace_rules(store, name, kept, origin)

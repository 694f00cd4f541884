"""Who can enter where and when, why not, and who gave them that right."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from pulsegate.access.admission import door_state, local_time
from pulsegate.access.case import DoorState, LocalTime
from pulsegate.access.decision import Reason
from pulsegate.access.door_rules import Credentials
from pulsegate.access.rights import closure, credentials_asked, lack_of_right, needs_one_thing
from pulsegate.access.terms import Terms, groups_in
from pulsegate.people.changes import RosterEvent
from pulsegate.people.doors import door_names
from pulsegate.people.groups import level_in
from pulsegate.settings import Settings
from pulsegate.store.audit import Search
from pulsegate.store.database import Store
from pulsegate.store.records import Event, Listing, Person


@dataclass(frozen=True)
class DoorAccess:
    """How one person stands at one door."""

    door: str
    when: str  # in words; empty if the door is not for them
    asks_for: str  # one of the Credentials, or `pass` for a visitor's card or code
    can_enter_now: bool
    why_not: str


@dataclass(frozen=True)
class Right:
    person: Person
    terms: Terms
    door: str
    group: str | None  # None at a door that is for everyone
    schedule: str | None  # the group's at that door; the person's own is in their terms
    obstacle: Reason | None  # what keeps them out of that door now
    # These are None if the log no longer has them.
    membership: Event | None  # gave them the group, or put them on the roster
    level: Event | None  # gave the group the door


def access_of(store: Store, settings: Settings, listing: Listing) -> list[DoorAccess]:
    time, terms, found = local_time(store, settings), listing.terms, []
    for door in _doors(store, settings):
        obstacle = closure(door) or lack_of_right(terms, door, time)
        why_not = obstacle.text if obstacle else _missing_credential(listing, door, time)
        takes_pass = terms.is_visitor and needs_one_thing(terms, door.rules, time)
        asked = "pass" if takes_pass else credentials_asked(door.rules, time).value
        found.append(DoorAccess(door.name, _when(terms, door), asked, not why_not, why_not))
    return found


def all_rights(store: Store, settings: Settings) -> Iterator[Right]:
    """One for each person, door, and group that gives them that door. The log is read once."""
    doors, time = _doors(store, settings), local_time(store, settings)
    memberships, levels = _memberships(store), _levels(store)
    for person, terms in store.people.with_terms():
        given = memberships.get(person.id, {})
        for door in doors:
            theirs = door.rules.levels_of(terms, door.groups)
            obstacle = lack_of_right(terms, door, time) if theirs else None
            for group, schedule in theirs.items():
                key = (group or "").casefold()
                level = levels.get((key, door.name))
                yield Right(
                    person, terms, door.name, group, schedule, obstacle, given.get(key), level
                )


def _doors(store: Store, settings: Settings) -> list[DoorState]:
    """A station that has no lock is no door."""
    _, *others = door_names(store)
    own = [door_state(store, settings)] if settings.has_lock or not others else []
    return own + [DoorState(name, store.door_rules.of(name)) for name in others]


def _when(terms: Terms, door: DoorState) -> str:
    schedules = set(door.rules.levels_of(terms, door.groups).values())
    if not schedules:
        return ""
    if None in schedules:
        return f"during {terms.schedule}" if terms.schedule else "at any hour"
    during = "during " + " or ".join(sorted(filter(None, schedules)))
    return f"{during}, within their own {terms.schedule}" if terms.schedule else during


def _missing_credential(listing: Listing, door: DoorState, time: LocalTime) -> str:
    terms, asked = listing.terms, credentials_asked(door.rules, time)
    if needs_one_thing(terms, door.rules, time):
        has_one = terms.cards or listing.samples or (terms.is_visitor and listing.has_pin)
        return "" if has_one else "they have no card"
    if asked is not Credentials.BIOMETRICS and not terms.cards:
        return "they have no card"
    if asked is Credentials.CARD_AND_PIN:
        return "" if listing.has_pin or listing.samples else "they have no PIN"
    if listing.samples:
        return ""
    return "the door does not take passes" if terms.is_visitor else "they are not enrolled yet"


def _memberships(store: Store) -> dict[str, dict[str, Event]]:
    """For each person, the event since which they have had each group. "" is the roster."""
    found: dict[str, dict[str, Event]] = {}
    for event in _own_events(store, RosterEvent.PERSON_ADDED, RosterEvent.TERMS_CHANGED):
        had = found.setdefault(event.person_id or "", {})
        if event.kind == RosterEvent.PERSON_ADDED:
            had[""] = event
        if (groups := groups_in(event.detail)) is not None:
            keys = {group.casefold() for group in groups}
            kept = {key: since for key, since in had.items() if key in keys or not key}
            found[event.person_id or ""] = dict.fromkeys(keys, event) | kept
    # Someone who was enrolled straight onto the roster has no other event for it.
    for event in _own_events(store, RosterEvent.CONSENT):
        found.setdefault(event.person_id or "", {}).setdefault("", event)
    return found


def _levels(store: Store) -> dict[tuple[str, str], Event]:
    found = {}
    for event in _own_events(store, RosterEvent.LEVEL_SET):
        group, door = level_in(event.detail)
        found[group.casefold(), door] = event
    return found


def _own_events(store: Store, *kinds: RosterEvent) -> list[Event]:
    """The oldest come first."""
    found = (event for kind in kinds for event in store.audit.find_all(Search(kind=kind.value)))
    return sorted((event for event in found if not event.door), key=attrgetter("id"))

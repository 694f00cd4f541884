"""Carries the restrictions of a replaced home into its restored backup, and lists what widens."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from pulsegate.access.door_rules import DoorRules
from pulsegate.access.widening import (
    Access,
    Gain,
    Widening,
    calendar_widens,
    stricter_rules,
    stricter_terms,
    widenings,
)
from pulsegate.admin.replaced_home import ReplacedHome, stamp_of
from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.people.doors import own_door, put_rules
from pulsegate.people.groups import remove_level, set_level
from pulsegate.people.identity import remove
from pulsegate.people.schedules import add_holiday, remove_holiday, set_schedule
from pulsegate.people.terms import put_terms
from pulsegate.people.widening import read_access
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.digests import PersonDigest, Place
from pulsegate.store.records import Person
from pulsegate.store.site import Membership

_SETTINGS_WITHOUT_BEARING = {"backup", "retention"}  # on who may pass


def keep_restrictions(
    store: Store, settings: Settings, replaced: ReplacedHome, origin: Origin
) -> None:
    """Makes the restored home as strict as both it and the home that it replaces.

    Each change is logged as if it had been made again. Call it inside a transaction.
    """
    restored, since = read_access(store, settings), _access_since(store, settings, replaced)
    is_member = store.site.is_member()
    with _changing_the_roster(store):
        since = _keep_calendar(store, restored, since, origin)
        since = _keep_rules(store, since, origin)
        for person_id, entrant in restored.people.items():
            person = Person(person_id, entrant.name)
            if person_id in replaced.erased:
                _keep_erased(store, person, replaced, is_member, origin)
            elif person_id in since.people and store.people.by_id(person_id):
                _keep_terms(store, person, since, origin)
                _keep_credentials(store, person, replaced, origin)
                is_suspended = since.people[person_id].terms.suspended
                if is_suspended and person_id not in replaced.suspended_by_a_sheet:
                    store.imports.note_suspended_by_hand(person_id)
    for person_id in replaced.erased:
        # A kiosk may still hold them, and only an id that is known here is refused at a merge.
        store.site.field_enrolments.delete(person_id)
        if not store.changes.knows(person_id):
            store.changes.note(person_id)
    _keep_passing_states(store, replaced)
    for scale, tightening in replaced.tightenings.items():
        store.self_checks.tighten(scale, tightening)


def remaining_widenings(store: Store, settings: Settings, replaced: ReplacedHome) -> list[Widening]:
    """All that the restored home allows and the replaced one did not."""
    restored, since = read_access(store, settings), _access_since(store, settings, replaced)
    people, found = dict(since.people), []
    for person_id in people.keys() & restored.people.keys() & replaced.templates.keys():
        # Two histories number their revisions alike, so the templates themselves are compared.
        stamps = set(map(stamp_of, store.templates.of(person_id)))
        has_all = stamps <= replaced.templates[person_id]
        revision = restored.people[person_id].templates_revision if has_all else None
        people[person_id] = replace(people[person_id], templates_revision=revision)
    if replaced.settings:
        old, new = (
            each.model_dump(exclude=_SETTINGS_WITHOUT_BEARING)
            for each in (replaced.settings, settings)
        )
        found = [
            Widening(Gain.RULE, f"The setting {name} goes back to that of the backup")
            for name in _differing(old, new)
        ]
    held = store.self_checks.tightenings()
    found += [
        Widening(Gain.RULE, f"The {scale} calibration is less strict, as it was in the backup")
        for scale, later in replaced.tightenings.items()
        if scale not in held or held[scale].joined_with(later) != held[scale]
    ]
    return found + widenings(replace(since, people=people), restored)


def _access_since(store: Store, settings: Settings, replaced: ReplacedHome) -> Access:
    """That of the replaced home. The backup stands in for each part that cannot be read."""
    access = read_access(store, replaced.settings or settings)
    known = {own_door(store.site), *(door.name for door in replaced.doors)}
    doors = {name: access.doors[name] for name in access.doors if name in known}
    if (rules := replaced.door_rules) is not None:
        doors = {name: replace(doors[name], rules=rules.get(name, DoorRules())) for name in doors}
    return replace(
        access,
        people=access.people if replaced.people is None else replaced.people,
        doors=doors,
        schedules={**access.schedules, **replaced.schedules},
        holidays=access.holidays if replaced.holidays is None else replaced.holidays,
    )


@contextmanager
def _changing_the_roster(store: Store) -> Iterator[None]:
    """A door of a site may not, but it must not admit more until it hears from its station."""
    membership = store.site.read().membership
    store.site.update(membership=Membership.LEFT)
    yield
    store.site.update(membership=membership)


def _keep_calendar(store: Store, restored: Access, since: Access, origin: Origin) -> Access:
    """Fewer hours can also widen, as with open hours on a holiday, so each change is tried."""
    for name, hours in restored.schedules.items():
        tried = replace(since, schedules={**since.schedules, name: hours})
        if hours != since.schedules[name] and not calendar_widens(since, tried):
            since = tried
    for day in sorted(set(restored.holidays) ^ set(since.holidays)):
        tried = replace(since, holidays=set(since.holidays) ^ {day})
        if not calendar_widens(since, tried):
            since = tried
        elif day in since.holidays:
            add_holiday(store, day, origin)
        else:
            remove_holiday(store, day, origin)
    for name, hours in since.schedules.items():
        if hours != restored.schedules.get(name):
            set_schedule(store, name, hours, origin)
    return since


def _keep_rules(store: Store, since: Access, origin: Origin) -> Access:
    doors = dict(since.doors)
    for name, door in since.doors.items():
        if door.rules != (restored := store.door_rules.of(name)):
            rules = stricter_rules(door, restored, since)
            replace_rules(store, name, rules, origin)
            doors[name] = replace(door, rules=rules)
    return replace(since, doors=doors)


def replace_rules(store: Store, door: str, new: DoorRules, origin: Origin) -> None:
    """Gives a door these rules, and logs each change. Call it inside a transaction.

    Each level is changed by itself, as the report of past rights reads them from the log.
    """
    old = store.door_rules.of(door)
    store.groups.add_all((*old.levels, *new.levels))
    put_rules(store, door, new.model_copy(update={"levels": old.levels}), origin)
    for group in old.levels.keys() - new.levels.keys():
        with suppress(InputError):  # It is refused if the group then enters like everyone else.
            remove_level(store, group, door, origin)
    for group, hours in new.levels.items() - old.levels.items():
        with suppress(InputError):  # A door of the site may name a schedule that is unknown here.
            set_level(store, group, door, hours, origin)
    put_rules(store, door, new, origin)


def _keep_erased(
    store: Store, person: Person, replaced: ReplacedHome, is_member: bool, origin: Origin
) -> None:
    """Deletes someone whom the replaced home no longer had.

    A station follows an erasure in its door's log, so a door logs only those that were its own act.
    """
    place = replaced.places_of_erased.get(person.id, Place.DROPPED)
    if is_member and place != Place.FIELD:
        store.people.delete(person.id)
        store.site.digests.put(PersonDigest(person.id, place=place))
    else:
        remove(store, person, origin)


def _keep_terms(store: Store, person: Person, since: Access, origin: Origin) -> None:
    restored, later = store.people.terms(person.id), since.people[person.id].terms
    if restored != later:
        ids = {"badge": restored.badge, "staff_number": restored.staff_number}
        terms = stricter_terms(later, restored, since).model_copy(update=ids)
        put_terms(store, person, terms, origin)


def _keep_credentials(store: Store, person: Person, replaced: ReplacedHome, origin: Origin) -> None:
    """Keeps a restore from reviving a person's credentials.

    A PIN that was changed or removed may be known to others, so it never comes back. A first
    PIN stays, as the door asks less of someone who has too few things enrolled.
    """
    if replaced.people and person.id not in replaced.damaged_pins:
        pin_hash = replaced.people[person.id].pin_hash
        if store.people.pin_hash(person.id) != pin_hash:
            store.people.set_pin_hash(person.id, pin_hash)
            kind = RosterEvent.PIN_SET if pin_hash else RosterEvent.PIN_REMOVED
            record_change(store, kind, person, origin)
    if (stamps := replaced.templates.get(person.id)) is not None:
        stored = store.templates.of(person.id)
        if dropped := [each for each in stored if each.learned and stamp_of(each) not in stamps]:
            store.templates.delete(person.id, dropped)


def _keep_passing_states(store: Store, replaced: ReplacedHome) -> None:
    """Lockouts, zones, rounds and an order to lock also stand in someone's way."""
    for subject, failures in replaced.failures.items():
        if failures.latest and subject not in replaced.erased:
            for _ in range(failures.count - store.failures.of(subject).count):
                store.failures.add(subject, failures.latest)
    for record in replaced.inside:
        if store.people.by_id(record.person):
            store.whereabouts.put(record)
    for round_, arrivals in replaced.rounds:
        store.rounds.put(round_)
        for each in arrivals:
            if store.people.by_id(each.person) and not store.rounds.has_come(
                round_.id, each.person, each.sitting
            ):
                store.rounds.add_arrival(round_.id, each)
    if (later := replaced.passage) and later.interrupted_at > store.passage.read().interrupted_at:
        store.passage.update(
            interrupted_at=later.interrupted_at,
            interrupted_boot=later.interrupted_boot,
            interrupted_uptime=later.interrupted_uptime,
        )
    # A remote command that was obeyed since must not be obeyed again.
    commanded_at = max(store.door.read().last_remote_command, replaced.last_remote_command)
    store.door.update(last_remote_command=commanded_at)


def _differing(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """The names of the settings that differ. Their values may be secrets."""
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            yield from (f"{name}.{part}" for part in _differing(old[name], value))
        elif value != old.get(name):
            yield name

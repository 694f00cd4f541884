"""Follows what a door does to someone it enrolled, until it hears that the station has them."""

from pulsegate.access.terms import Terms
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent
from pulsegate.people.identity import remove
from pulsegate.site.restrictions import restrict
from pulsegate.store.audit import Search
from pulsegate.store.chain import ChainEntry
from pulsegate.store.database import Store
from pulsegate.store.records import Person
from pulsegate.store.site import SiteDoor
from pulsegate.store.site_exchange import MergedTerms


def follow_erasure(store: Store, event: ChainEntry) -> None:
    """A door may erase those whom it enrolled, until it hears that they are merged.

    The station must do the same, or it would send them back to that door and on to the others.
    """
    if event.kind != RosterEvent.ERASED or not event.person:
        return
    person = store.people.by_id(event.person)
    if not person:
        store.site.field_enrolments.delete(event.person)
        store.changes.note(event.person)
    elif was_enrolled_at(store, person, event.door):
        if store.site.field_enrolments.is_unheard(person.id):
            remove(store, person, Origin(f"door {event.door}"))
        else:
            _overrule(store, person)


def follow_terms(store: Store, door: SiteDoor, person: Person, theirs: Terms) -> None:
    """Keeps the restrictions that a door has made since it last sent these terms."""
    terms, merged = store.people.terms(person.id), store.site.field_enrolments.merged(person.id)
    before = Terms.model_validate_json(merged.terms) if merged else terms
    changed = {name: value for name, value in theirs if value != getattr(before, name)}
    if changed and not store.site.field_enrolments.is_unheard(person.id):
        _overrule(store, person)
    elif changed:
        restrict(store, person, terms.model_copy(update=changed), Origin(f"door {door.name}"))
        note_merged(store, door, person, theirs)


def note_merged(store: Store, door: SiteDoor, person: Person, theirs: Terms) -> None:
    """Records which terms were merged.

    The record goes back to the door with the person, who stays that door's until it matches.
    """
    merged = MergedTerms(door.name, theirs.model_dump_json(exclude_defaults=True))
    store.site.field_enrolments.note_merged(person.id, merged)
    store.changes.note(person.id)


def was_enrolled_at(store: Store, person: Person, door_name: str) -> bool:
    """Whether the person was enrolled at this door, and the door may still enrol."""
    if not any(door.name == door_name and door.enrols_now for door in store.site.doors()):
        return False
    if merged := store.site.field_enrolments.merged(person.id):
        return merged.door == door_name
    # The door was overruled, or an earlier release merged them and noted that only in the log.
    enrolments = store.audit.find_all(Search(kind=RosterEvent.ENROLLED, person=person.id))
    return any(not each.door and each.detail == enrolled_at(door_name) for each in enrolments)


def enrolled_at(door_name: str) -> str:
    return f"in the field, at {door_name}"


def _overrule(store: Store, person: Person) -> None:
    """Makes a door take the station's record of someone whom it has already given up.

    Its card may have been put back to before it heard of the merge.
    """
    store.site.field_enrolments.note_merged(person.id, None)
    store.changes.note(person.id)

"""Finds a person by what was typed, and adds, renames and erases people."""

import re
import shutil
from collections.abc import Mapping

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError, NotFoundError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.people.passes import fault_of_pass
from pulsegate.people.terms import checked_terms, hold_passes, put_terms
from pulsegate.people.typos import id_core, may_be_same_id
from pulsegate.people.whereabouts import forget_whereabouts, renew_names
from pulsegate.store.database import Store
from pulsegate.store.people import People
from pulsegate.store.records import Listing, Person, tidy_name

_MOST_CANDIDATES_SHOWN = 10
_IDS = {"badge": "badge", "staff_number": "staff number"}


class PossibleTwinError(InputError):
    """A newcomer's ID may be that of someone on the roster, written in another way."""


def candidates(people: People, text: str) -> list[Person]:
    """Everyone whose id, badge or name this is; or else whose staff number."""
    text = tidy_name(text)
    if person := people.by_id(text):
        return [person]
    found = [people.by_badge(text), *people.named(text)]
    if not any(found):
        found = [people.by_staff_number(text)]
    return list(dict.fromkeys(filter(None, found)))


def look_up(people: People, text: str) -> Person | None:
    """Text that could mean several people is refused, with the way to name each."""
    found = candidates(people, text)
    if len(found) > 1:
        shown = "; ".join(told_apart(people, each) for each in found[:_MOST_CANDIDATES_SHOWN])
        raise InputError(f"{text!r} could be {len(found)} people; give a badge or an id: {shown}")
    return found[0] if found else None


def find_person(people: People, text: str) -> Person:
    person = look_up(people, text)
    if not person:
        raise NotFoundError(f"nobody named {text!r} is enrolled, and nobody has that badge")
    return person


def typed_at_the_door(people: People, text: str) -> Person:
    """An unknown or ambiguous ID gives a stranger, so that nobody can list the roster by asking."""
    if holder := people.by_badge(text):
        return holder
    named = people.named(text)
    return named[0] if len(named) == 1 else people.by_id(text) or Person.new("nobody")


def add_person(
    store: Store,
    name: str,
    terms: Mapping[str, object],
    origin: Origin,
    is_someone_else: bool = False,
) -> Listing:
    """Puts a person on the roster. Enrolment, with their consent, comes later.

    A name that is taken needs a badge, so that a form sent twice adds one person.
    An ID that may be someone's already needs `is_someone_else`.
    """
    person = Person.new(name)
    with store.transaction():
        if store.people.named(person.name) and not terms.get("badge"):
            raise InputError(f"{name!r} is on the roster already; give a namesake a badge")
        checked = checked_terms(store, person, terms)
        if checked.is_visitor and not checked.valid_from:
            now = store.time.now().utc.replace(microsecond=0)
            checked = checked_terms(store, person, dict(checked) | {"valid_from": now})
        if fault := fault_of_pass(store.people, None, checked):
            raise InputError(fault)
        if not (is_someone_else or checked.is_visitor):
            refuse_a_twin(store.people, checked)
        put_terms(store, person, checked, origin)
        return store.people.listing(person.id)


def refuse_a_twin(people: People, terms: Terms) -> None:
    """Asks whether a newcomer is on the roster already. A twin would miss their leaving date."""
    for term, words in _IDS.items():
        if not (given := getattr(terms, term)):
            continue
        for person, theirs in people.with_ids_holding(id_core(given)):
            if (held := getattr(theirs, term)) and may_be_same_id(given, held):
                raise PossibleTwinError(
                    f"the {words} {given} may be {held}, which is that of {person.name!r};"
                    " change that person, or confirm that this is someone else"
                )


def refuse_a_mistyped_id(people: People, name: str) -> None:
    """A newcomer's name that reads like the roster's badges is taken for a mistyped badge."""
    prefix, *after_a_digit = re.split(r"\d", name.strip(), maxsplit=1)
    is_mostly_digits = sum(map(str.isdigit, name)) >= sum(map(str.isalpha, name))
    if after_a_digit and people.any_id_starts_with("" if is_mostly_digits else prefix):
        raise NotFoundError(
            f"nobody has the badge {name!r}; if that is a new person's name, confirm it with --new"
        )


def rename(store: Store, person: Person, name: str, origin: Origin) -> Listing:
    """The log outlives a person, so it holds neither name."""
    renamed = Person(person.id, tidy_name(name))
    with store.transaction():
        if store.people.listing(person.id).person.name != renamed.name:
            store.people.put(renamed)
            record_change(store, RosterEvent.RENAMED, renamed, origin)
            renew_names(store, renamed)
        return store.people.listing(person.id)


def erase(store: Store, person: Person, origin: Origin) -> None:
    with store.transaction():
        remove(store, person, origin)
    # Release 0.2.0 left the home that a restore replaced in such a folder, with its key.
    for key in store.folder.glob("replaced-????????/key"):
        shutil.rmtree(key.parent)
    store.flush_deleted()


def remove(store: Store, person: Person, origin: Origin) -> None:
    """Call it inside a transaction. `Store.flush_deleted` must follow."""
    if not store.people.by_id(person.id):
        return
    may_be_a_host = not store.people.terms(person.id).is_visitor
    store.people.delete(person.id)
    record_change(store, RosterEvent.ERASED, person, origin)
    forget_whereabouts(store, person.id)
    if may_be_a_host:
        hold_passes(store, store.people.guests_of(person.id), origin)
        renew_names(store, person)
    if store.passage.read().waiting_person == person.id:
        store.passage.update(waiting_person=None, waiting_card=None)


def told_apart(people: People, person: Person) -> str:
    """A person's name with each ID that they have, for a message about namesakes."""
    terms = people.terms(person.id)
    ids = [f"{words} {held}" for term, words in _IDS.items() if (held := getattr(terms, term))]
    return ", ".join([person.name, *ids, f"id {person.id}"])

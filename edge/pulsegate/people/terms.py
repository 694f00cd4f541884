"""Changes the terms on which a person may pass, and reads them as they are typed."""

import re
from collections.abc import Mapping
from datetime import date

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.people.schedules import spelling
from pulsegate.store.database import Store
from pulsegate.store.records import Listing, Person
from pulsegate.validation import validated

_MIDNIGHT = r"(?:[ T]00:00(?::00)?)?"
_DATES = (
    re.compile(r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)" + _MIDNIGHT, re.ASCII),
    re.compile(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})" + _MIDNIGHT, re.ASCII),
)


def amend(store: Store, person: Person, changes: Mapping[str, object], origin: Origin) -> Listing:
    with store.transaction():
        listing = store.people.listing(person.id)
        terms = checked_terms(store, person, listing.terms.model_dump() | dict(changes))
        if terms != listing.terms:
            store.people.put(listing.person, terms)
            differences = terms.differences(listing.terms)
            record_change(store, RosterEvent.TERMS_CHANGED, person, origin, differences)
        return store.people.listing(person.id)


def checked_terms(store: Store, person: Person, values: Mapping[str, object]) -> Terms:
    terms = known_terms(store, values)
    for what, holder in store.people.holders(terms).items():
        if holder != person:
            raise InputError(f"that {what} already belongs to {holder.name!r}")
    return terms


def known_terms(store: Store, values: Mapping[str, object]) -> Terms:
    """Terms that are well formed, and name nothing that does not exist."""
    terms = validated(Terms, dict(values))
    if terms.schedule:
        return terms.model_copy(update={"schedule": spelling(store, terms.schedule)})
    return terms


def from_text(fields: Mapping[str, str]) -> dict[str, object]:
    """Terms as they are typed. An empty one is cleared."""
    return {name: _value(name, text.strip()) for name, text in fields.items()}


def parse_date(text: str) -> date:
    for fields in filter(None, (form.fullmatch(text.strip()) for form in _DATES)):
        try:
            return date(**{name: int(value) for name, value in fields.groupdict().items()})
        except ValueError as error:
            raise InputError(f"{text!r} is no date: {error}") from error
    raise InputError(f"cannot tell day, month and year in {text!r}; write it like 2027-12-31")


def parse_groups(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (group.strip() for group in re.split("[,;]", text))))


def _value(name: str, text: str) -> object:
    if name == "groups":
        return parse_groups(text)
    if name == "suspended":
        return text or False
    if text and name in ("valid_from", "valid_until"):
        return parse_date(text)
    return text or None

"""The API's routes for the roster."""

from pydantic import BaseModel, ConfigDict, Field

from pulsegate.access.terms import Terms
from pulsegate.admin.permissions import Permission
from pulsegate.door import switches
from pulsegate.people import identity, learning, pins
from pulsegate.people.terms import amend
from pulsegate.people.widening import editing_person
from pulsegate.store.records import Listing
from pulsegate.web.api.operation import operation
from pulsegate.web.api.shapes import Asked, Name, PageSize, Query, WidenQuery
from pulsegate.web.context import origin, person_with, settings, store
from pulsegate.web.disclosure import exported


class PeopleQuery(Query):
    q: str = Field(default="", description="Parts of a name, or a whole badge or staff number")
    after: str = Field(default="", description="The `next` of the page before")
    limit: PageSize = 100


class NewPerson(Terms):
    name: Name
    is_someone_else: bool = Field(
        default=False, strict=True, description="Though their ID is like another person's"
    )


class PersonChange(Terms):
    name: Name | None = Field(default=None, description="A new name")


class Pin(Asked):
    pin: str = Field(description="Six to twelve digits, and no obvious ones")


class PersonRecord(Terms):
    id: str
    name: str
    consented_at: str | None
    samples: dict[str, int]
    learned: dict[str, int] = Field(description="The samples that were learned at the door")
    waived: str | None
    has_pin: bool
    used_at: str | None


class PersonList(BaseModel):
    people: list[PersonRecord]
    next: str | None


class PersonExport(PersonRecord):
    model_config = ConfigDict(extra="allow")


@operation("GET", "/people", Permission.READ_PEOPLE)
def list_people(query: PeopleQuery) -> PersonList:
    """List the roster by name."""
    found = store().people.page(query.q, query.after, query.limit + 1)
    page = found[: query.limit]
    more = store().people.cursor(page[-1].person) if len(found) > query.limit else None
    return PersonList(people=[_record(each) for each in page], next=more)


@operation("POST", "/people", Permission.CHANGE_PEOPLE, 201)
def add_person(body: NewPerson) -> PersonRecord:
    """Put a person on the roster, to be enrolled later."""
    terms = body.model_dump(exclude={"name", "is_someone_else"})
    return _record(
        identity.add_person(
            store(), body.name, terms, origin(), is_someone_else=body.is_someone_else
        )
    )


@operation("GET", "/people/<person_id>", Permission.READ_PEOPLE)
def get_person(person_id: str) -> PersonRecord:
    """Read one person."""
    return _record(store().people.listing(person_id))


@operation("PATCH", "/people/<person_id>", Permission.CHANGE_PEOPLE)
def change_person(person_id: str, query: WidenQuery, body: PersonChange) -> PersonRecord:
    """Change the name or the terms that are given. Null clears a term."""
    changes = body.model_dump(exclude_unset=True, exclude={"name"})
    with editing_person(store(), settings(), query.confirmed, person_id):
        if body.name:
            identity.rename(store(), person_with(person_id), body.name, origin())
        return _record(amend(store(), person_with(person_id), changes, origin()))


@operation("PUT", "/people/<person_id>/pin", Permission.CHANGE_PEOPLE)
def set_pin(person_id: str, body: Pin) -> None:
    """Set a person's PIN."""
    pins.set_pin(store(), person_with(person_id), body.pin, origin())


@operation("DELETE", "/people/<person_id>/pin", Permission.CHANGE_PEOPLE)
def remove_pin(person_id: str, query: WidenQuery) -> None:
    """Take a person's PIN away."""
    with editing_person(store(), settings(), query.confirmed, person_id):
        pins.remove_pin(store(), person_with(person_id), origin())


@operation("DELETE", "/people/<person_id>/learned", Permission.CHANGE_PEOPLE)
def drop_learned(person_id: str) -> None:
    """Delete the samples that the door has learned of a person."""
    learning.drop_learned(store(), person_with(person_id), origin())


@operation("DELETE", "/people/<person_id>", Permission.ERASE_PEOPLE)
def erase_person(person_id: str) -> None:
    """Erase a person."""
    identity.erase(store(), person_with(person_id), origin())


@operation("GET", "/people/<person_id>/export", Permission.EXPORT_PERSON)
def export_person(person_id: str) -> PersonExport:
    """Export what is held on a person. Its `events` are null without the scope events:read."""
    return PersonExport.model_validate(exported(person_with(person_id)))


@operation("POST", "/people/<person_id>/reset", Permission.END_LOCKOUT)
def reset_failures(person_id: str) -> None:
    """Forget the failed attempts that count against a person."""
    switches.reset_failures(store(), person_with(person_id), origin())


def _record(entry: Listing) -> PersonRecord:
    return PersonRecord.model_validate(entry.report())

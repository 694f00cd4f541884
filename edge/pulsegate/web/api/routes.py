"""The API's routes. Each docstring is its summary in the OpenAPI file."""

from typing import Any

from flask import g

from pulsegate.access.terms import Terms
from pulsegate.controller.attestation import public_key
from pulsegate.controller.status import whole_status
from pulsegate.errors import InputError
from pulsegate.operations import people, switches
from pulsegate.operations.events import search_for
from pulsegate.store.records import Listing, Person
from pulsegate.web.api import shapes
from pulsegate.web.api.openapi import description
from pulsegate.web.api.operation import api, operation
from pulsegate.web.site import site, store

__all__ = ["api"]


@api.get("/openapi.json")
def openapi() -> dict[str, Any]:
    return description()


@operation("GET", "/people", "people:read")
def list_people(query: shapes.PeopleQuery) -> shapes.People:
    """List the roster by name."""
    found = store().directory.page(query.q, query.after, query.limit + 1)
    more = found[-2].person.name if len(found) > query.limit else None
    return shapes.People(people=[_record(each) for each in found[: query.limit]], next=more)


@operation("POST", "/people", "people:write", 201)
def add_person(body: shapes.NewPerson) -> shapes.PersonRecord:
    """Put a person on the roster, to be enrolled later."""
    terms = body.model_dump(exclude={"name"})
    return _record(people.add_person(store(), body.name, terms, g.token.source))


@operation("GET", "/people/<person_id>", "people:read")
def get_person(person_id: str) -> shapes.PersonRecord:
    """Read one person."""
    return _record(store().directory.entry(person_id))


@operation("PATCH", "/people/<person_id>", "people:write")
def change_person(person_id: str, body: Terms) -> shapes.PersonRecord:
    """Change the terms that are given. Null clears one."""
    changes = body.model_dump(exclude_unset=True)
    return _record(people.amend(store(), _person(person_id), changes, g.token.source))


@operation("DELETE", "/people/<person_id>", "people:write")
def erase_person(person_id: str) -> None:
    """Erase a person."""
    store().erase(_person(person_id), g.token.source)


@operation("GET", "/people/<person_id>/export", "people:read")
def export_person(person_id: str) -> shapes.PersonExport:
    """Export what is held on a person."""
    record = people.export_person(store(), _person(person_id), g.token.source)
    return shapes.PersonExport.model_validate(record)


@operation("POST", "/people/<person_id>/reset", "people:write")
def reset_failures(person_id: str) -> None:
    """Forget the failed attempts that count against a person."""
    switches.reset_failures(store(), _person(person_id), g.token.source)


@operation("GET", "/schedules", "people:read")
def list_schedules() -> shapes.Schedules:
    """List the schedules and holidays."""
    held = store().calendar
    return shapes.Schedules(schedules=held.schedules(), holidays=list(map(str, held.holidays())))


@operation("POST", "/schedules", "people:write")
def set_schedule(body: shapes.Schedule) -> None:
    """Add or replace a schedule."""
    store().calendar.set_schedule(body.name, body.hours, g.token.source)


@operation("GET", "/events", "events:read")
def list_events(query: shapes.EventQuery) -> shapes.Events:
    """Search the log, newest first, or follow it with `after`."""
    filters = query.model_dump(exclude={"after", "limit"}, exclude_defaults=True)
    if query.after is None:
        found = store().audit.find(
            search_for(site().settings.clock.tzinfo, **filters), query.limit + 1
        )
        more = found[-2].id if len(found) > query.limit else None
        return shapes.Events(events=found[: query.limit], next=more)
    if filters:
        raise InputError("`after` takes no filter")
    found = store().audit.after(query.after, query.limit)
    return shapes.Events(events=found, next=found[-1].id if found else query.after)


@operation("GET", "/door", "door:read")
def get_door() -> shapes.Door:
    """Read the state of the door, its sensors and its alarms."""
    return shapes.Door.model_validate(whole_status(site().controller, store()))


@operation("POST", "/door/unlock", "door:control")
def unlock() -> None:
    """Release the lock for its set time."""
    site().controller.unlock(g.token.source)


@operation("PUT", "/door/lockdown", "door:control")
def set_lockdown(body: shapes.Lockdown) -> None:
    """Start or end a lockdown."""
    switches.set_lockdown(store(), body.on, g.token.source)


@operation("DELETE", "/door/alarms/<int(max=999999999999):number>", "door:control")
def clear_alarm(number: int) -> None:
    """Clear an alarm."""
    store().alarms.clear(number, g.token.source)


@operation("POST", "/verifications", "verify", 202)
def start_verification(body: shapes.NewVerification) -> shapes.Progress:
    """Ask for one attempt on the sensors, whose result is signed with the nonce."""
    claim, seconds = body.claim or "", body.timeout_seconds
    errand = site().errands.verify(g.token.source, claim, seconds, body.nonce, body.open_door)
    return shapes.Progress.model_validate(errand)


@operation("GET", "/verifications/key", "verify")
def get_device_key() -> shapes.DeviceKey:
    """Read the public key that checks signed results."""
    return shapes.DeviceKey(pem=public_key(store()))


@operation("GET", "/verifications/<errand_id>", "verify")
def get_verification(errand_id: str) -> shapes.Progress:
    """Follow a verification that this token asked for."""
    return _progress("verification", errand_id)


@operation("DELETE", "/verifications/<errand_id>", "verify")
def cancel_verification(errand_id: str) -> shapes.Progress:
    """Cancel a verification."""
    return _progress("verification", errand_id, cancel=True)


@operation("POST", "/enrolments", "people:write", 202)
def start_enrolment(body: shapes.NewEnrolment) -> shapes.Progress:
    """Enrol a person from the sensors, or add samples to one."""
    errand = site().errands.enrol(g.token.source, body.name, body.only, body.waived)
    return shapes.Progress.model_validate(errand)


@operation("GET", "/enrolments/<errand_id>", "people:write")
def get_enrolment(errand_id: str) -> shapes.Progress:
    """Follow an enrolment that this token asked for."""
    return _progress("enrolment", errand_id)


@operation("DELETE", "/enrolments/<errand_id>", "people:write")
def cancel_enrolment(errand_id: str) -> shapes.Progress:
    """Cancel an enrolment."""
    return _progress("enrolment", errand_id, cancel=True)


def _progress(kind: str, errand_id: str, cancel: bool = False) -> shapes.Progress:
    errand = site().errands.find(kind, g.token.source, errand_id)
    if cancel:
        site().errands.cancel(errand)
    return shapes.Progress.model_validate(errand)


def _person(person_id: str) -> Person:
    return store().directory.entry(person_id).person


def _record(entry: Listing) -> shapes.PersonRecord:
    return shapes.PersonRecord.model_validate(entry.report())

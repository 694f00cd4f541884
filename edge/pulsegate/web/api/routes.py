"""The API's routes. Each docstring is its summary in the OpenAPI file."""

from typing import Any

from pulsegate.access import switches
from pulsegate.admin.log_search import search_for
from pulsegate.controller.enrolling import enrolment_job
from pulsegate.controller.status import whole_status
from pulsegate.errors import InputError
from pulsegate.people import export, identity, learning, pins, schedules
from pulsegate.people.application import Application
from pulsegate.people.terms import amend
from pulsegate.site.commands import clear_alarms, lock_down
from pulsegate.store.records import Listing, Person
from pulsegate.web.api import shapes
from pulsegate.web.api.openapi import description
from pulsegate.web.api.operation import api, operation
from pulsegate.web.api.site import confirmed
from pulsegate.web.api.verifications import progress_of, submit
from pulsegate.web.context import controller, origin, settings, store


@api.get("/openapi.json")
def openapi() -> dict[str, Any]:
    return description()


@operation("GET", "/people", "people:read")
def list_people(query: shapes.PeopleQuery) -> shapes.People:
    """List the roster by name."""
    found = store().people.page(query.q, query.after, query.limit + 1)
    more = store().people.cursor(found[-2].person) if len(found) > query.limit else None
    return shapes.People(people=[_record(each) for each in found[: query.limit]], next=more)


@operation("POST", "/people", "people:write", 201)
def add_person(body: shapes.NewPerson) -> shapes.PersonRecord:
    """Put a person on the roster, to be enrolled later."""
    terms = body.model_dump(exclude={"name"})
    return _record(identity.add_person(store(), body.name, terms, origin()))


@operation("GET", "/people/<person_id>", "people:read")
def get_person(person_id: str) -> shapes.PersonRecord:
    """Read one person."""
    return _record(store().people.listing(person_id))


@operation("PATCH", "/people/<person_id>", "people:write")
def change_person(person_id: str, body: shapes.PersonChange) -> shapes.PersonRecord:
    """Change the name or the terms that are given. Null clears a term."""
    changes = body.model_dump(exclude_unset=True, exclude={"name"})
    with store().transaction():
        if body.name:
            identity.rename(store(), _person(person_id), body.name, origin())
        return _record(amend(store(), _person(person_id), changes, origin()))


@operation("PUT", "/people/<person_id>/pin", "people:write")
def set_pin(person_id: str, body: shapes.Pin) -> None:
    """Set a person's PIN."""
    pins.set_pin(store(), _person(person_id), body.pin, origin())


@operation("DELETE", "/people/<person_id>/pin", "people:write")
def remove_pin(person_id: str) -> None:
    """Take a person's PIN away."""
    pins.remove_pin(store(), _person(person_id), origin())


@operation("DELETE", "/people/<person_id>/learned", "people:write")
def drop_learned(person_id: str) -> None:
    """Delete the samples that the door has learned of a person."""
    learning.drop_learned(store(), _person(person_id), origin())


@operation("DELETE", "/people/<person_id>", "people:write")
def erase_person(person_id: str) -> None:
    """Erase a person."""
    identity.erase(store(), _person(person_id), origin())


@operation("GET", "/people/<person_id>/export", "people:read")
def export_person(person_id: str) -> shapes.PersonExport:
    """Export what is held on a person."""
    record = export.export_person(store(), _person(person_id), origin())
    return shapes.PersonExport.model_validate(record)


@operation("POST", "/people/<person_id>/reset", "people:write")
def reset_failures(person_id: str) -> None:
    """Forget the failed attempts that count against a person."""
    switches.reset_failures(store(), _person(person_id), origin())


@operation("GET", "/schedules", "people:read")
def list_schedules() -> shapes.Schedules:
    """List the schedules and holidays."""
    held = store().calendar
    return shapes.Schedules(schedules=held.schedules(), holidays=list(map(str, held.holidays())))


@operation("POST", "/schedules", "people:write")
def set_schedule(body: shapes.Schedule) -> None:
    """Add or replace a schedule."""
    schedules.set_schedule(store(), body.name, body.hours, origin())


@operation("GET", "/events", "events:read")
def list_events(query: shapes.EventQuery) -> shapes.Events:
    """Search the log, newest first, or follow it with `after`."""
    filters = query.model_dump(exclude={"after", "limit"}, exclude_defaults=True)
    if query.after is None:
        found = store().audit.find(search_for(settings().clock.tzinfo, **filters), query.limit + 1)
        more = found[-2].id if len(found) > query.limit else None
        return shapes.Events(events=found[: query.limit], next=more)
    if filters:
        raise InputError("`after` takes no filter")
    found = store().audit.after(query.after, query.limit)
    return shapes.Events(events=found, next=found[-1].id if found else query.after)


@operation("GET", "/door", "door:read")
def get_door() -> shapes.Door:
    """Read the state of the door, its sensors and its alarms."""
    return shapes.Door.model_validate(whole_status(controller()))


@operation("POST", "/door/unlock", "door:control")
def unlock() -> None:
    """Release the lock for its set time."""
    controller().doorway.unlock(origin())


@operation("PUT", "/door/lockdown", "door:control")
def set_lockdown(body: shapes.Lockdown) -> None:
    """Start or end a lockdown. At a station it is of every door, and fails unless all confirm."""
    confirmed(lock_down(store(), body.on, origin()))


@operation("DELETE", "/door/alarms/<int(max=999999999999):number>", "door:control")
def clear_alarm(number: int) -> None:
    """Clear an alarm."""
    confirmed(clear_alarms(store(), [number], origin()))


@operation("POST", "/enrolments", "people:write", 202)
def start_enrolment(body: shapes.NewEnrolment) -> shapes.Progress:
    """Enrol a person from the sensors, or add samples to one."""
    application = Application(
        body.name, body.consent, origin(), body.waived, is_new=body.new, is_vouched_for=body.add
    )
    return submit(enrolment_job(controller().attempts, application, body.only))


@operation("GET", "/enrolments/<job_id>", "people:write")
def get_enrolment(job_id: str) -> shapes.Progress:
    """Follow an enrolment that this token asked for."""
    return progress_of("enrolment", job_id)


@operation("DELETE", "/enrolments/<job_id>", "people:write")
def cancel_enrolment(job_id: str) -> shapes.Progress:
    """Cancel an enrolment."""
    return progress_of("enrolment", job_id, cancel=True)


def _person(person_id: str) -> Person:
    return store().people.listing(person_id).person


def _record(entry: Listing) -> shapes.PersonRecord:
    return shapes.PersonRecord.model_validate(entry.report())

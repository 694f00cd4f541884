"""The roster, and one person's page."""

from flask import Blueprint, jsonify, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from pulsegate.admin.permissions import Permission
from pulsegate.door.admission import rights_of
from pulsegate.door.switches import reset_failures
from pulsegate.errors import InputError
from pulsegate.people import identity, learning, pins
from pulsegate.people.assurance import shortfalls
from pulsegate.people.changes import RosterEvent
from pulsegate.people.retention import due_for_erasure
from pulsegate.people.schedules import local_time
from pulsegate.people.terms import amend, from_text
from pulsegate.people.waiver import waiver_outlook
from pulsegate.people.widening import editing_person
from pulsegate.store.records import Listing
from pulsegate.web.context import origin, person_with, settings, store
from pulsegate.web.declare import menu, needs
from pulsegate.web.disclosure import exported, latest_events
from pulsegate.web.forms import check_unchanged
from pulsegate.web.pages.common import (
    PAGE_ROWS,
    as_download,
    done,
    field,
    latest_event,
    note,
    today,
)

pages = Blueprint("people", __name__, url_prefix="/people")


@pages.get("")
@needs(Permission.READ_PEOPLE)
@menu("People", 20)
def roster() -> str:
    text, after = request.args.get("q", ""), request.args.get("after", "")
    only_unenrolled = request.args.get("not_enrolled")
    found = store().people.page(text, after, PAGE_ROWS + 1, bool(only_unenrolled))
    entries, more = found[:PAGE_ROWS], None
    if len(found) > PAGE_ROWS:
        cursor = store().people.cursor(entries[-1].person)
        more = url_for(".roster", q=text, after=cursor, not_enrolled=only_unenrolled)
    return render_template(
        "people.html",
        entries=entries,
        more=more,
        count=store().people.count(),
        unenrolled=store().people.count_unenrolled(),
        due=due_for_erasure(store(), settings()),
        lacking=shortfalls(store(), settings()),
    )


@pages.app_template_global()
def outside_their_dates(entry: Listing) -> str | None:
    passed = local_time(store(), settings()).passed
    if entry.terms.has_ended(passed):
        return "expired"
    return None if entry.terms.has_begun(passed) else "not started yet"


@pages.post("")
@needs(Permission.CHANGE_PEOPLE)
def add() -> Response:
    entry = identity.add_person(
        store(),
        field("name"),
        from_text({"badge": field("badge")}),
        origin(),
        is_someone_else=bool(field("is_someone_else")),
    )
    return redirect(url_for(".person", person_id=entry.person.id), 303)


@pages.get("/<person_id>")
@needs(Permission.READ_PEOPLE)
def person(person_id: str) -> str:
    entry = store().people.listing(person_id)
    return render_template(
        "person.html",
        entry=entry,
        schedules=store().calendar.schedules(),
        rights=rights_of(store(), entry),
        learned=learning.learned_templates(store().templates, entry.person),
        waiver=entry.waived and waiver_outlook(store(), entry.person),
        events=latest_events(person_id),
        latest_change=_latest_change(person_id),
    )


@pages.post("/<person_id>/name")
@needs(Permission.CHANGE_PEOPLE)
def rename(person_id: str) -> Response:
    with store().transaction():
        check_unchanged({"name": person_with(person_id).name})
        identity.rename(store(), person_with(person_id), field("name"), origin())
    return done("The name is changed.")


@pages.post("/<person_id>/pin")
@needs(Permission.CHANGE_PEOPLE)
def set_pin(person_id: str) -> Response:
    pins.set_pin(store(), person_with(person_id), field("pin"), origin())
    return done("The PIN is set.")


@pages.post("/<person_id>/pin/remove")
@needs(Permission.CHANGE_PEOPLE)
def remove_pin(person_id: str) -> Response:
    with editing_person(store(), settings(), field("confirmed"), person_id):
        pins.remove_pin(store(), person_with(person_id), origin())
    return done("They have no PIN now.")


@pages.post("/<person_id>/learned/drop")
@needs(Permission.CHANGE_PEOPLE)
def drop_learned(person_id: str) -> Response:
    learning.drop_learned(store(), person_with(person_id), origin())
    return done("What was learned is dropped. The supervised samples stay.")


@pages.post("/<person_id>/suspension")
@needs(Permission.CHANGE_PEOPLE)
def suspend(person_id: str) -> Response:
    suspended = field("state") != "off"
    with store().transaction():
        if not suspended:
            check_unchanged(_latest_change(person_id))
        amend(store(), person_with(person_id), {"suspended": suspended}, origin())
    return done("Suspended." if suspended else "The suspension has ended.")


@pages.post("/<person_id>/reset")
@needs(Permission.END_LOCKOUT)
def reset(person_id: str) -> Response:
    with store().transaction():
        check_unchanged({"failures": store().failures.of(person_id).count})
        reset_failures(store(), person_with(person_id), origin())
    return done("No failed attempts count against them now.")


@pages.post("/<person_id>/export")
@needs(Permission.EXPORT_PERSON)
def export(person_id: str) -> Response:
    chosen = person_with(person_id)
    return as_download(jsonify(exported(chosen)), f"{chosen.name} {today()}.json")


@pages.post("/<person_id>/erase")
@needs(Permission.ERASE_PEOPLE)
def erase(person_id: str) -> Response:
    if not field("sure"):
        raise InputError("tick the box to erase them")
    identity.erase(store(), person_with(person_id), origin())
    note("Erased. Backups made earlier hold them until those are deleted.")
    return redirect(url_for(".roster"), 303)


def _latest_change(person_id: str) -> dict[str, object]:
    terms = latest_event(RosterEvent.TERMS_CHANGED, person_id)
    return terms | {"suspended": store().people.terms(person_id).suspended}

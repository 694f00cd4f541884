"""The roster, and one person's page."""

from flask import Blueprint, jsonify, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from pulsegate.access.admission import rights_of
from pulsegate.access.switches import reset_failures
from pulsegate.errors import InputError
from pulsegate.files.tables import parse_table
from pulsegate.people import identity, importing, learning, pins
from pulsegate.people.export import export_person
from pulsegate.people.retention import due_for_erasure
from pulsegate.people.terms import amend, from_text
from pulsegate.people.waiver import waiver_outlook
from pulsegate.store.audit import Search
from pulsegate.store.records import Person
from pulsegate.web.context import origin, settings, store
from pulsegate.web.pages.common import PAGE_ROWS, as_download, done, field, note

pages = Blueprint("people", __name__, url_prefix="/people")
_TYPED_TERMS = ("badge", "card", "groups", "schedule", "valid_from", "valid_until")


@pages.get("")
def roster() -> str:
    text, after = request.args.get("q", ""), request.args.get("after", "")
    found = store().people.page(text, after, PAGE_ROWS + 1)
    more = found[PAGE_ROWS:] and url_for(
        ".roster", q=text, after=store().people.cursor(found[-2].person)
    )
    return render_template(
        "people.html",
        entries=found[:PAGE_ROWS],
        more=more,
        count=store().people.count(),
        due=due_for_erasure(store(), settings()),
    )


@pages.post("")
def add() -> Response:
    entry = identity.add_person(
        store(), field("name"), from_text({"badge": field("badge")}), origin()
    )
    return redirect(url_for(".person", person_id=entry.person.id), 303)


@pages.post("/import")
def import_file() -> Response:
    if not (file := request.files.get("file")):
        raise InputError("choose a CSV file")
    rows = parse_table(
        file.read(), file.filename or "the file", ["name"], max_rows=importing.MAX_IMPORT
    )
    return done(importing.describe_import(importing.import_roster(store(), rows, origin())))


@pages.get("/<person_id>")
def person(person_id: str) -> str:
    entry = store().people.listing(person_id)
    return render_template(
        "person.html",
        entry=entry,
        schedules=store().calendar.schedules(),
        rights=rights_of(store(), entry),
        learned=learning.learned_templates(store(), entry.person),
        waiver=entry.waived and waiver_outlook(store(), entry.person),
        events=store().audit.find(Search(person=person_id), 10),
    )


@pages.post("/<person_id>/terms")
def set_terms(person_id: str) -> Response:
    typed = {name: field(name) for name in _TYPED_TERMS if name in request.form}
    amend(store(), _person(person_id), from_text(typed), origin())
    return done("Saved.")


@pages.post("/<person_id>/name")
def rename(person_id: str) -> Response:
    identity.rename(store(), _person(person_id), field("name"), origin())
    return done("The name is changed.")


@pages.post("/<person_id>/pin")
def set_pin(person_id: str) -> Response:
    pins.set_pin(store(), _person(person_id), field("pin"), origin())
    return done("The PIN is set.")


@pages.post("/<person_id>/pin/remove")
def remove_pin(person_id: str) -> Response:
    pins.remove_pin(store(), _person(person_id), origin())
    return done("They have no PIN now.")


@pages.post("/<person_id>/learned/drop")
def drop_learned(person_id: str) -> Response:
    learning.drop_learned(store(), _person(person_id), origin())
    return done("What was learned is dropped. The supervised samples stay.")


@pages.post("/<person_id>/suspension")
def suspend(person_id: str) -> Response:
    suspended = field("state") != "off"
    amend(store(), _person(person_id), {"suspended": suspended}, origin())
    return done("Suspended." if suspended else "The suspension has ended.")


@pages.post("/<person_id>/reset")
def reset(person_id: str) -> Response:
    reset_failures(store(), _person(person_id), origin())
    return done("No failed attempts count against them now.")


@pages.post("/<person_id>/export")
def export(person_id: str) -> Response:
    record = export_person(store(), _person(person_id), origin())
    return as_download(jsonify(record), "person.json")


@pages.post("/<person_id>/erase")
def erase(person_id: str) -> Response:
    if not field("sure"):
        raise InputError("tick the box to erase them")
    identity.erase(store(), _person(person_id), origin())
    note("Erased. Backups made earlier hold them until those are deleted.")
    return redirect(url_for(".roster"), 303)


def _person(person_id: str) -> Person:
    return store().people.listing(person_id).person

"""The roster, and one person's page."""

from flask import Blueprint, jsonify, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from pulsegate.errors import InputError
from pulsegate.files.tables import parse_table
from pulsegate.operations import people
from pulsegate.operations.admission import waits
from pulsegate.operations.switches import reset_failures
from pulsegate.operations.waiver import waiver_outlook
from pulsegate.sources import PAGES
from pulsegate.store.audit import Search
from pulsegate.store.records import Person
from pulsegate.web.pages.common import PAGE_ROWS, as_download, done, field, note
from pulsegate.web.site import store

pages = Blueprint("people", __name__, url_prefix="/people")
_TYPED_TERMS = ("badge", "card", "groups", "schedule", "valid_from", "valid_until")


@pages.get("")
def roster() -> str:
    text, after = request.args.get("q", ""), request.args.get("after", "")
    found = store().directory.page(text, after, PAGE_ROWS + 1)
    more = found[PAGE_ROWS:] and url_for(".roster", q=text, after=found[-2].person.name)
    count = store().directory.count()
    return render_template("people.html", entries=found[:PAGE_ROWS], more=more, count=count)


@pages.post("")
def add() -> Response:
    entry = people.add_person(store(), field("name"), {}, PAGES)
    return redirect(url_for(".person", person_id=entry.person.id), 303)


@pages.post("/import")
def import_file() -> Response:
    if not (file := request.files.get("file")):
        raise InputError("choose a CSV file")
    rows = parse_table(file.read(), file.filename or "the file", ["name"])
    return done(people.describe_import(people.import_roster(store(), rows, PAGES)))


@pages.get("/<person_id>")
def person(person_id: str) -> str:
    entry = store().directory.entry(person_id)
    return render_template(
        "person.html",
        entry=entry,
        schedules=store().calendar.schedules(),
        failures=store().failures.count(person_id),
        wait=waits(store()).get(person_id),
        waiver=entry.waived and waiver_outlook(store(), entry.person),
        events=store().audit.find(Search(person=person_id), 10),
    )


@pages.post("/<person_id>/terms")
def set_terms(person_id: str) -> Response:
    typed = {name: field(name) for name in _TYPED_TERMS if name in request.form}
    people.amend(store(), _person(person_id), people.from_text(typed), PAGES)
    return done("Saved.")


@pages.post("/<person_id>/suspension")
def suspend(person_id: str) -> Response:
    suspended = field("state") != "off"
    people.amend(store(), _person(person_id), {"suspended": suspended}, PAGES)
    return done("Suspended." if suspended else "The suspension has ended.")


@pages.post("/<person_id>/reset")
def reset(person_id: str) -> Response:
    reset_failures(store(), _person(person_id), PAGES)
    return done("No failed attempts count against them now.")


@pages.post("/<person_id>/export")
def export(person_id: str) -> Response:
    record = people.export_person(store(), _person(person_id), PAGES)
    return as_download(jsonify(record), "person.json")


@pages.post("/<person_id>/erase")
def erase(person_id: str) -> Response:
    if not field("sure"):
        raise InputError("tick the box to erase them")
    store().erase(_person(person_id), PAGES)
    note("Erased. Backups made earlier hold them until those are deleted.")
    return redirect(url_for(".roster"), 303)


def _person(person_id: str) -> Person:
    return store().directory.entry(person_id).person

"""The Access form of a person's page."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from pulsegate.people.terms import amend, from_text
from pulsegate.store.records import Listing
from pulsegate.web.context import origin, store
from pulsegate.web.declare import ENROLLER, allow
from pulsegate.web.forms import check_unchanged
from pulsegate.web.pages.common import done, field

pages = Blueprint("person_access", __name__, url_prefix="/people")


@pages.app_template_global()
def access_fields(entry: Listing) -> dict[str, object]:
    terms = entry.terms.model_dump(exclude={"suspended"})
    return terms | {"groups": ", ".join(entry.terms.groups)}


@pages.post("/<person_id>/terms")
@allow(ENROLLER)
def set_terms(person_id: str) -> Response:
    with store().transaction():
        entry = store().people.listing(person_id)
        check_unchanged(shown := access_fields(entry))
        typed = {name: field(name) for name in shown if name in request.form}
        amend(store(), entry.person, from_text(typed), origin())
    return done("Saved.")

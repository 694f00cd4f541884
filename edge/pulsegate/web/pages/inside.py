"""Who is inside: the roll call, which prints."""

from flask import Blueprint, render_template
from werkzeug.wrappers import Response

from pulsegate.errors import InputError
from pulsegate.people import zones
from pulsegate.people.doors import has_zones
from pulsegate.web.context import origin, settings, store
from pulsegate.web.declare import AUDITOR, GUARD, allow, menu, watched
from pulsegate.web.pages.common import done, field

pages = Blueprint("inside", __name__, url_prefix="/inside")


@pages.get("")
@allow(GUARD, AUDITOR)
@watched
@menu("Inside", 25, when=lambda: has_zones(store()))
def roll_call() -> str:
    people = zones.roll_call(store(), settings().clock.tzinfo)
    called_at = store().time.now().stamp
    return render_template(
        "inside.html", people=people, doubts=zones.doubts(store()), called_at=called_at
    )


@pages.post("/forgive")
@allow(GUARD)
def forgive() -> Response:
    return done(f"{zones.forgive(store(), _whom(), origin())} forgiven.")


@pages.post("/out")
@allow(GUARD)
def mark_out() -> Response:
    return done(f"{zones.mark_out(store(), _whom(), origin())} marked out.")


def _whom() -> str | None:
    if not (field("person") or field("everyone")):
        raise InputError("choose a person")
    return field("person") or None

"""Weekly schedules and holidays."""

from flask import Blueprint, render_template
from werkzeug.wrappers import Response

from pulsegate.people import schedules
from pulsegate.people.terms import parse_date
from pulsegate.web.context import origin, store
from pulsegate.web.pages.common import done, field

pages = Blueprint("schedules", __name__, url_prefix="/schedules")


@pages.get("")
def calendar() -> str:
    held = store().calendar
    return render_template("schedules.html", schedules=held.schedules(), holidays=held.holidays())


@pages.post("")
def save() -> Response:
    schedules.set_schedule(store(), field("name"), field("hours"), origin())
    return done("Saved.")


@pages.post("/remove")
def remove() -> Response:
    schedules.remove_schedule(store(), field("name"), origin())
    return done("The schedule is removed.")


@pages.post("/holidays")
def add_holiday() -> Response:
    schedules.add_holiday(store(), parse_date(field("day")), origin())
    return done("The holiday is added.")


@pages.post("/holidays/remove")
def remove_holiday() -> Response:
    schedules.remove_holiday(store(), parse_date(field("day")), origin())
    return done("The holiday is removed.")

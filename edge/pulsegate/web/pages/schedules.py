"""Weekly schedules and holidays."""

from flask import Blueprint, render_template
from werkzeug.wrappers import Response

from pulsegate.operations.people import parse_date
from pulsegate.sources import PAGES
from pulsegate.web.pages.common import done, field
from pulsegate.web.site import store

pages = Blueprint("schedules", __name__, url_prefix="/schedules")


@pages.get("")
def calendar() -> str:
    held = store().calendar
    return render_template("schedules.html", schedules=held.schedules(), holidays=held.holidays())


@pages.post("")
def save() -> Response:
    store().calendar.set_schedule(field("name"), field("hours"), PAGES)
    return done("Saved.")


@pages.post("/remove")
def remove() -> Response:
    store().calendar.remove_schedule(field("name"), PAGES)
    return done("The schedule is removed.")


@pages.post("/holidays")
def add_holiday() -> Response:
    store().calendar.add_holiday(parse_date(field("day")), PAGES)
    return done("The holiday is added.")


@pages.post("/holidays/remove")
def remove_holiday() -> Response:
    store().calendar.remove_holiday(parse_date(field("day")), PAGES)
    return done("The holiday is removed.")

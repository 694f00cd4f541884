"""Weekly schedules and holidays."""

from flask import Blueprint, render_template
from werkzeug.wrappers import Response

from pulsegate.admin.permissions import Permission
from pulsegate.errors import InputError
from pulsegate.people import schedules
from pulsegate.people.changes import RosterEvent
from pulsegate.people.terms import parse_date
from pulsegate.people.widening import editing_calendar
from pulsegate.store.records import tidy_name
from pulsegate.web.context import origin, settings, store
from pulsegate.web.declare import menu, needs
from pulsegate.web.forms import check_unchanged
from pulsegate.web.pages.common import done, field, latest_event
from pulsegate.web.week import night_shifts, week_of

pages = Blueprint("schedules", __name__, url_prefix="/schedules")


@pages.get("")
@needs(Permission.READ_PEOPLE)
@menu("Schedules", 30, when=lambda: store().calendar.schedules() or store().calendar.holidays())
def calendar() -> str:
    return render_template(
        "schedules.html",
        schedules=store().calendar.schedules(),
        holidays=store().calendar.holidays(),
        latest_holiday=latest_event(RosterEvent.HOLIDAY_ADDED),
        week_of=week_of,
        night_shifts=night_shifts,
    )


@pages.post("")
@needs(Permission.CHANGE_SCHEDULES)
def add() -> Response:
    with store().transaction():
        if taken := store().calendar.spelling(tidy_name(field("name"))):
            raise InputError(f"there is a schedule named {taken!r} already; choose another name")
        _save(hours_before="")
    return done("The schedule is added.")


@pages.post("/hours")
@needs(Permission.CHANGE_SCHEDULES)
def change() -> Response:
    with editing_calendar(store(), settings(), field("confirmed")):
        if field("hours") != (hours := _shown_hours()):
            _save(hours_before=hours)
    return done("Saved.")


@pages.post("/remove")
@needs(Permission.CHANGE_SCHEDULES)
def remove() -> Response:
    with store().transaction():
        _shown_hours()
        schedules.remove_schedule(store(), field("name"), origin())
    return done("The schedule is removed.")


@pages.post("/holidays")
@needs(Permission.CHANGE_SCHEDULES)
def add_holiday() -> Response:
    with editing_calendar(store(), settings(), field("confirmed")):
        schedules.add_holiday(store(), parse_date(field("day")), origin())
    return done("The holiday is added.")


@pages.post("/holidays/remove")
@needs(Permission.CHANGE_SCHEDULES)
def remove_holiday() -> Response:
    with store().transaction():
        check_unchanged(latest_event(RosterEvent.HOLIDAY_ADDED))
        schedules.remove_holiday(store(), parse_date(field("day")), origin())
    return done("The holiday is removed.")


def _shown_hours() -> str:
    """The hours of the form's schedule. It raises if they are no longer what the page showed."""
    hours = store().calendar.hours(schedules.spelling(store().calendar, field("name"))) or ""
    check_unchanged({"hours": hours})
    return hours


def _save(hours_before: str) -> None:
    """9:00-5:00 is more often a typo for 9:00-17:00 than a night shift, so the page asks."""
    new = night_shifts(field("hours"), hours_before)
    if new and field("night") != new:
        raise InputError(
            f"not saved yet: this runs through the night, {new};"
            " use the 24-hour clock, as in 09:00-17:00, or tick the box if you mean it"
        )
    schedules.set_schedule(store(), field("name"), field("hours"), origin())

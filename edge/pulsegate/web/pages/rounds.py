"""Rounds, and the list of who has come to each."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from pulsegate.access.case import Round
from pulsegate.admin.permissions import Permission
from pulsegate.office.rounds import register, running
from pulsegate.office.rounds.attendance import RoundEvent
from pulsegate.people.doors import door_names
from pulsegate.people.schedules import local_time
from pulsegate.web.context import origin, settings, store
from pulsegate.web.declare import menu, needs
from pulsegate.web.forms import check_unchanged
from pulsegate.web.pages.common import csv_download, done, field, latest_event, note

pages = Blueprint("rounds", __name__, url_prefix="/rounds")
_MOST_SHOWN = 200


@pages.get("")
@needs(Permission.READ_ROUNDS)
@menu("Rounds", 35, when=lambda: not settings().has_lock or store().rounds.all())
def overview() -> str:
    return render_template(
        "rounds.html",
        rounds=register.summaries(store().rounds, local_time(store(), settings()))[:_MOST_SHOWN],
        schedules=[(name, name) for name in store().calendar.schedules()],
        doors=door_names(store().site),
        groups=store().groups.names(),
    )


@pages.post("")
@needs(Permission.MANAGE_ROUNDS)
def open_round() -> Response:
    doors, groups = request.form.getlist("door"), request.form.getlist("group")
    opened = running.open_round(store(), field("name"), origin(), doors, groups, field("schedule"))
    note("The round is open.")
    return redirect(url_for(".one", round_id=opened.id), 303)


@pages.get("/<round_id>")
@needs(Permission.READ_ROUNDS)
def one(round_id: str) -> str:
    round_ = running.find_round(store().rounds, round_id)
    status, text = request.args.get("show", ""), request.args.get("q", "")
    shown, found = register.search_register(
        store(), round_, _sitting_of(round_), status, text, _MOST_SHOWN
    )
    sittings = store().rounds.sittings(round_.id) if round_.schedule else []
    return render_template(
        "round.html",
        round=shown,
        lines=shown.people,
        found=found,
        sittings=[(each, each) for each in sittings[:_MOST_SHOWN]],
        latest_opening=_latest_opening(round_.id),
    )


@pages.post("/<round_id>/close")
@needs(Permission.CLOSE_ROUND)
def close(round_id: str) -> Response:
    _set_open(round_id, False)
    return done("The round is closed.")


@pages.post("/<round_id>/reopen")
@needs(Permission.MANAGE_ROUNDS)
def reopen(round_id: str) -> Response:
    _set_open(round_id, True)
    return done("The round is open.")


@pages.post("/<round_id>/remove")
@needs(Permission.MANAGE_ROUNDS)
def remove(round_id: str) -> Response:
    running.remove_round(store(), round_id, origin())
    note("The round is removed.")
    return redirect(url_for(".overview"), 303)


@pages.post("/<round_id>/export")
@needs(Permission.EXPORT_ROUND)
def export(round_id: str) -> Response:
    found = running.find_round(store().rounds, round_id)
    header, rows = register.export(
        store(), found, _sitting_of(found), settings().clock.tzinfo, origin()
    )
    return csv_download(found.name, header, rows)


def _sitting_of(round_: Round) -> str:
    now = local_time(store(), settings())
    return register.find_sitting(store().rounds, round_, now, request.args.get("sitting"))


def _set_open(round_id: str, is_open: bool) -> None:
    with store().transaction():
        check_unchanged(_latest_opening(running.find_round(store().rounds, round_id).id))
        running.set_open(store(), round_id, is_open, origin())


def _latest_opening(round_id: str) -> dict[str, object]:
    return latest_event(RoundEvent.OPENED, words=round_id)

"""The door at a glance, its alarms, and its switches."""

from flask import Blueprint, render_template
from werkzeug.wrappers import Response

from pulsegate.access import switches
from pulsegate.controller.status import whole_status
from pulsegate.store.audit import Search
from pulsegate.web.context import controller, origin, settings, store
from pulsegate.web.pages.common import done, field

pages = Blueprint("door", __name__)
_LATEST = 10


@pages.get("/")
def overview() -> str:
    state, events = whole_status(controller()), store().audit.find(Search(), _LATEST)
    return render_template("door.html", state=state, events=events)


@pages.get("/alarms")
def alarms() -> str:
    return render_template("alarms.html", alarms=store().alarms.standing())


@pages.post("/alarms/<int(max=999999999999):number>/clear")
def clear_alarm(number: int) -> Response:
    store().alarms.clear(number, origin())
    return done("The alarm is cleared. It stays in the log.")


@pages.post("/door/unlock")
def unlock() -> Response:
    controller().doorway.unlock(origin())
    return done(f"Unlocked for {settings().lock.open_seconds:g} s.")


@pages.post("/door/lockdown")
def lockdown() -> Response:
    switches.set_lockdown(store(), on := field("state") != "off", origin())
    return done("Nobody is let in. Leaving is not affected." if on else "The lockdown has ended.")


@pages.post("/door/confirm-roster")
def confirm_roster() -> Response:
    switches.confirm_roster(store(), origin())
    return done("The roster is confirmed.")

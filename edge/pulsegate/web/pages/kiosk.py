"""The visitor's screen. It never shows a name, a score or the cause of a fault."""

from contextlib import suppress

from flask import Blueprint, redirect, render_template, url_for
from werkzeug.wrappers import Response

from pulsegate.controller.guide import PATIENCE_SECONDS
from pulsegate.controller.panel import steps_to_start
from pulsegate.errors import BusyError
from pulsegate.operations.switches import closure
from pulsegate.operations.trials import running
from pulsegate.store.records import MAX_NAME
from pulsegate.web.pages.common import field
from pulsegate.web.site import site, store

pages = Blueprint("kiosk", __name__, url_prefix="/kiosk")
_KIOSK = "kiosk"


@pages.get("")
def screen() -> str:
    controller, errand = site().controller, site().errands.current
    trial = running(store(), settings := site().settings)
    return render_template(
        "kiosk.html",
        shown=controller.panel.shown(),
        opens=controller.panel.opens and (settings.lock.kind != "none" or settings.osdp.port),
        steps=steps_to_start(settings),
        can_cancel=errand and errand.owner == _KIOSK,
        is_out=controller.lock.out_of_order,
        is_closed=closure(store()),
        trial=trial and trial.kind,
    )


@pages.post("/start")
def start() -> Response:
    with suppress(BusyError):  # the screen shows what the sensors are doing
        site().errands.verify(_KIOSK, field("badge")[:MAX_NAME], PATIENCE_SECONDS, None, opens=True)
    return redirect(url_for(".screen"), 303)


@pages.post("/cancel")
def cancel() -> Response:
    if (errand := site().errands.current) and errand.owner == _KIOSK:
        site().errands.cancel(errand)
    return redirect(url_for(".screen"), 303)

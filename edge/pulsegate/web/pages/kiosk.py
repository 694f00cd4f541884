"""The visitor's screen. It never shows a name, a score or the cause of a fault."""

from contextlib import suppress

from flask import Blueprint, redirect, render_template, url_for
from werkzeug.wrappers import Response

from pulsegate.access.admission import why_closed
from pulsegate.controller.panel import steps_to_start
from pulsegate.controller.verifying import Verification, verification_job
from pulsegate.errors import BusyError
from pulsegate.events import KIOSK
from pulsegate.prompts import Prompt
from pulsegate.store.records import MAX_NAME
from pulsegate.trials.running import running
from pulsegate.web.context import controller, settings, store
from pulsegate.web.pages.common import field

pages = Blueprint("kiosk", __name__, url_prefix="/kiosk")


@pages.get("")
def screen() -> str:
    panel, job, trial = controller().panel, controller().jobs.current, running(store(), settings())
    shown = panel.shown()
    return render_template(
        "kiosk.html",
        shown=shown.text if isinstance(shown, Prompt) else shown,
        opens=panel.opens,
        steps=[step.text for step in steps_to_start(settings())],
        can_cancel=job and job.origin == KIOSK,
        is_out=controller().lock.out_of_order,
        is_closed=why_closed(store(), settings()),
        trial=trial and trial.kind,
    )


@pages.post("/start")
def start() -> Response:
    asked = Verification(KIOSK, field("badge")[:MAX_NAME], field("pin")[:MAX_NAME])
    with suppress(BusyError):  # The screen shows what the sensors are doing.
        controller().jobs.submit(verification_job(controller().attempts, asked))
    return redirect(url_for(".screen"), 303)


@pages.post("/cancel")
def cancel() -> Response:
    if (job := controller().jobs.current) and job.origin == KIOSK:
        controller().jobs.cancel(job)
    return redirect(url_for(".screen"), 303)

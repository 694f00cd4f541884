"""Guided enrolment: consent first, then the prompts with a live view of the sensors."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from pulsegate.controller.errands import Errand
from pulsegate.errors import InputError
from pulsegate.sources import PAGES
from pulsegate.web.failures import back
from pulsegate.web.pages.common import field
from pulsegate.web.previews import camera_picture, ecg_trace
from pulsegate.web.site import site, store

pages = Blueprint("enrol", __name__, url_prefix="/enrol")


@pages.get("")
def consent() -> str:
    person_id = request.args.get("person")
    return render_template("consent.html", entry=person_id and store().directory.entry(person_id))


@pages.post("")
def start() -> Response:
    if not field("consent"):
        raise InputError("enrolment needs the person's consent")
    known = store().find(field("name"))
    if known and known.id != field("person") and store().directory.entry(known.id).samples:
        raise InputError(f"{known.name!r} is enrolled already; add samples from their page")
    only = list(filter(None, [field("only")]))
    errand = site().errands.enrol(PAGES, field("name"), only, field("waived") or None)
    return redirect(url_for(".progress", errand_id=errand.id), 303)


@pages.get("/<errand_id>")
def progress(errand_id: str) -> str:
    errand, ecg = _errand(errand_id), site().controller.sensors.ecg
    is_running, frame = errand.state == "running", errand.guide.preview
    return render_template(
        "enrol.html",
        errand=errand,
        person=errand.state == "done" and store().find(errand.name),
        trace=is_running and ecg and ecg_trace(ecg),
        picture=frame is not None and camera_picture(frame),
    )


@pages.post("/<errand_id>/cancel")
def cancel(errand_id: str) -> Response:
    site().errands.cancel(_errand(errand_id))
    return back()


def _errand(errand_id: str) -> Errand:
    return site().errands.find("enrolment", PAGES, errand_id)

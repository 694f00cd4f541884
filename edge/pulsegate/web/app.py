"""Puts the pages, the kiosk and the API together behind their guards."""

import gc
import os
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from flask import Blueprint, Flask, g, request
from flask_wtf import CSRFProtect
from werkzeug.exceptions import HTTPException

from pulsegate.controller.assembly import Controller
from pulsegate.errors import PulsegateError
from pulsegate.recognition.traits.catalogue import DURESS, TRAITS
from pulsegate.web import guards
from pulsegate.web.api.routes import api
from pulsegate.web.failures import answer_error, sentence
from pulsegate.web.pages import (
    account,
    door,
    enrol,
    fleet,
    kiosk,
    log,
    people,
    schedules,
    system,
    trials,
)
from pulsegate.web.sessions import Sessions

_PAGES = (account, door, enrol, fleet, kiosk, log, people, schedules, system, trials)
_TRAIT_WORDS = {trait.name: trait.noun for trait in TRAITS.values()} | {DURESS: "duress finger"}


def create_app(controller: Controller, extra: Iterable[Blueprint] = ()) -> Flask:
    """Werkzeug parses code for each route. In Python 3.11.7 that can fail with a SystemError if a
    garbage collection runs finalisers in the middle of it, so collection is paused meanwhile."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _build_app(controller, extra)
    finally:
        if was_collecting:
            gc.enable()


def _build_app(controller: Controller, extra: Iterable[Blueprint]) -> Flask:
    app, settings = Flask(__name__), controller.settings
    app.extensions.update(controller=controller, sessions=Sessions(controller.home.clock))
    app.config.update(
        SECRET_KEY=os.urandom(32),
        MAX_CONTENT_LENGTH=guards.MAX_BODY,
        SESSION_COOKIE_NAME=f"pulsegate-{os.urandom(4).hex()}",  # cookies ignore the port
        SESSION_COOKIE_SAMESITE="Strict",
        SESSION_COOKIE_SECURE=bool(settings.web.certificate),
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.before_request(guards.check_host)
    app.before_request(guards.check_credentials)
    app.after_request(guards.add_headers)
    CSRFProtect(app).exempt(api)
    for blueprint in (api, *(module.pages for module in _PAGES), *extra):
        app.register_blueprint(blueprint)
    for kind in (PulsegateError, HTTPException):
        app.register_error_handler(kind, answer_error)

    def local(stamp: str | None, form: str = "%Y-%m-%d %H:%M:%S") -> str:
        zone = settings.clock.tzinfo
        return datetime.fromisoformat(stamp).astimezone(zone).strftime(form) if stamp else ""

    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(local=local, sentence=sentence)
    app.jinja_env.filters["pairs"] = lambda values: [(value, value) for value in values]
    app.jinja_env.filters["trait"] = lambda name: _TRAIT_WORDS.get(name, name)
    app.jinja_env.globals.update(
        settings=settings, sections=_sections(app, bool(settings.mqtt.host)), typed=_typed
    )
    app.context_processor(_notes)
    return app


def _sections(app: Flask, has_broker: bool) -> set[str]:
    """The sections that the menu shows."""
    return set(app.blueprints) - (set() if has_broker else {"fleet"})


def _notes() -> dict[str, Any]:
    """A whole page shows them once."""
    signed_in = g.get("session")
    if not signed_in or "X-Refresh" in request.headers or request.blueprint == "kiosk":
        return {}
    notes, g.typed, signed_in.notes, signed_in.typed = signed_in.notes, signed_in.typed, [], {}
    return {"notes": notes}


def _typed(name: str, default: object = None) -> object:
    return g.get("typed", {}).get(name, "" if default is None else default)

"""Puts the pages, the kiosk and the API together behind their guards."""

import gc
import os
from collections.abc import Iterable

from flask import Blueprint, Flask
from flask_wtf import CSRFProtect
from werkzeug.exceptions import HTTPException

from pulsegate.controller.assembly import Controller
from pulsegate.errors import PulsegateError
from pulsegate.web import guards
from pulsegate.web.api.operation import whole_api
from pulsegate.web.discovery import modules_of
from pulsegate.web.drawing import prepare_templates
from pulsegate.web.failures import answer_error
from pulsegate.web.repeats import Repeats
from pulsegate.web.sessions import Sessions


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
    CSRFProtect(app).exempt(api := whole_api())
    Repeats(app, controller.home.clock)
    pages = [each.pages for each in modules_of("pulsegate.web.pages") if hasattr(each, "pages")]
    for blueprint in (api, *pages, *extra):
        app.register_blueprint(blueprint)
    for kind in (PulsegateError, HTTPException):
        app.register_error_handler(kind, answer_error)
    prepare_templates(app, settings)
    return app

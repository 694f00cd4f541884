"""What a request can reach, and who is making it."""

from flask import current_app, g

from pulsegate.controller.assembly import Controller
from pulsegate.events import Origin
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.web.sessions import Sessions

_PAGES = Origin("pages", "administrator")


def controller() -> Controller:
    found: Controller = current_app.extensions["controller"]
    return found


def sessions() -> Sessions:
    found: Sessions = current_app.extensions["sessions"]
    return found


def store() -> Store:
    return controller().store


def settings() -> Settings:
    return controller().settings


def origin() -> Origin:
    found: Origin = g.token.origin if "token" in g else _PAGES
    return found

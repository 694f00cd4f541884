"""At a station: each door's health, and how far behind it is."""

from flask import Blueprint, render_template

from pulsegate.site.doors import site_standing
from pulsegate.web.context import settings, store
from pulsegate.web.declare import EVERY_ROLE, allow, menu

pages = Blueprint("fleet", __name__, url_prefix="/site")


@pages.get("")
@allow(*EVERY_ROLE)
@menu("Site", 15, lambda: settings().mqtt.host)
def doors() -> str:
    return render_template("site.html", doors=site_standing(store()))

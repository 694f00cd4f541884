"""At a station: each door's health, and how far behind it is."""

from flask import Blueprint, render_template

from pulsegate.site.doors import site_standing
from pulsegate.web.context import store

pages = Blueprint("fleet", __name__, url_prefix="/site")


@pages.get("")
def doors() -> str:
    return render_template("site.html", doors=site_standing(store()))

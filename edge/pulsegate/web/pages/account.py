"""First set-up, signing in and out, and a new password."""

from collections.abc import Callable

from flask import Blueprint, g, make_response, redirect, render_template, request, session, url_for
from werkzeug.wrappers import Response

from pulsegate.admin import password
from pulsegate.errors import InputError
from pulsegate.web.context import origin, sessions, store
from pulsegate.web.failures import sentence, status_of
from pulsegate.web.pages.common import done

pages = Blueprint("account", __name__)


@pages.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> Response:
    if not password.password_hash(store()):
        return redirect(url_for(".set_up"))
    given = request.form.get("password", "")
    return _form("sign_in.html", lambda: password.check_password(store(), _address(), given))


@pages.route("/set-up", methods=["GET", "POST"])
def set_up() -> Response:
    if password.password_hash(store()):
        return redirect(url_for(".sign_in"))
    code = request.form.get("code", "")
    return _form("set_up.html", lambda: password.choose_password(store(), _address(), code, _new()))


@pages.post("/password")
def change() -> Response:
    password.change_password(store(), _address(), request.form.get("password", ""), _new())
    _start_session()
    return done("The password is changed, and other browsers are signed out.")


@pages.post("/sign-out")
def sign_out() -> Response:
    sessions().end(session.pop("id"))
    store().log(password.SignInEvent.SIGNED_OUT, None, origin(), f"from {_address()}")
    return redirect(url_for(".sign_in"), 303)


def _form(template: str, prove: Callable[[], None]) -> Response:
    if request.method != "POST":
        return make_response(render_template(template))
    try:
        prove()
    except InputError as error:
        page = render_template(template, notes=[("bad", sentence(error))])
        return make_response(page, status_of(error))
    _start_session()
    store().log(password.SignInEvent.SIGNED_IN, None, origin(), f"from {_address()}")
    return redirect(url_for("door.overview"), 303)


def _start_session() -> None:
    known = password.password_hash(store()) or ""
    session["id"] = sessions().start(known)
    g.session = sessions().find(session["id"], known, is_use=True)


def _new() -> str:
    if request.form.get("new") != request.form.get("again"):
        raise InputError("the two passwords differ")
    return request.form.get("new", "")


def _address() -> str:
    return request.remote_addr or ""

"""The accounts of those who use the pages."""

from flask import Blueprint, g, render_template, url_for
from werkzeug.wrappers import Response

from pulsegate.admin import operators
from pulsegate.admin.password import issue_setup_code
from pulsegate.admin.permissions import DUTIES, Permission
from pulsegate.errors import InputError
from pulsegate.web.context import origin, store
from pulsegate.web.declare import NUMBER, needs
from pulsegate.web.forms import check_unchanged
from pulsegate.web.pages.common import done, field, note

pages = Blueprint("operators", __name__, url_prefix="/operators")
_ONE = f"/{NUMBER}"


@pages.get("")
@needs(Permission.MANAGE_OPERATORS)
def listing() -> str:
    everyone = store().operators.all()
    return render_template("operators.html", everyone=everyone, duties=DUTIES)


@pages.post("")
@needs(Permission.MANAGE_OPERATORS)
def add() -> Response:
    role = operators.parse_role(field("role"))
    code = operators.add_operator(store(), field("name"), role, origin())
    if len(store().operators.all()) == 2:
        note(f"From now on you sign in with a name too. Yours is “{g.operator.name}”.", "warn")
    return _show(code, field("name"))


@pages.post(_ONE)
@needs(Permission.MANAGE_OPERATORS)
def change(number: int) -> Response:
    with store().transaction():
        operator = operators.numbered(store().operators, number)
        check_unchanged({"name": operator.name, "role": operator.role})
        operators.set_role(store(), number, operators.parse_role(field("role")), origin())
        operators.rename_operator(store(), number, field("name"), origin())
    return done("Saved. It holds at once.")


@pages.post(f"{_ONE}/reset")
@needs(Permission.MANAGE_OPERATORS)
def reset(number: int) -> Response:
    if number == g.operator.id:
        raise InputError("change your own password on the page of your account")
    with store().transaction():
        operator = operators.numbered(store().operators, number)
        code = issue_setup_code(store(), origin(), operator)
    return _show(code, operator.name)


@pages.post(f"{_ONE}/confirm")
@needs(Permission.MANAGE_OPERATORS)
def confirm(number: int) -> Response:
    with store().transaction():
        check_unchanged({"role": operators.numbered(store().operators, number).role})
        operators.confirm_operator(store(), number, origin())
    return done("They can sign in again.")


@pages.post(f"{_ONE}/remove")
@needs(Permission.MANAGE_OPERATORS)
def remove(number: int) -> Response:
    operators.remove_operator(store(), number, origin())
    return done("They are removed, with the API tokens that they made. Revoke any that they know.")


def _show(code: str, name: str) -> Response:
    note(code, "secret")
    address = url_for("account.set_up", _external=True)
    return done(f"With this code, {name} chooses a password at {address}. It is shown only now.")

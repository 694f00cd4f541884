"""Turns an error into an answer: JSON for the API, and for a form a note above what was typed."""

from flask import g, jsonify, make_response, redirect, render_template, request
from flask_wtf.csrf import CSRFError
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from pulsegate.errors import BusyError, InputError, NotFoundError, PulsegateError, ThrottledError
from pulsegate.people.widening import WideningError
from pulsegate.web.context import page_before
from pulsegate.web.forms import what_was_typed
from pulsegate.web.guards import API
from pulsegate.web.sessions import FlashMessage

_STATUSES = {NotFoundError: 404, ThrottledError: 429, InputError: 400, BusyError: 409}
_HTTP_TEXTS = {
    404: "There is no such page.",
    405: "That address cannot be opened like this.",
    413: "That is too large.",
    500: "Something went wrong in the controller. Its journal says what.",
}
# Advice is written for the command line. Where a page does the same, the pages name that instead.
_ON_THE_PAGES = {
    "use `pulsegate group add`": "an administrator adds it on the Access page",
    ": `pulsegate rules --passes`": ", which is one of its rules on the Access page",
    "`pulsegate rules --to-zone`": "a door's rules on the Access page",
    "`pulsegate clock`": "the clock on the System page",
    "yet; run `pulsegate setup`": "yet; issue it on the System page",
    ", with `pulsegate pin` or on their page": " on their page",
    " and in `pulsegate alarms`": "",
    ". If the door has no such sensor, `pulsegate setup` offers the settings to match;"
    " --mode tries another mode on files, and --waive is for a person who lacks it": (
        "; choose a waiver for it"
    ),
}
_FIELD_WORDS = {"badge": "ID", "valid_from": "first day", "valid_until": "last day"}
# Each is found by a part of pydantic's name for the error, and filled from the error's context.
_COMPLAINTS = {
    "int_": "must be a whole number",
    "float_": "must be a number",
    "less_than": "is too large",
    "greater_than": "is too small",
    "string_too_long": "may have at most {max_length} characters",
    "too_long": "may have at most {max_length} entries",
    "too_short": "must be filled in",
    "missing": "must be filled in",
    "pattern": "holds a character that cannot be used",
    "date": "must be a date, like 2027-12-31",
}


def status_of(error: Exception) -> int:
    return next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)


def for_pages(advice: object) -> str:
    """Advice with pages in place of commands, and without the options that only a command has."""
    text = "; ".join(clause for clause in str(advice).split("; ") if "pass --" not in clause)
    for command, page in _ON_THE_PAGES.items():
        text = text.replace(command, page)
    return text


def sentence(error: object) -> str:
    """An error as a sentence for a page."""
    text = for_pages(error)
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def answer_error(error: PulsegateError | HTTPException) -> Response:
    status = (error.code or 500) if isinstance(error, HTTPException) else status_of(error)
    if request.path.startswith(API):
        problem: dict[str, object] = {"error": _text(error)}
        if isinstance(error, WideningError):
            problem |= {"widens": [each.sentence for each in error.found], "digest": error.digest}
        response = make_response(jsonify(problem), status)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response
    text = sentence(_about_a_field(error) or _text(error))
    if not (signed_in := g.get("session")):
        text = "The door is out of order." if status == 503 else text  # The cause may name paths.
    elif isinstance(error, PulsegateError) and request.method == "POST" and request.referrer:
        typed = what_was_typed()
        if isinstance(error, WideningError):  # The form is drawn again with a box to confirm it.
            typed.values["widening"] = [error.digest]
        signed_in.message = FlashMessage((("bad", text),), typed)
        return back()
    return make_response(render_template("error.html", text=text, before=page_before()), status)


def back() -> Response:
    """Redirects to the page that the form was on."""
    return redirect(page_before(), 303)


def _text(error: PulsegateError | HTTPException) -> str:
    if isinstance(error, CSRFError):
        return "That page was out of date, so nothing was done. Go back, and try again."
    if isinstance(error, HTTPException):
        return _HTTP_TEXTS.get(error.code or 500) or error.description or error.name
    return str(error)


def _about_a_field(error: Exception) -> str | None:
    """A program is told the field's own name, and a person is told in plain words."""
    if not isinstance(error.__cause__, ValidationError):
        return None
    first = error.__cause__.errors()[0]
    context = first.get("ctx", {})
    if first["type"] == "value_error":
        return str(context["error"])
    name = str(first["loc"][0]) if first["loc"] else "form"
    complaints = (words for part, words in _COMPLAINTS.items() if part in first["type"])
    complaint = next(complaints, "cannot be used as it is").format(**context)
    return f"the {_FIELD_WORDS.get(name, name.replace('_', ' '))} {complaint}"

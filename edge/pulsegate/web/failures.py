"""Turns an error into an answer: JSON for the API, and for a form a note above what was typed."""

from urllib.parse import urlsplit

from flask import g, jsonify, make_response, redirect, render_template, request
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from pulsegate.errors import BusyError, InputError, NotFoundError, PulsegateError, ThrottledError
from pulsegate.web.guards import API

_STATUSES = {NotFoundError: 404, ThrottledError: 429, InputError: 400, BusyError: 409}
_SECRET_FIELDS = ("csrf_token", "password", "new", "again", "code", "pin")


def status_of(error: Exception) -> int:
    return next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)


def sentence(error: object) -> str:
    text = str(error)
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def answer_error(error: PulsegateError | HTTPException) -> Response:
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or error.name
        text = "That is too large." if status == 413 else text
    else:
        status, text = status_of(error), str(error)
    if request.path.startswith(API):
        response = make_response(jsonify(error=text), status)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response
    if not (signed_in := g.get("session")):
        text = "The door is out of order" if status == 503 else text  # the cause may name paths
    elif isinstance(error, PulsegateError) and request.method == "POST" and request.referrer:
        signed_in.notes.append(("bad", sentence(text)))
        signed_in.typed = {k: v for k, v in request.form.items() if k not in _SECRET_FIELDS}
        return back()
    return make_response(render_template("error.html", text=sentence(text)), status)


def back() -> Response:
    """To the page of this site that the form was on."""
    page = urlsplit(request.referrer or "/")
    return redirect("/" + page.path.lstrip("/\\") + (f"?{page.query}" if page.query else ""), 303)

"""What the pages share."""

from flask import g, request
from werkzeug.wrappers import Response

from pulsegate.web.failures import back

PAGE_ROWS = 50


def field(name: str) -> str:
    return request.form.get(name, "").strip()


def note(text: str, kind: str = "good") -> None:
    g.session.note(kind, text)


def done(text: str) -> Response:
    note(text)
    return back()


def as_download(response: Response, name: str) -> Response:
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response

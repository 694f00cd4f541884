"""What the pages share."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain, islice
from urllib.parse import quote

from flask import g, request
from werkzeug.utils import secure_filename
from werkzeug.wrappers import Response

from pulsegate.files.tables import csv_lines
from pulsegate.store.audit import Search
from pulsegate.store.records import search_form
from pulsegate.web.context import settings, store
from pulsegate.web.failures import back

PAGE_ROWS = 50
_BLOCK_LINES = 1000
_LARGEST_NUMBER = 2**62


def field(name: str) -> str:
    return request.form.get(name, "").strip()


def number_asked(name: str) -> int | None:
    """A number from the address, brought within what SQLite can take."""
    number = request.args.get(name, type=int)
    return None if number is None else min(max(number, 0), _LARGEST_NUMBER)


def has_words(text: str, asked: str) -> bool:
    """Whether a search finds this text: all its words, in any order and without accents."""
    return all(word in search_form(text) for word in search_form(asked).split())


def latest_event(kind: str, person_id: str = "", words: str = "") -> dict[str, object]:
    """What a button shows that lifts a restriction. If the restriction is lifted and made again,
    all else on the page is the same, but this is not."""
    found = store().audit.find(Search(words, kind, person_id), 1)
    return {kind: [each.id for each in found]}


def note(text: str, kind: str = "good") -> None:
    g.session.note(kind, text)


def done(text: str) -> Response:
    """Goes back to the form's page, which says this."""
    note(text)
    return back()


def as_download(response: Response, name: str) -> Response:
    """Makes a response a download with this file name.

    The name may be in any script. A browser that cannot take that gets its ASCII letters.
    """
    name = re.sub(r'[\\/:*?"<>|]', "-", name)
    names = {"filename": secure_filename(name), "filename*": f"UTF-8''{quote(name, safe='')}"}
    response.headers.set("Content-Disposition", "attachment", **names)
    return response


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    """Sends a table while its rows are being made. A spreadsheet needs the byte-order mark."""
    lines = csv_lines(header, rows)
    blocks = iter(lambda: "".join(islice(lines, _BLOCK_LINES)), "")
    response = Response(chain("\ufeff", blocks), mimetype="text/csv")
    return as_download(response, f"{name} {today()}.csv")


def today() -> date:
    return store().time.now().utc.astimezone(settings().clock.tzinfo).date()

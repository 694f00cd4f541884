"""The searchable log."""

from itertools import chain, islice
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from pulsegate.admin import log_search
from pulsegate.files.tables import csv_lines
from pulsegate.store.audit import Search
from pulsegate.web.context import origin, settings, store
from pulsegate.web.declare import AUDITOR, GUARD, allow, menu
from pulsegate.web.pages.common import PAGE_ROWS, as_download, done, today

pages = Blueprint("log", __name__, url_prefix="/log")
_FILTERS = ("text", "kind", "person", "since", "until")


@pages.get("")
@allow(GUARD, AUDITOR)
@menu("Log", 50)
def search() -> str:
    before = request.args.get("before", type=int)
    found = store().audit.find(_search(before and min(max(before, 0), 2**62)), PAGE_ROWS + 1)
    return render_template(
        "log.html",
        events=found[:PAGE_ROWS],
        kinds=store().audit.kinds(),
        more=found[PAGE_ROWS:] and url_for(".search", before=found[-2].id, **_filters()),
    )


@pages.post("")
@allow(GUARD, AUDITOR)
def find() -> Response:
    """The filters are one form with the export, so that it takes them as they are typed."""
    _search(None)
    return redirect(url_for(".search", **_filters()), 303)


@pages.post("/export")
@allow(AUDITOR)
def export() -> Response:
    """The byte-order mark tells a spreadsheet that the file is UTF-8."""
    rows = log_search.rows(store().audit.find_all(_search(None)), settings().clock.tzinfo)
    lines = csv_lines(log_search.COLUMNS, rows)
    store().log(log_search.LogEvent.EXPORTED, None, origin())
    blocks = iter(lambda: "".join(islice(lines, 1000)), "")
    return as_download(Response(chain("\ufeff", blocks), mimetype="text/csv"), f"log {today()}.csv")


@pages.post("/verify")
@allow(AUDITOR)
def verify() -> Response:
    return done(f"The log is intact: {store().audit.chain.verify():,} events.")


def _filters() -> dict[str, Any]:
    return {name: text for name in _FILTERS if (text := request.values.get(name))}


def _search(before: int | None) -> Search:
    return log_search.search_for(settings().clock.tzinfo, before=before, **_filters())

"""The searchable log."""

from itertools import chain, islice
from urllib.parse import urlencode

from flask import Blueprint, render_template, request, url_for
from werkzeug.wrappers import Response

from pulsegate.admin import log_search
from pulsegate.files.tables import csv_lines
from pulsegate.store.audit import Search
from pulsegate.web.context import origin, settings, store
from pulsegate.web.pages.common import PAGE_ROWS, as_download, done

pages = Blueprint("log", __name__, url_prefix="/log")
_FILTERS = ("text", "kind", "person", "since", "until")


@pages.get("")
def search() -> str:
    before = request.args.get("before", type=int)
    found = store().audit.find(_search(before and min(max(before, 0), 2**62)), PAGE_ROWS + 1)
    query = urlencode(_filters())
    return render_template(
        "log.html",
        events=found[:PAGE_ROWS],
        kinds=store().audit.kinds(),
        more=found[PAGE_ROWS:] and f"{url_for('.search')}?{query}&before={found[-2].id}",
        export=f"{url_for('.export')}?{query}",
    )


@pages.post("/export")
def export() -> Response:
    """The byte-order mark tells a spreadsheet that the file is UTF-8."""
    lines = csv_lines(log_search.COLUMNS, log_search.rows(store().audit.find_all(_search(None))))
    store().log(log_search.LogEvent.EXPORTED, None, origin())
    blocks = iter(lambda: "".join(islice(lines, 1000)), "")
    return as_download(Response(chain("\ufeff", blocks), mimetype="text/csv"), "log.csv")


@pages.post("/verify")
def verify() -> Response:
    return done(f"The log is intact: {store().audit.chain.verify():,} log_search.")


def _filters() -> dict[str, str]:
    return {name: request.args.get(name, "") for name in _FILTERS}


def _search(before: int | None) -> Search:
    return log_search.search_for(settings().clock.tzinfo, before=before, **_filters())

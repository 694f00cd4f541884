"""Sends a table as CSV while its rows are still being made."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from werkzeug.wrappers import Response

from pulsegate.files.tables import csv_lines
from pulsegate.web.pages.common import as_download, today

_BLOCK_LINES = 1000


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    """The byte-order mark tells a spreadsheet that the file is UTF-8."""
    lines = csv_lines(header, rows)
    blocks = iter(lambda: "".join(islice(lines, _BLOCK_LINES)), "")
    response = Response(chain("\ufeff", blocks), mimetype="text/csv")
    return as_download(response, f"{name} {today()}.csv")

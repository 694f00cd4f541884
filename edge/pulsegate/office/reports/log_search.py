"""Searches of the log as a person asks for them, and their export."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from operator import attrgetter

from pulsegate.errors import InputError
from pulsegate.events import EventKind
from pulsegate.office.reports.report import local
from pulsegate.people.terms import parse_date
from pulsegate.store.audit import Search
from pulsegate.store.people import People
from pulsegate.store.records import Event

_EVENT_COLUMNS = (
    "id",
    "at",
    "kind",
    "person",
    "source",
    "detail",
    "door",
    "actor",
    "reason_code",
    "lock_moved",
    "simulated",
)
COLUMNS = (*_EVENT_COLUMNS, "badge", "factors")
_MAX_TEXT = 200


class LogEvent(EventKind):
    EXPORTED = "log exported"


def search_for(
    zone: tzinfo | None,
    text: str = "",
    kind: str = "",
    person: str = "",
    since: str = "",
    until: str = "",
    before: int | None = None,
) -> Search:
    """Makes a search of the log from what an operator typed.

    `since` and `until` are local days, and both are included.
    """
    if len(text) > _MAX_TEXT:
        raise InputError(f"a search may have at most {_MAX_TEXT} characters")
    start = since and _midnight(parse_date(since), 0, zone)
    end = until and _midnight(parse_date(until), 1, zone)
    return Search(text.strip(), kind, person, start, end, before)


def rows(events: Iterable[Event], people: People, zone: tzinfo | None) -> Iterator[list[object]]:
    """The rows of the log's export, one for each event.

    Times are local, as on the screen, and each has its offset. A badge is today's.
    """
    badges = {person.id: terms.badge for person, terms in people.with_terms()}
    cells_of, time_column = attrgetter(*_EVENT_COLUMNS), COLUMNS.index("at")
    for event in events:
        cells = [*cells_of(event), badges.get(event.person_id or ""), " ".join(event.factors)]
        cells[time_column] = local(event.at, zone)
        yield cells


def _midnight(day: date, days_later: int, zone: tzinfo | None) -> str:
    try:
        return (
            datetime.combine(day + timedelta(days_later), time(), zone).astimezone(UTC).isoformat()
        )
    except (OverflowError, ValueError) as error:
        raise InputError(f"{day} is out of range") from error

"""The messages of release 0.2.0. Their names are their topics, and neither may change."""

from datetime import date
from typing import Any

from pydantic import BaseModel

from pulsegate.site.wire import BYTES_AS_TEXT
from pulsegate.store.site_exchange import EarlierDoor


class _Message(BaseModel):
    model_config = BYTES_AS_TEXT


class Span(_Message):
    """The changes after one revision, up to another. A later epoch starts the roster afresh."""

    epoch: int
    after: int
    up_to: int


class Entry(_Message):
    revision: int
    person: str
    name: str = ""  # empty if they are erased, or not for this door
    terms: dict[str, Any] = {}


class TermsBatch(Span):
    lineage: str  # changes when the station is restored from a backup
    entries: list[Entry] = []
    schedules: dict[str, str] = {}
    holidays: list[date] = []
    removed: bool = False  # the door itself


class Enrolled(_Message):
    revision: int
    person: str
    consented_at: str
    waived: str | None
    templates: list[tuple[str, str, str, bytes]]  # trait, version, time, content


class TemplateBatch(Span):
    people: list[Enrolled]


class Receipt(_Message):
    """It also asks a door for its report."""

    events: int


class Cursors(_Message):
    epoch: int = 0
    lineage: str = ""
    terms: int = 0
    templates: int = 0


class Report(_Message):
    serial: tuple[int, int]  # rises with each, so that an old one cannot pass for news
    is_first: bool  # since the door connected
    cursors: Cursors
    health: dict[str, Any]
    last_event: int
    events_after: int
    events: list[tuple[int, str, str, str | None, str, str]]  # id, at, kind, person, source, detail
    is_upgraded: bool = False  # Release 0.2.0 neither sends this nor reads it.


def last_report(door: EarlierDoor) -> Report | None:
    return Report.model_validate_json(door.report) if door.report else None

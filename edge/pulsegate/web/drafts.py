"""Sheets that wait between their upload and their import. They are never written to the disk."""

import secrets
import threading
from dataclasses import dataclass, field

from pulsegate.clock import Clock
from pulsegate.errors import NotFoundError
from pulsegate.files.text import Source
from pulsegate.people.sheets.choices import Choices

_KEPT_SECONDS = 3600
_MOST = 4
# A large sheet takes much memory while it is read, so the pages and the API read one at a time.
READING = threading.Lock()


@dataclass
class Draft:
    source: Source
    operator: str
    uploaded: float  # by the uptime
    choices: Choices = field(default_factory=Choices)


class Drafts:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._kept: dict[str, Draft] = {}

    def add(self, source: Source, operator: str) -> str:
        key, draft = secrets.token_urlsafe(16), Draft(source, operator, self._uptime())
        self._kept = dict([*self._kept.items()][1 - _MOST :]) | {key: draft}
        return key

    def find(self, key: str, operator: str) -> Draft:
        draft = self._kept.get(key)
        if (
            not draft
            or draft.operator != operator
            or self._uptime() > draft.uploaded + _KEPT_SECONDS
        ):
            raise NotFoundError(
                "that sheet was imported already or is no longer held; send it again"
            )
        return draft

    def drop(self, key: str) -> None:
        self._kept.pop(key, None)

    def _uptime(self) -> float:
        return self._clock.read()[0].uptime

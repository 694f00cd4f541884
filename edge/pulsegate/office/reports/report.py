"""What the reports have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

from pulsegate.events import EventKind, Origin
from pulsegate.store.database import Store


class ReportEvent(EventKind):
    EXPORTED = "report exported"


@dataclass(frozen=True)
class Report:
    name: str
    columns: tuple[str, ...]
    rows: Iterator[tuple[object, ...]]

    def records(self) -> Iterator[dict[str, object]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)


def note_export(store: Store, report: Report, origin: Origin) -> None:
    store.log(ReportEvent.EXPORTED, None, origin, report.name)


def local(stamp: str, zone: tzinfo | None) -> str:
    """A stamp in local time, with its offset.

    The offset tells apart the two hours of an autumn night that read the same. One damaged stamp
    must not stop an export, so it is given as it stands.
    """
    try:
        return datetime.fromisoformat(stamp).astimezone(zone).isoformat()
    except (ValueError, OverflowError):
        return stamp

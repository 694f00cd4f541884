"""What the door remembers between one request and the next."""

from dataclasses import dataclass

from pulsegate.store.connection import Connection
from pulsegate.store.single_rows import SingleRow
from pulsegate.store.timekeeper import Timekeeper


@dataclass(frozen=True)
class PassageRecord:
    # These two are dates, in seconds since 1970.
    granted_at: float  # the latest grant that can start open hours
    interrupted_at: float  # the latest lockdown, or order to lock
    # An `unlock --for` lasts until this uptime of this boot.
    held_boot: str | None
    held_until: float
    # The first of two people waits until this uptime of this boot.
    waiting_person: str | None
    waiting_card: int | None
    waiting_boot: str | None
    waiting_until: float


class Passage(SingleRow[PassageRecord]):
    def __init__(self, db: Connection, time: Timekeeper) -> None:
        super().__init__(db, "passage", PassageRecord)
        self._time = time

    def interrupt(self) -> None:
        """Ends an `unlock --for`, and the open hours that are running."""
        now = self._time.now()
        self.update(interrupted_at=max(now.moment.wall, now.passed), held_boot=None)

"""Lockouts: how long failed attempts make the door, or one person, wait."""

from dataclasses import dataclass

from pulsegate.access.timekeeping import Moment

ALLOWED_FAILURES = 5
DOOR_CAP, PERSON_CAP = 60, 3600  # seconds
_FIRST_WAIT = 30


@dataclass(frozen=True)
class Failures:
    count: int = 0
    latest: Moment | None = None

    def wait(self, now: Moment, cap: float) -> float:
        """The seconds still to wait. Neither a restart nor a new date shortens it."""
        if self.count < ALLOWED_FAILURES or not self.latest:
            return 0
        whole = min(_FIRST_WAIT * 2.0 ** min(self.count - ALLOWED_FAILURES, 32), cap)
        return max(whole - now.since(self.latest), 0)

"""When the lock is released. Times come from a monotonic clock that the caller reads."""


class Door:
    def __init__(self, open_seconds: float) -> None:
        self._open_seconds = open_seconds
        self._relock_at = float("-inf")

    def grant(self, now: float) -> None:
        self._relock_at = now + self._open_seconds

    def released(self, now: float) -> bool:
        return now < self._relock_at

    def next_change(self, now: float) -> float | None:
        """Seconds until the lock must move without any further event."""
        return self._relock_at - now if self.released(now) else None

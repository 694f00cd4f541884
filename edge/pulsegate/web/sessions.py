"""Who is signed in. A browser's cookie holds only a random id, and a restart signs everyone out."""

import secrets
from dataclasses import dataclass, field

from pulsegate.clock import Clock

_IDLE_SECONDS, _LONGEST_SECONDS = 30 * 60, 12 * 3600
_MOST = 50


@dataclass
class Session:
    password_hash: str  # a new password ends it
    started: float
    used: float
    notes: list[tuple[str, str]] = field(default_factory=list)  # for the next page: kind, text
    typed: dict[str, str] = field(default_factory=dict)  # into a form that was refused


class Sessions:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._open: dict[str, Session] = {}

    def start(self, password_hash: str) -> str:
        now, key = self._clock.read()[0].uptime, secrets.token_urlsafe(32)
        self._open = dict([*self._open.items()][1 - _MOST :]) | {
            key: Session(password_hash, now, now)
        }
        return key

    def find(self, key: str, password_hash: str | None, is_use: bool) -> Session | None:
        """A page that only refreshes itself is not in use."""
        now, found = self._clock.read()[0].uptime, self._open.get(key)
        if not found or found.password_hash != password_hash:
            return None
        if now - found.used > _IDLE_SECONDS or now - found.started > _LONGEST_SECONDS:
            return None
        found.used = now if is_use else found.used
        return found

    def end(self, key: str) -> None:
        self._open.pop(key, None)

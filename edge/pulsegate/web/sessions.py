"""Who is signed in. A browser's cookie holds only a random id, and a restart signs everyone out."""

import secrets
from dataclasses import dataclass, field, replace

from pulsegate.clock import Clock
from pulsegate.web.forms import Typed

_IDLE_SECONDS, _LONGEST_SECONDS = 30 * 60, 12 * 3600
_MOST = 50


@dataclass(frozen=True)
class Message:
    """From a form to the page that follows it."""

    notes: tuple[tuple[str, str], ...] = ()  # Each has a kind and a text.
    typed: Typed = field(default_factory=Typed)


@dataclass
class Session:
    password_hash: str  # a new password ends it
    started: float
    used: float
    message: Message = field(default_factory=Message)

    def note(self, kind: str, text: str) -> None:
        self.message = replace(self.message, notes=(*self.message.notes, (kind, text)))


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

    def find(self, key: str) -> Session | None:
        return self._open.get(key)

    def resume(self, key: str, password_hash: str | None, is_use: bool) -> Session | None:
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

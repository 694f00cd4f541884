"""What every kind of card reader gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

# It claims these GPIO lines for their falling edges, and gives gpiod's LineRequest.
RequestEdges = Callable[[Sequence[int]], Any]


@dataclass(frozen=True)
class Read:
    """With neither a card nor keys, something was shown that could not be read."""

    is_exit: bool  # It came from the reader on the inside.
    at: float  # by the monotonic clock
    card: int | None = None
    keys: str = ""


class CardReaders(Protocol):
    """One reader, or the two that share a bus. Only one thread may use it."""

    @property
    def fault(self) -> str: ...

    def poll(self) -> list[Read]:
        """What has been read, after a short wait if nothing has."""

    def close(self) -> None: ...

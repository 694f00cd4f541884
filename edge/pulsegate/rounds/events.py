"""What the log says of rounds."""

from pulsegate.events import EventKind
from pulsegate.rounds.round import Round


class RoundEvent(EventKind):
    OPENED = "round opened"
    CLOSED = "round closed"
    REMOVED = "round removed"
    EXPORTED = "round exported"
    CAME = "came to a round"
    DOUBLE = "came twice to a round"


def detail_of(round_: Round) -> str:
    """It holds the id, as a late event must not count in a new round of the same name."""
    return f"{round_.name} ({round_.id})"


def round_id_in(detail: str) -> str:
    return detail.rpartition("(")[2].removesuffix(")")

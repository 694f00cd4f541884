"""A round, and the rule that grants each person once in it."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from pulsegate.access.decision import Reason
from pulsegate.access.terms import Terms


class Round(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    doors: tuple[str, ...] = ()  # Every grant at these counts. Elsewhere a desk must name it.
    groups: tuple[str, ...] = ()  # With none, everyone is expected.
    is_open: bool = True
    came: tuple[str, ...] = ()  # Only on its way to a site's doors: the ids of those who have.


@dataclass(frozen=True)
class Turn:
    """One person's try in a round."""

    round: Round | None  # None if it was removed during the attempt
    has_come: bool = False

    def objection(self, terms: Terms) -> Reason | None:
        if not (self.round and self.round.is_open):
            return Reason.ROUND_CLOSED
        if not terms.is_in(self.round.groups):
            return Reason.NOT_IN_ROUND
        return Reason.ALREADY_CAME if self.has_come else None

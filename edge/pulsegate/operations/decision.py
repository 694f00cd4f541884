"""How an attempt ended, and its entry in the log."""

from dataclasses import dataclass, replace
from enum import StrEnum

from pulsegate.store.database import Store
from pulsegate.store.records import Person


class Outcome(StrEnum):
    GRANTED = "granted"
    TRY_AGAIN = "try again"
    NO_MATCH = "no match"
    FAULT = "fault"


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    detail: str = ""  # never a score, nor which trait failed to match
    live: bool = False
    person: Person | None = None  # set only with a grant

    @property
    def granted(self) -> bool:
        return self.outcome is Outcome.GRANTED

    @property
    def reason(self) -> str:
        return f"{self.outcome}: {self.detail}" if self.detail else str(self.outcome)

    def report(self, mode: str, source: str) -> dict[str, object]:
        return {
            "granted": self.granted,
            "person": self.person.name if self.person else None,
            "outcome": str(self.outcome),
            "reason": self.reason,
            "mode": mode,
            "live": self.live,
            "source": source,
        }


def record(store: Store, decision: Decision, claim: Person | None, source: str) -> Decision:
    """Log the attempt. A grant stands only if its person was not erased in the meantime."""
    with store.transaction():
        if decision.person and store.find(decision.person.name) != decision.person:
            decision = replace(decision, outcome=Outcome.NO_MATCH, person=None)
        store.log(decision.outcome, decision.person or claim, source, decision.detail)
    return decision

"""How an attempt ended."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pulsegate.settings import Settings
from pulsegate.store.records import Person


class Outcome(StrEnum):
    GRANTED = "granted"
    TRY_AGAIN = "try again"
    NO_MATCH = "no match"
    DENIED = "denied"  # known, but not allowed in now
    WAIT = "wait"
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

    def report(self, settings: Settings, source: str) -> dict[str, Any]:
        report: dict[str, object] = {
            "granted": self.granted,
            "person": self.person.name if self.person else None,
            "outcome": str(self.outcome),
            "reason": self.reason,
            "mode": settings.mode,
            "live": self.live,
            "source": source,
        }
        return report if settings.liveness_gate else report | {"liveness_gate": "off"}

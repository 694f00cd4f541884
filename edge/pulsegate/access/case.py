"""All that the policy is told: a request, the people that it concerns, the door and the time."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum, auto

from pulsegate.access.schedule import Schedule
from pulsegate.access.terms import Terms
from pulsegate.events import Origin
from pulsegate.recognition.match import Claim, Match


class Way(Enum):
    SENSORS = auto()
    FILES = auto()  # It tries the same pipeline, and changes nothing at the real door.
    RELEASE_INPUT = auto()
    UNLOCK = auto()  # An operator or a program orders it.

    @property
    def is_biometric(self) -> bool:
        return self in (Way.SENSORS, Way.FILES)


@dataclass(frozen=True)
class Request:
    """People go by their ids."""

    way: Way
    origin: Origin
    opens: bool = False  # whether a grant is to move the lock
    claim: Claim | None = None
    match: Match = field(default_factory=Match)
    suspects: frozenset[str] = frozenset()  # those whom one trait clearly matched
    under_duress: frozenset[str] = frozenset()
    unusable: frozenset[str] = frozenset()  # those whose records were found damaged or outdated
    fault: str = ""
    cancelled: bool = False


@dataclass(frozen=True)
class Rights:
    """What is known of one person on the roster."""

    name: str
    terms: Terms = field(default_factory=Terms)
    schedule: Schedule | None = None
    waived: str | None = None
    has_pin: bool = False
    failures: int = 0
    wait_seconds: float = 0


@dataclass(frozen=True)
class DoorState:
    lockdown: bool = False
    roster_is_unconfirmed: bool = False
    groups: tuple[str, ...] = ()  # With none, it is for everyone.
    in_staged_trial: bool = False
    panel_card_limit: int | None = (
        None  # If an access panel drives the lock, it takes lower numbers.
    )
    wait_seconds: float = 0


@dataclass(frozen=True)
class LocalTime:
    now: datetime | None  # None if the clock is not to be trusted
    passed: date  # the latest day that a trusted clock has reached
    holidays: Container[date] = ()


@dataclass(frozen=True)
class Case:
    request: Request
    people: Mapping[str, Rights]  # those of the request who are still on the roster
    door: DoorState
    time: LocalTime
    age_seconds: float = 0  # since the request was made

    @property
    def matched(self) -> Rights | None:
        return self.people.get(self.request.match.person or "")

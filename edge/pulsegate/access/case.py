"""All that the policy is told: a request, the people that it concerns, the door and the time."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum, auto

from pydantic import BaseModel, ConfigDict

from pulsegate.access.decision import Reason
from pulsegate.access.door_rules import HERE, OUTSIDE, DoorRules
from pulsegate.access.schedule import Schedule
from pulsegate.access.terms import Terms
from pulsegate.events import Origin
from pulsegate.recognition.match import Assurance, Claim, Match


class Whereabouts(BaseModel):
    """Every door of a site holds these for everyone, so that any one can call the roll."""

    model_config = ConfigDict(frozen=True)

    person: str
    at: float  # Seconds since 1970. It is always after that of the record that it replaced.
    zone: str = OUTSIDE
    door: str = ""
    name: str = ""  # These two are empty while the person is outside.
    host: str = ""  # the name of a visitor's host
    is_forgiven: bool = False  # Anti-passback lets them in once more.

    @property
    def is_inside(self) -> bool:
        return self.zone != OUTSIDE

    def is_later_than(self, other: "Whereabouts") -> bool:
        """Every door settles a tie in the same way."""
        return (self.at, self.model_dump_json()) > (other.at, other.model_dump_json())


class Round(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    doors: tuple[str, ...] = ()  # Every grant at these counts. Elsewhere a desk must name it.
    groups: tuple[str, ...] = ()  # With none, everyone is expected.
    is_open: bool = True
    schedule: str | None = None  # With one, it begins afresh in each period: a sitting.
    came: tuple[str, ...] = ()  # Only on its way to a site's doors: each sitting and id, joined.

    def sitting_at(self, time: "LocalTime") -> str | None:
        """The start of the sitting that is running, or None. With no schedule it is empty."""
        if self.schedule is None:
            return ""
        start = time.period_start(self.schedule)
        return start.strftime("%Y-%m-%d %H:%M") if start else None


@dataclass(frozen=True)
class Turn:
    """One person's try in a round."""

    round: Round | None  # None if it was removed during the attempt
    has_come: bool = False
    sitting: str | None = ""  # None if none is running

    def objection(self, terms: Terms) -> Reason | None:
        if not (self.round and self.round.is_open) or self.sitting is None:
            return Reason.ROUND_CLOSED
        if not terms.is_in(self.round.groups):
            return Reason.NOT_IN_ROUND
        return Reason.ALREADY_CAME if self.has_come else None


class Way(Enum):
    SENSORS = auto()
    FILES = auto()  # It tries the same pipeline, and changes nothing at the real door.
    CARD = auto()  # It may come with a PIN, but not with biometrics.
    PASS_CODE = auto()  # A visitor types it.
    RELEASE_INPUT = auto()
    UNLOCK = auto()  # An operator or a program orders it.
    OPEN_HOURS = auto()  # The door itself asks whether to stand unlocked.
    EXIT_READER = auto()  # This is the only way out that the policy hears of.

    @property
    def is_biometric(self) -> bool:
        return self in (Way.SENSORS, Way.FILES)

    @property
    def is_at_the_door(self) -> bool:
        """Whether a person stands there and shows who they are, to come in."""
        return self in (Way.SENSORS, Way.CARD, Way.PASS_CODE)


@dataclass(frozen=True)
class Request:
    """People go by their ids."""

    way: Way
    origin: Origin
    opens: bool = False  # whether a grant is to move the lock
    claim: Claim | None = None
    match: Match = field(default_factory=Match)
    assurance: Assurance | None = None  # what the door asked when the matching began
    suspects: frozenset[str] = frozenset()  # those whom one trait clearly matched
    under_duress: frozenset[str] = frozenset()
    unusable: frozenset[str] = frozenset()  # those whose records were found damaged or outdated
    lacks_only_the_heart: str | None = None  # whom the other traits matched, with no grant
    mixed: frozenset[str] = frozenset()  # those whose traits were shown together
    pin_guess: Claim | None = None  # a PIN that came after the touch, and whose it was taken for
    may_offer_pin: bool = False  # The door can ask for one if the attempt fails.
    fault: str = ""
    cancelled: bool = False
    card: int | None = None  # the number that a reader read
    hold_seconds: float = 0  # for an unlock that is to last
    round_id: str | None = None  # None is the round that the door is serving, and "" is no round.

    @property
    def typed_pin(self) -> Claim | None:
        """The PIN that was typed, before the touch or after it."""
        return self.pin_guess or (self.claim if self.claim and self.claim.has_pin else None)


@dataclass(frozen=True)
class Rights:
    """What is known of one person on the roster."""

    name: str
    terms: Terms = field(default_factory=Terms)
    waived: str | None = None
    has_pin: bool = False
    failures: int = 0
    wait_seconds: float = 0
    whereabouts: Whereabouts | None = None


@dataclass(frozen=True)
class FirstOfTwo:
    person: str
    card: int | None = None


@dataclass(frozen=True)
class DoorState:
    name: str = HERE
    rules: DoorRules = field(default_factory=DoorRules)
    groups: tuple[str, ...] = ()  # The settings keep it to these, if there are any.
    inner_zones: frozenset[str] = frozenset()  # those beyond the zone that it leads into
    lockdown: bool = False
    roster_is_unconfirmed: bool = False
    roster_is_too_old: bool = False
    is_cut_off: bool = False  # from its station
    in_staged_trial: bool = False
    panel_card_limit: int | None = None  # An access panel that drives the lock takes lower numbers.
    failures: int = 0  # in a row, at this way in
    wait_seconds: float = 0
    first_of_two: FirstOfTwo | None = None  # who is waiting for a second person
    is_held: bool = False  # by an unlock that is still to last
    # These two are dates, in seconds since 1970.
    granted_at: float = 0  # the latest grant that can start open hours
    interrupted_at: float = 0  # the latest lockdown, or order to lock


@dataclass(frozen=True)
class LocalTime:
    now: datetime | None  # None if the clock is not to be trusted
    passed: datetime  # the latest time that is sure to have come
    holidays: Container[date] = ()
    schedules: Mapping[str, str] = field(default_factory=dict)  # the hours of each, by name
    has_jumped: bool = False

    @property
    def is_steady(self) -> bool:
        return self.now is not None and not self.has_jumped

    def period_start(self, schedule: str) -> datetime | None:
        """When the schedule's current period began; None outside it, or if that is not known."""
        if not self.now or schedule not in self.schedules:
            return None
        return Schedule.parse(self.schedules[schedule]).period_start(self.now, self.holidays)

    def is_within(self, schedule: str | None) -> bool:
        """No schedule means any hour."""
        return schedule is None or self.period_start(schedule) is not None


@dataclass(frozen=True)
class Case:
    request: Request
    people: Mapping[str, Rights]  # those of the request who are still on the roster
    door: DoorState
    time: LocalTime
    age_seconds: float = 0  # since the request was made
    card_holder: str | None = None  # to whom the request's card belongs, even if it is lost
    turn: Turn | None = None  # in a round

    @property
    def person(self) -> str | None:
        """Whom a grant would let through."""
        request = self.request
        if request.way.is_biometric:
            return request.match.person
        if request.way is Way.PASS_CODE:
            return request.claim.person if request.claim else None
        return self.card_holder if request.way in (Way.CARD, Way.EXIT_READER) else None

    @property
    def matched(self) -> Rights | None:
        return self.people.get(self.person or "")

    @property
    def card_is_lost(self) -> bool:
        holder = self.people.get(self.card_holder or "")
        return holder is not None and self.request.card in holder.terms.lost_cards

    @property
    def is_entry(self) -> bool:
        """Whether a grant would let a known person in through the door."""
        return self.request.way.is_at_the_door and self.request.opens

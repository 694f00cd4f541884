"""The terms on which one person may pass, and card numbers as they are typed and shown.

The card `42:12345` is facility 42, card 12345. Its one number has, from the lowest bit up, 16 bits
of the card, the facility's 16, and then any more that a long card has.
"""

import re
from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from pulsegate.errors import InputError

CARD_LIMIT = 2**36
_FIELD = 2**16
_CARDS_PER_FACILITY = 2**20
_TYPED = re.compile(r"(?:(\d{1,5}) *: *)?(\d{1,11})", re.ASCII)
MOST_CARDS = 20
_ISO_LIMIT = re.compile(r"(\d{4}-\d\d-\d\d|(?:19|20)\d{6})([Tt ]\d\d:\d\d.*)?", re.ASCII)


def card_number(facility: int, card: int) -> int:
    return card // _FIELD * _FIELD**2 + facility * _FIELD + card % _FIELD


def card_fields(number: int) -> tuple[int, int]:
    """The facility and the card that a number stands for."""
    return number // _FIELD % _FIELD, number // _FIELD**2 * _FIELD + number % _FIELD


def parse_card(text: str) -> int:
    if parts := _TYPED.fullmatch(text.strip()):
        facility, card = int(parts[1] or 0), int(parts[2])
        if parts[1] is None and card < CARD_LIMIT:
            return card
        if facility < _FIELD and card < _CARDS_PER_FACILITY:
            return card_number(facility, card)
    raise InputError(
        f"{text!r} is no card number; write facility and card as 42:12345, up to"
        f" {_FIELD - 1}:{_CARDS_PER_FACILITY - 1}, or one number below {CARD_LIMIT}"
    )


def card_text(number: int) -> str:
    facility, card = card_fields(number)
    return f"{facility}:{card}"


def _as_card(value: object) -> object:
    try:
        return parse_card(value) if isinstance(value, str) else value
    except InputError as error:
        raise ValueError(str(error)) from error


def _as_day_or_time(value: object) -> date:
    """Reads a date or a time, but never a number as seconds since 1970."""
    if isinstance(value, str) and (parts := _ISO_LIMIT.fullmatch(value.strip())):
        return (datetime if parts[2] else date).fromisoformat(parts[0].upper())
    if not isinstance(value, date):
        raise ValueError("write a day like 2027-12-31, or a time like 2027-12-31T17:30")
    return value


def _midnight_as_day(limit: date) -> date:
    """Reads a midnight with no offset as its whole day, since a spreadsheet writes a day so."""
    if isinstance(limit, datetime) and not limit.tzinfo and limit.time() == time.min:
        return limit.date()
    return limit


def _not_yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


Label = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"
    ),
]
Card = Annotated[int, Field(strict=True, ge=0, lt=CARD_LIMIT), BeforeValidator(_as_card)]
DayOrTime = Annotated[datetime | date, BeforeValidator(_as_day_or_time)]
# It is a whole day, or a time. A time with no offset is the door's local time.
Limit = Annotated[DayOrTime, AfterValidator(_midnight_as_day)]
Number = Annotated[float, BeforeValidator(_not_yes_or_no)]


class Identifiers(BaseModel):
    """What tells who a person is. The log outlives them, so it never holds these values."""

    badge: Label | None = Field(default=None, description="The ID that they type at a kiosk")
    staff_number: Label | None = Field(default=None, description="As an HR sheet has it")
    card: Card | None = Field(default=None, description="Their main card, which a panel is sent")
    more_cards: tuple[Card, ...] = Field(default=(), max_length=MOST_CARDS)
    lost_cards: tuple[Card, ...] = Field(
        default=(), max_length=MOST_CARDS, description="These open nothing, and raise an alarm"
    )


class Restrictions(BaseModel):
    """What limits where and when a person may pass."""

    groups: tuple[Label, ...] = Field(default=(), max_length=100, description="Their access levels")
    schedule: Label | None = Field(default=None, description="It limits them at every door")
    valid_from: Limit | None = Field(default=None, description="Their first day, or a time")
    valid_until: Limit | None = Field(default=None, description="Their last day, or a time")
    suspended: StrictBool = False


class Terms(Restrictions, Identifiers):
    model_config = ConfigDict(extra="forbid", frozen=True)

    host: Label | None = Field(default=None, description="For a visitor, the id of their host")

    @model_validator(mode="after")
    def _limits_are_in_order(self) -> Self:
        first, last = self.valid_from, self.valid_until
        if first and last and time_between(first, last) <= timedelta(0):
            raise ValueError("the last day is before the first day")
        if self.is_visitor and not last:
            raise ValueError("a visitor's pass needs an end")
        return self

    @property
    def is_visitor(self) -> bool:
        return self.host is not None

    @property
    def cards(self) -> tuple[int, ...]:
        """The cards that work. One that is lost stays so, even if an old sheet gives it again."""
        held = dict.fromkeys((self.card, *self.more_cards))
        return tuple(card for card in held if card is not None and card not in self.lost_cards)

    @property
    def main_card(self) -> int | None:
        return next(iter(self.cards), None)

    def is_in(self, groups: Collection[str]) -> bool:
        """Whether the person is in one of a door's groups.

        A door that names none is for everyone.
        """
        mine = {group.casefold() for group in self.groups}
        return not groups or any(group.casefold() in mine for group in groups)

    def has_begun(self, local: datetime) -> bool:
        if isinstance(self.valid_from, datetime):
            return _has_come(self.valid_from, local)
        return not self.valid_from or local.date() >= self.valid_from

    def has_ended(self, local: datetime) -> bool:
        if isinstance(self.valid_until, datetime):
            return _has_come(self.valid_until, local)
        return self.valid_until is not None and local.date() > self.valid_until

    def without_ids_of(self, other: "Terms") -> "Terms":
        """These terms, less the badge, staff number and cards that another person now has."""
        taken = {other.card, *other.more_cards, *other.lost_cards}
        kept: dict[str, object] = {
            "card": None if self.card in taken else self.card,
            "more_cards": tuple(card for card in self.more_cards if card not in taken),
            "lost_cards": tuple(card for card in self.lost_cards if card not in taken),
        }
        for term in ("badge", "staff_number"):
            if (getattr(self, term) or "").lower() == (getattr(other, term) or "").lower():
                kept[term] = None
        return self.model_copy(update=kept)


def _has_come(limit: datetime, local: datetime) -> bool:
    """Whether the local time has reached a limit.

    Instants are compared, so the hour that comes twice in autumn revives nobody.
    """
    if abs(limit.year - local.year) > 1:  # The years 1 and 9999 may have no timestamp.
        return limit.year < local.year
    return local.timestamp() >= limit.replace(tzinfo=limit.tzinfo or local.tzinfo).timestamp()


def time_between(first: date, last: date) -> timedelta:
    """The time from the start of a first day or time to the end of a last one."""
    return _difference(_as_time(first, time.min), _as_time(last, time.max))


def is_before(one: date, other: date, are_ends: bool) -> bool:
    """Whether `one` is earlier than `other`. Both are starts, or with `are_ends` both are ends."""
    edge = time.max if are_ends else time.min
    return _difference(_as_time(one, edge), _as_time(other, edge)) > timedelta(0)


def _as_time(limit: date, edge: time) -> datetime:
    return limit if isinstance(limit, datetime) else datetime.combine(limit, edge)


def _difference(start: datetime, end: datetime) -> timedelta:
    """The time from `start` to `end`, taken as they are written unless both have an offset."""
    if start.tzinfo and end.tzinfo:
        return timedelta(seconds=end.timestamp() - start.timestamp())
    return end.replace(tzinfo=None) - start.replace(tzinfo=None)

"""A visitor is on the roster for some hours, with a host, and is erased when their pass ends."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pulsegate.access.admission import local_time
from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.people import pins
from pulsegate.people.identity import add_person, erase
from pulsegate.recognition.match import Claim
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Listing, Person

MOST_HOURS = 24 * 31
_NUMBER_DIGITS = 4  # A code is the number of the pass, and then its PIN.
_BADGE_PREFIX = "V"
_STILL_INSIDE = timedelta(days=1)  # for so long after the end, the roll call keeps their name


@dataclass(frozen=True)
class Invitation:
    name: str
    host: Person
    hours: float
    starts: datetime | None = None  # With none, it is now. With no offset, it is local time.
    groups: Sequence[str] = ()
    card: int | None = None  # With none, they are given a code.


@dataclass(frozen=True)
class Pass:
    listing: Listing
    code: str | None  # It is shown this once.


def issue_pass(store: Store, settings: Settings, asked: Invitation, origin: Origin) -> Pass:
    starts, ends = _span(store, settings, asked)
    with store.transaction():
        for namesake in store.people.named(asked.name):
            held = store.people.terms(namesake.id)
            if held.host == asked.host.id and not held.has_ended(starts) and held.has_begun(ends):
                raise InputError(f"{asked.name!r} has a pass for that time already; end it first")
        number = _free_number(store)
        terms = {
            "badge": _BADGE_PREFIX + number,
            "host": asked.host.id,
            "groups": asked.groups,
            "card": asked.card,
            "valid_from": starts,
            "valid_until": ends,
        }
        visitor, code = add_person(store, asked.name, terms, origin).person, None
        if asked.card is None:
            pins.set_pin(store, visitor, pin := _random_pin(), origin)
            code = number + pin
        return Pass(store.people.listing(visitor.id), code)


def end_pass(store: Store, visitor: Person, origin: Origin) -> None:
    if not store.people.terms(visitor.id).is_visitor:
        raise InputError(f"{visitor.name!r} is no visitor")
    erase(store, visitor, origin)


def ended_passes(store: Store, settings: Settings) -> list[Person]:
    """Those who are due for erasure. At a site it is the station that erases them."""
    time = local_time(store, settings)
    if not (time.now and time.is_steady) or store.site.is_member():
        return []
    ended = []
    for visitor, terms in store.people.visitors():
        seen = store.whereabouts.of(visitor.id)
        if terms.has_ended(time.now - _STILL_INSIDE if seen and seen.is_inside else time.now):
            ended.append(visitor)
    return ended


def claim_of_code(store: Store, code: str) -> Claim:
    """A number that is no visitor's gives a stranger, and takes as long."""
    number, pin = code[:_NUMBER_DIGITS], code[_NUMBER_DIGITS:]
    holder = store.people.by_badge(_BADGE_PREFIX + number)
    if not (holder and store.people.terms(holder.id).is_visitor):
        holder = Person.new("nobody")
    return pins.claim_of(store, holder, pin)


def _span(store: Store, settings: Settings, asked: Invitation) -> tuple[datetime, datetime]:
    time, zone = local_time(store, settings), settings.clock.tzinfo
    if not (time.now and time.is_steady):
        raise InputError("a pass needs a clock that is trusted; see `pulsegate clock`")
    if not 0 < asked.hours <= MOST_HOURS:
        raise InputError(f"a pass lasts more than 0 hours, and at most {MOST_HOURS}")
    starts = asked.starts or time.now
    if abs(starts.year - time.now.year) > 1:
        raise InputError("a pass must start within a year or so")
    starts = starts.replace(tzinfo=starts.tzinfo or zone, microsecond=0)
    ends = (starts.astimezone(UTC) + timedelta(hours=asked.hours)).astimezone(zone)
    if ends.timestamp() <= time.now.timestamp():
        raise InputError("that pass would have ended already")
    return starts, ends.replace(microsecond=0)


def _free_number(store: Store) -> str:
    count, first = 10**_NUMBER_DIGITS, secrets.randbelow(10**_NUMBER_DIGITS)
    for step in range(count):
        number = f"{(first + step) % count:0{_NUMBER_DIGITS}}"
        if not store.people.by_badge(_BADGE_PREFIX + number):
            return number
    raise InputError("every pass number is in use")


def _random_pin() -> str:
    while pins.is_obvious(pin := f"{secrets.randbelow(10**pins.SHORTEST):0{pins.SHORTEST}}"):
        continue
    return pin

"""A person's PIN, which never opens the door alone. Below `high` it stands in for one trait."""

import re
from itertools import pairwise

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from pulsegate.access.terms import Terms, card_text
from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.recognition.match import Claim
from pulsegate.store.database import Store
from pulsegate.store.people import People
from pulsegate.store.records import Person

SHORTEST, LONGEST = 6, 12  # digits
_MEMORY_KIB = 8 * 1024  # The hash can be light, as it is also sealed under the home's key.
_HASHER = PasswordHasher(time_cost=2, memory_cost=_MEMORY_KIB, parallelism=1)
_FEWEST_DIFFERENT_DIGITS = 3
PASS_NUMBER_DIGITS = 4  # A code is the number of the pass, and then its PIN.
PASS_BADGE_PREFIX = "V"


def check_new_pin(pin: str, terms: Terms) -> None:
    if not re.fullmatch(rf"[0-9]{{{SHORTEST},{LONGEST}}}", pin):
        raise InputError(f"a PIN needs {SHORTEST} to {LONGEST} digits, and nothing else")
    if is_obvious(pin) or _is_their_own_number(pin, terms):
        raise InputError("that PIN is too easy to guess; avoid runs, repeats and their own ID")


def set_pin(store: Store, person: Person, pin: str, origin: Origin) -> None:
    check_new_pin(pin, store.people.terms(person.id))
    hashed = _HASHER.hash(pin)
    with store.transaction():
        store.people.listing(person.id)  # They may have been erased meanwhile.
        store.people.set_pin_hash(person.id, hashed)
        record_change(store, RosterEvent.PIN_SET, person, origin)


def remove_pin(store: Store, person: Person, origin: Origin) -> None:
    with store.transaction():
        store.people.set_pin_hash(person.id, None)
        record_change(store, RosterEvent.PIN_REMOVED, person, origin)


def claim_of(people: People, person: Person, pin: str = "") -> Claim:
    if not pin:
        return Claim(person.id)
    return Claim(person.id, has_pin=True, pin_is_right=is_pin_of(people, person.id, pin))


def is_pin_of(people: People, person_id: str, pin: str) -> bool:
    """Whether this is the person's PIN.

    It takes as long for someone who has no PIN, so the time tells nothing.
    """
    known, typed = people.pin_hash(person_id), pin.strip().encode(errors="replace")
    if not known:
        _HASHER.hash(typed)
        return False
    try:
        return _HASHER.verify(known, typed)
    except VerificationError:
        return False


def is_obvious(pin: str) -> bool:
    half = len(pin) // 2
    return (
        len(set(pin)) < _FEWEST_DIFFERENT_DIGITS
        or pin in (pin + pin)[1:-1]  # It repeats a shorter block, as 472472 does.
        or pin == pin[::-1]
        or pin[::2] == pin[1::2]  # Each digit is doubled.
        or (_is_a_run(pin[:half]) and _is_a_run(pin[half:]))  # So are most lines on a keypad.
        or (_is_a_run(pin[::2]) and _is_a_run(pin[1::2]))  # Two runs alternate, as in 102030.
    )


def _is_their_own_number(pin: str, terms: Terms) -> bool:
    """Whether the PIN can be read from the person's card, badge or staff number."""
    cards = (*terms.cards, *terms.lost_cards)
    printed = [terms.badge or "", terms.staff_number or ""]
    printed += [card_text(card).replace(":", "") for card in cards]
    return int(pin) in cards or any(pin in number for number in printed)


def _is_a_run(digits: str) -> bool:
    """Whether each digit is the same step from the one before, where 0 follows 9."""
    return len({(int(second) - int(first)) % 10 for first, second in pairwise(digits)}) == 1


def claim_of_code(people: People, code: str) -> Claim:
    """The claim that a visitor's typed code makes.

    A number that is no visitor's gives a stranger, and takes as long.
    """
    number, pin = code[:PASS_NUMBER_DIGITS], code[PASS_NUMBER_DIGITS:]
    holder = people.by_badge(PASS_BADGE_PREFIX + number)
    if not (holder and people.terms(holder.id).is_visitor):
        holder = Person.new("nobody")
    return claim_of(people, holder, pin)

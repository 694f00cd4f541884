"""The number of the last card that nobody holds, for an operator who is issuing that card.

A keypad that buffers sends a PIN just as a reader sends a card. So no number is put on show while
it may be a PIN, or a mistyped one.
"""

import math
import threading
from contextlib import suppress
from itertools import product

from pulsegate.errors import StoreError
from pulsegate.people.pins import PASS_NUMBER_DIGITS, SHORTEST, claim_of_code, is_pin_of
from pulsegate.store.people import People

_RETYPING_SECONDS = 60  # after a card whose holder may type a PIN
_MOST_PINS = 200  # Each takes a slow hash to rule out.
_MOST_DIGITS = 8  # that fit the 24 bits of such a keypad


def as_typed(number: int) -> str:
    """The PIN for which a keypad that buffers sends this number, having lost any leading zeros."""
    return str(number).zfill(SHORTEST)


class UnknownCard:
    def __init__(self, people: People) -> None:
        self._people = people
        self._latest: int | None = None
        self._cleared: int | None = None  # the last that proved to be nobody's PIN
        self._pin_expected_at = -math.inf  # by the monotonic clock
        self._checking = threading.Lock()

    @property
    def number(self) -> int | None:
        return self._cleared if self._cleared == self._latest else None

    def expect_pin(self, at: float) -> None:
        self._pin_expected_at = at

    def note(self, number: int, at: float) -> None:
        """Notes a number that is nobody's card, to be shown once it proves to be nobody's PIN.

        The PINs are tried on another thread, so that the next card does not wait.
        """
        if at - self._pin_expected_at < _RETYPING_SECONDS:
            self._latest = None
            return
        self._latest = number
        threading.Thread(target=self._check, args=(number,), name="pins", daemon=True).start()

    def _check(self, number: int) -> None:
        people, code = self._people, str(number).zfill(PASS_NUMBER_DIGITS + SHORTEST)
        with self._checking, suppress(StoreError):
            if number != self._latest:
                return
            holders = people.ids_with_a_pin(_MOST_PINS + 1)
            if holders and claim_of_code(people, code).pin_is_right:
                return
            pin = as_typed(number)
            if len(holders) > _MOST_PINS:
                may_be_a_pin = len(pin) == SHORTEST  # Longer ones seldom fit such a keypad.
            else:
                pins = {pin.zfill(digits) for digits in range(SHORTEST, _MOST_DIGITS + 1)}
                may_be_a_pin = any(is_pin_of(people, *each) for each in product(holders, pins))
            if not may_be_a_pin:
                self._cleared = number

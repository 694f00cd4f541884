"""Card numbers as they are typed and shown: `42:12345` is facility 42, card 12345."""

import re

from pulsegate.errors import InputError

CARD_LIMIT = 2**32
_CARDS_PER_FACILITY = 2**16
_TYPED = re.compile(r"(?:(\d{1,5}) *: *)?(\d{1,10})", re.ASCII)


def parse_card(text: str) -> int:
    if parts := _TYPED.fullmatch(text.strip()):
        facility, card = int(parts[1] or 0), int(parts[2])
        number = facility * _CARDS_PER_FACILITY + card
        if number < CARD_LIMIT and (parts[1] is None or card < _CARDS_PER_FACILITY):
            return number
    raise InputError(
        f"{text!r} is no card number; write facility and card as 42:12345, each up to 65535,"
        f" or one number below {CARD_LIMIT}"
    )


def card_text(number: int) -> str:
    facility, card = divmod(number, _CARDS_PER_FACILITY)
    return f"{facility}:{card}"

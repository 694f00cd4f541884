"""Cards and keys as Wiegand bits, which OSDP carries too."""

from typing import NamedTuple

from pulsegate.access.terms import card_fields, card_number

CARD_BITS = (26, 32, 34, 35, 37)
_SERIAL_BITS = 32  # A card's serial number comes with no parity.
_CORPORATE_BITS = 35  # HID's Corporate 1000
# Of the formats whose card field is longer than 16 bits, its length. The facility comes before it.
_LONG_CARD_FIELDS = {35: 20, 37: 19}
_TWO_IN_THREE = int("110" * 11, 2)
ENTER, CLEAR = "#", "*"
KEYS = f"0123456789{CLEAR}{ENTER}"  # A keypad sends each key's place here.


class Frame(NamedTuple):
    word: int  # The first bit that was sent is the highest.
    bits: int

    @classmethod
    def from_bytes(cls, data: bytes, bits: int) -> "Frame":
        return cls(int.from_bytes(data) >> max(8 * len(data) - bits, 0), bits)

    def to_bytes(self) -> bytes:
        """The frame's bits as bytes, left-aligned as OSDP has them."""
        return (self.word << (-self.bits % 8)).to_bytes((self.bits + 7) // 8)


def card_frame(number: int, bits: int) -> Frame:
    """What a reader sends for this card, which must fit a format of this length."""
    if bits == _SERIAL_BITS:
        return Frame(number, bits)
    if card_bits := _LONG_CARD_FIELDS.get(bits):
        facility, card = card_fields(number)
        number = facility << card_bits | card
    if bits == _CORPORATE_BITS:
        return Frame(_with_corporate_parity(number), bits)
    # Even parity covers the first half, and odd parity the second. A middle bit is in both.
    first, second = number >> (bits - 2) // 2, number % (1 << (bits - 1) // 2)
    return Frame(_even(first) << (bits - 1) | number << 1 | _odd(second), bits)


def card_in(frame: Frame) -> int | None:
    """The card's number, or None unless the length is known and every parity holds.

    A facility and a card give the same number in every format. So the bits of a card field beyond
    its 16th go above the facility.
    """
    if frame.bits not in CARD_BITS:
        return None
    if frame.bits == _SERIAL_BITS:  # Noise on one of the two lines gives bits that are all alike.
        return frame.word if 0 < frame.word.bit_count() < frame.bits else None
    parity_bits = 3 if frame.bits == _CORPORATE_BITS else 2
    number = (frame.word >> 1) % (1 << frame.bits - parity_bits)
    if card_bits := _LONG_CARD_FIELDS.get(frame.bits):
        number = card_number(*divmod(number, 1 << card_bits))
    return number if card_frame(number, frame.bits) == frame else None


def key_in(frame: Frame) -> str:
    """The key that a keypad's frame holds, or nothing.

    A key is four bits, or eight of which the first four are the others inverted.
    """
    check, key = divmod(frame.word, 16)
    is_key = frame.bits == 4 or (frame.bits == 8 and check ^ key == 15)
    return KEYS[key : key + 1] if is_key else ""


def _with_corporate_parity(fields: int) -> int:
    """Adds the three parity bits of HID's Corporate 1000 format.

    The second bit and the last each cover two bits in three, and the first covers them all.
    """
    word = fields << 1
    word |= _even(word & _TWO_IN_THREE) << (_CORPORATE_BITS - 2)
    word |= _odd(word & _TWO_IN_THREE << 1)
    return _odd(word) << (_CORPORATE_BITS - 1) | word


def _even(word: int) -> int:
    return word.bit_count() % 2


def _odd(word: int) -> int:
    return 1 - _even(word)

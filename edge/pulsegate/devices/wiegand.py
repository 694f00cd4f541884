"""Cards and keys as Wiegand bits, which OSDP carries too."""

from typing import NamedTuple

CARD_BITS = (26, 34)
ENTER, CLEAR = "#", "*"
KEYS = f"0123456789{CLEAR}{ENTER}"  # A keypad sends each key's place here.


class Frame(NamedTuple):
    word: int  # The first bit that was sent is the highest.
    bits: int

    @classmethod
    def from_bytes(cls, data: bytes, bits: int) -> "Frame":
        return cls(int.from_bytes(data) >> max(8 * len(data) - bits, 0), bits)

    def to_bytes(self) -> bytes:
        """Left-aligned, as OSDP has it."""
        return (self.word << (-self.bits % 8)).to_bytes((self.bits + 7) // 8)


def card_frame(number: int, bits: int) -> Frame:
    """Even parity over the first half, then the number, then odd parity over the second half."""
    first, second = divmod(number, 1 << (bits - 2) // 2)
    word = (first.bit_count() % 2) << (bits - 1) | number << 1 | (1 - second.bit_count() % 2)
    return Frame(word, bits)


def card_in(frame: Frame) -> int | None:
    """None unless it has 26 or 34 bits, and both parities hold."""
    if frame.bits not in CARD_BITS:
        return None
    number = (frame.word >> 1) % (1 << frame.bits - 2)
    return number if card_frame(number, frame.bits) == frame else None


def key_in(frame: Frame) -> str:
    """A key is four bits, or eight of which the first four are the others inverted."""
    check, key = divmod(frame.word, 16)
    is_key = frame.bits == 4 or (frame.bits == 8 and check ^ key == 15)
    return KEYS[key : key + 1] if is_key else ""

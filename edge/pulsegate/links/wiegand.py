"""A card number as the bits that an access panel expects."""


def wiegand(number: int, bits: int) -> bytes:
    """Even parity over the first half, the number, odd parity over the second; left-aligned."""
    half = (bits - 2) // 2
    first, second = divmod(number, 1 << half)
    word = (first.bit_count() % 2) << (bits - 1) | number << 1 | (1 - second.bit_count() % 2)
    return (word << (-bits % 8)).to_bytes((bits + 7) // 8)

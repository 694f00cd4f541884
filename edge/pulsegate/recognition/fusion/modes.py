"""The modes, and the traits of each in the order of its evidence."""

from typing import Literal

ModeName = Literal["sequential", "parallel", "border", "fingerprint"]
MODE_TRAITS: dict[str, tuple[str, ...]] = {
    "sequential": ("fingerprint", "sclera", "ecg"),
    "parallel": ("fingerprint", "sclera", "ecg"),
    "border": ("fingerprint", "face", "iris"),
    "fingerprint": ("fingerprint",),
}
# What commands, tables and samples call each trait.
SAMPLE_NAMES = {
    "fingerprint": "finger",
    "sclera": "eye",
    "ecg": "ecg",
    "face": "face",
    "iris": "iris",
}

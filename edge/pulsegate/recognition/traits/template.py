"""The value that every trait makes of a sample."""

from collections.abc import Mapping
from dataclasses import dataclass

from pulsegate.arrays import Array


@dataclass(frozen=True)
class Template:
    """What is kept of a sample."""

    parts: Mapping[str, Array]
    quality: float  # from 0 to 1
    hint: str = ""  # what would most improve the sample; not stored

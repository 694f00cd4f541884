"""What a person at the door is asked to do."""

from typing import NamedTuple


class Prompt(NamedTuple):
    code: str  # stays the same in every release and language
    text: str

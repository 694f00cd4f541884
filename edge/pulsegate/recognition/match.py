"""What recognition makes of one attempt. People go by their ids."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pulsegate.prompts import Prompt


@dataclass(frozen=True)
class Claim:
    """Who a visitor says that they are."""

    person: str
    has_pin: bool = False  # A PIN was typed.
    pin_is_right: bool = False


@dataclass(frozen=True)
class Match:
    person: str | None = None  # set only if every rule of recognition is met
    live: bool = False
    no_pulse: str = ""  # why the liveness gate did not pass, if it had to
    lacks_only_pulse: bool = False  # The traits did match someone.
    hints: Mapping[str, Prompt] = field(default_factory=dict)  # for each missing or poor trait
    gallery_is_empty: bool = False

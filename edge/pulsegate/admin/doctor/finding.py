"""What one check found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pulsegate.errors import PulsegateError


@dataclass(frozen=True)
class Finding:
    part: str
    state: Literal["ok", "advice", "fault"]
    text: str


class AdviceError(Exception):
    """The part works, but could be better."""


def check(part: str, test: Callable[[], str]) -> Finding:
    try:
        return Finding(part, "ok", test())
    except AdviceError as advice:
        return Finding(part, "advice", str(advice))
    except PulsegateError as fault:
        return Finding(part, "fault", str(fault))

"""The things that the store holds."""

import unicodedata
import uuid
from dataclasses import dataclass
from typing import Self

from pulsegate.errors import InputError

MAX_NAME = 100


@dataclass(frozen=True)
class Person:
    id: str
    name: str

    @classmethod
    def new(cls, name: str) -> Self:
        return cls(uuid.uuid4().hex, tidy_name(name))


@dataclass(frozen=True)
class Listing:
    name: str
    consented_at: str
    samples: dict[str, int]


@dataclass(frozen=True)
class Event:
    at: str
    kind: str
    person: str | None  # None also once the person has been erased
    source: str
    detail: str


def tidy_name(name: str) -> str:
    tidy = unicodedata.normalize("NFC", name).strip()
    unprintable = any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in tidy)
    if not 0 < len(tidy) <= MAX_NAME or unprintable:
        raise InputError(f"a name needs 1 to {MAX_NAME} characters, on one line")
    return " ".join(tidy.split())

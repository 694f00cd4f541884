"""The things that the store holds."""

import unicodedata
import uuid
from dataclasses import dataclass
from typing import Self

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError

MAX_NAME = 100
DURESS = "duress"  # the name under which a duress finger's templates are kept
# Facts about a site: a door's invitation, the last of its events that the station has, and what
# tells a station from its own backups.
MEMBER, DELIVERED, LINEAGE = "site member", "site events delivered", "site lineage"


@dataclass(frozen=True)
class Person:
    id: str
    name: str

    @classmethod
    def new(cls, name: str) -> Self:
        return cls(uuid.uuid4().hex, tidy_name(name))


@dataclass(frozen=True)
class Listing:
    person: Person
    consented_at: str | None
    samples: dict[str, int]
    terms: Terms
    waived: str | None  # the trait that they cannot give
    used_at: str | None

    def report(self) -> dict[str, object]:
        held = {
            name: value for name, value in vars(self).items() if name not in ("person", "terms")
        }
        terms = self.terms.model_dump(mode="json")
        return {"name": self.person.name, **held, **terms, "id": self.person.id}


@dataclass(frozen=True)
class Event:
    at: str
    kind: str
    person: str | None  # None also once the person has been erased
    source: str
    detail: str
    id: int
    door: str  # empty for this one
    person_id: str | None


@dataclass(frozen=True)
class Alarm:
    id: int
    at: str
    kind: str
    person: str | None
    door: str


def tidy_name(name: str, longest: int = MAX_NAME) -> str:
    tidy = unicodedata.normalize("NFC", name).strip()
    unprintable = any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in tidy)
    if not 0 < len(tidy) <= longest or unprintable:
        raise InputError(f"a name needs 1 to {longest} characters, on one line")
    return " ".join(tidy.split())


def fold(text: str) -> str:
    """One spelling for all the ways to type a name."""
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()

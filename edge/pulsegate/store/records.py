"""The people, events and changes that the store holds, and how names are compared."""

import unicodedata
import uuid
from dataclasses import dataclass, field
from typing import Any, Final, Self

from pydantic import BaseModel, ConfigDict

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError

MAX_NAME = 100
ABSENT: Final = False  # In a change, the value of a level, schedule or holiday that does not exist.


@dataclass(frozen=True)
class Person:
    """Someone on the roster, known by their id. Their name may be shared, and may change."""

    id: str
    name: str = field(compare=False)

    @classmethod
    def new(cls, name: str) -> Self:
        return cls(uuid.uuid4().hex, tidy_name(name))


@dataclass(frozen=True)
class Listing:
    person: Person
    terms: Terms
    consented_at: str | None
    samples: dict[str, int]  # the templates that were taken under supervision, by trait
    learned: dict[str, int]  # and those that were learned at the door
    waived: str | None  # the trait that they cannot give
    has_pin: bool
    used_at: str | None

    def report(self) -> dict[str, object]:
        held = dict(vars(self))
        del held["person"], held["terms"]
        terms = self.terms.model_dump(mode="json")
        return {"name": self.person.name, **held, **terms, "id": self.person.id}


@dataclass  # An export makes millions, and a frozen one takes several times as long to make.
class Event:
    at: str
    kind: str
    person: str | None  # their name, which is None once they have been erased
    source: str
    detail: str
    id: int
    door: str  # empty for this one
    person_id: str | None
    # The rest are None in an event that a release before 0.3.0 logged.
    actor: str | None
    reason_code: str | None
    lock_moved: bool | None
    simulated: bool | None
    factors: list[str]  # the traits, `pin` and `card` that carried a grant, since release 0.4.0


class Change(BaseModel):
    """What an event changed, for programs to read. The event's `detail` is only for people.

    The values go by the name of a term, a door rule, a level's group, a schedule or a holiday.
    """

    model_config = ConfigDict(frozen=True)

    door: str = ""  # whose rules or levels changed, or which was added or removed
    new: dict[str, Any] = {}
    # With these the past can be told after the event that gave them has expired. The events of
    # early releases lack some.
    old: dict[str, Any] = {}
    unlogged: tuple[str, ...] = ()  # the terms that changed, but whose values the log may not hold
    is_newcomer: bool = False  # Whoever consented is not on the roster until they are enrolled.

    def as_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


@dataclass(frozen=True)
class Alarm:
    id: int
    at: str
    kind: str
    person: str | None
    door: str
    person_id: str | None


def tidy_name(name: str, longest: int = MAX_NAME) -> str:
    tidy = unicodedata.normalize("NFC", name).strip()
    unprintable = any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in tidy)
    if not 0 < len(tidy) <= longest or unprintable:
        raise InputError(f"a name needs 1 to {longest} characters, on one line")
    return " ".join(tidy.split())


def fold(text: str) -> str:
    """One spelling for all the ways to type a name."""
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()


def search_form(text: str) -> str:
    """A name as a search compares it, without case or accents, so that "jose" finds José."""
    letters = unicodedata.normalize("NFKD", fold(text))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))

"""Field trials and who takes part in them. A participant's rows go when they withdraw."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from pulsegate.errors import NotFoundError
from pulsegate.store.connection import Connection
from pulsegate.store.records import Person

TrialKind = Literal["staged", "observing"]


@dataclass(frozen=True)
class TrialRow:
    id: int
    name: str
    kind: TrialKind
    mode: str
    started: date
    ends: date  # its last day
    stopped: bool
    simulated: bool
    enrolments_tried: int
    enrolments_made: int


@dataclass(frozen=True)
class Participant:
    id: int
    person: Person
    pseudonym: str
    keeps_samples: bool
    consented_at: str


class Trials:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def all(self) -> list[TrialRow]:
        """The newest first."""
        return self._trials("1")

    def unstopped(self) -> TrialRow | None:
        return next(iter(self._trials("NOT stopped")), None)

    def named(self, name: str) -> TrialRow:
        return self._one("name = ?", name.strip())

    def numbered(self, number: int) -> TrialRow:
        return self._one("id = ?", number)

    def participants(self, trial: TrialRow) -> dict[Person, Participant]:
        rows = self._db.query(
            "SELECT participants.id, person, name, pseudonym, keeps_samples, joined_at"
            " FROM participants JOIN people ON people.id = person WHERE trial = ?"
            " ORDER BY folded_name",
            trial.id,
        )
        return {
            (person := Person(person_id, name)): Participant(number, person, alias, bool(keeps), at)
            for number, person_id, name, alias, keeps, at in rows
        }

    def _one(self, test: str, value: object) -> TrialRow:
        if not (found := self._trials(test, value)):
            raise NotFoundError(f"there is no trial {value!r}")
        return found[0]

    def _trials(self, test: str, *values: object) -> list[TrialRow]:
        day = date.fromisoformat
        rows = self._db.query(f"SELECT * FROM trials WHERE {test} ORDER BY id DESC", *values)
        return [
            TrialRow(number, name, kind, mode, day(started), day(ends), *rest)
            for number, name, kind, mode, started, ends, *rest in rows
        ]

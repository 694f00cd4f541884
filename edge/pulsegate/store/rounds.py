"""Rounds, and who has come to each."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from pulsegate.access.case import LocalTime, Round, Turn
from pulsegate.store.connection import Connection
from pulsegate.store.records import fold


class Arrival(NamedTuple):
    person: str  # their id
    at: str
    door: str
    sitting: str = ""


class Rounds:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def all(self) -> list[Round]:
        """The newest come first."""
        return self._rounds("1 ORDER BY rowid DESC")

    def open(self) -> list[Round]:
        return self._rounds("is_open ORDER BY id")

    def served_at(self, door: str, time: LocalTime) -> Round | None:
        """The open round in which every grant at this door counts now.

        With no clock a scheduled round may be running, so it is the one, and it grants nobody.
        """
        here = (each for each in self.open() if door in each.doors)
        return next((e for e in here if not time.now or e.sitting_at(time) is not None), None)

    def turn_of(
        self, person_id: str, door: str, round_id: str | None, time: LocalTime
    ) -> Turn | None:
        """An id of None means the round that the door is serving, and an empty one no round."""
        round_ = self.served_at(door, time) if round_id is None else self.by_id(round_id)
        if not round_:
            return Turn(None) if round_id else None
        sitting = round_.sitting_at(time)
        return Turn(round_, self.has_come(round_.id, person_id, sitting or ""), sitting)

    def by_id(self, round_id: str) -> Round | None:
        return next(iter(self._rounds("id = ?", round_id)), None)

    def named(self, name: str) -> Round | None:
        return next(iter(self._rounds("folded_name = ?", fold(name))), None)

    def put(self, round_: Round) -> None:
        """A round's name, groups and schedule never change."""
        lists = map(json.dumps, (round_.doors, round_.groups, round_.came))
        self._db.query(
            "INSERT INTO rounds (id, name, folded_name, is_open, schedule, doors, groups, came)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
            " SET is_open = excluded.is_open, doors = excluded.doors, came = excluded.came",
            *(round_.id, round_.name, fold(round_.name), round_.is_open, round_.schedule, *lists),
        )

    def delete(self, round_id: str) -> None:
        self._db.query("DELETE FROM rounds WHERE id = ?", round_id)

    def replace_all(self, rounds: Sequence[Round]) -> None:
        """A door takes its station's rounds, and keeps its own arrivals at those that stay."""
        kept = json.dumps([each.id for each in rounds])
        with self._db.transaction():
            self._db.query(
                "DELETE FROM rounds WHERE id NOT IN (SELECT value FROM json_each(?))", kept
            )
            for each in rounds:
                self.put(each)

    def came_by_the_station(self, round_id: str) -> tuple[str, ...]:
        """What came with the round to a door: each arrival's sitting and id, joined."""
        return tuple(json.loads(self._db.value("SELECT came FROM rounds WHERE id = ?", round_id)))

    def has_come(self, round_id: str, person_id: str, sitting: str = "") -> bool:
        here = "SELECT 1 FROM arrivals WHERE round = ?1 AND sitting = ?2 AND person = ?3"
        elsewhere = "SELECT 1 FROM rounds WHERE id = ?1 AND instr(came, json_quote(?2 || ?3))"
        return any(self._db.value(each, round_id, sitting, person_id) for each in (here, elsewhere))

    def who_came(self, round_id: str, sitting: str) -> set[str]:
        """Their ids. A door also knows of those whom its station has told it of."""
        select = "SELECT person FROM arrivals WHERE round = ? AND sitting = ?"
        told = (each for each in self.came_by_the_station(round_id) if each.startswith(sitting))
        here = self._db.column(select, round_id, sitting)
        return {*here, *(each.removeprefix(sitting) for each in told)}

    def who_came_twice(self, round_id: str, sitting: str) -> set[str]:
        select = "SELECT person FROM arrivals WHERE round = ? AND sitting = ?"
        twice = f"{select} GROUP BY person HAVING count(*) > 1"
        return set(self._db.column(twice, round_id, sitting))

    def sittings(self, round_id: str) -> list[str]:
        """Those at which anyone has come, the latest first."""
        select = "SELECT DISTINCT sitting FROM arrivals WHERE round = ? ORDER BY sitting DESC"
        return self._db.column(select, round_id)

    def add_arrival(self, round_id: str, arrival: Arrival) -> None:
        self._db.query("INSERT INTO arrivals VALUES (?, ?, ?, ?, ?)", round_id, *arrival)

    def arrivals(self, round_id: str) -> list[Arrival]:
        """Who has come to any sitting of a round."""
        return self._arrivals("round = ?", round_id)

    def arrivals_of(self, people: Sequence[str], round_id: str, sitting: str) -> list[Arrival]:
        """The arrivals at one sitting of the people with these ids."""
        test = "round = ? AND sitting = ? AND person IN (SELECT value FROM json_each(?))"
        return self._arrivals(test, round_id, sitting, json.dumps(people))

    def _arrivals(self, test: str, *values: object) -> list[Arrival]:
        select = f"SELECT person, at, door, sitting FROM arrivals WHERE {test} ORDER BY at, rowid"
        return [Arrival(*row) for row in self._db.query(select, *values)]

    def _rounds(self, clauses: str, *values: object) -> list[Round]:
        select = f"SELECT id, name, doors, groups, is_open, schedule FROM rounds WHERE {clauses}"
        return [
            Round(
                id=key,
                name=name,
                doors=json.loads(doors),
                groups=json.loads(groups),
                is_open=is_open,
                schedule=schedule,
            )
            for key, name, doors, groups, is_open, schedule in self._db.query(select, *values)
        ]

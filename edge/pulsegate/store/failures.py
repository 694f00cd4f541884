"""The failed attempts that count against a person, a way in or an address."""

import json
from dataclasses import astuple

from pulsegate.access.lockouts import ALLOWED_FAILURES, Failures
from pulsegate.access.timekeeping import Moment
from pulsegate.store.connection import Connection


class FailureCounts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def of(self, subject: str) -> Failures:
        return self._failures("subject = ?", subject).get(subject, Failures())

    def over_the_limit(self) -> dict[str, Failures]:
        return self._failures("count >= ?", ALLOWED_FAILURES)

    def add(self, subject: str, now: Moment) -> None:
        row = (subject, self.of(subject).count + 1, json.dumps(astuple(now)))
        self._db.query("REPLACE INTO failures VALUES (?, ?, ?)", *row)

    def reset(self, subject: str) -> None:
        self._db.query("DELETE FROM failures WHERE subject = ?", subject)

    def reset_all(self, prefix: str = "") -> None:
        self._db.query("DELETE FROM failures WHERE substr(subject, 1, length(?1)) = ?1", prefix)

    def _failures(self, test: str, value: object) -> dict[str, Failures]:
        rows = self._db.query(f"SELECT subject, count, latest FROM failures WHERE {test}", value)
        return {subject: Failures(n, Moment(*json.loads(latest))) for subject, n, latest in rows}

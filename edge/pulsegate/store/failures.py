"""The failed attempts that count against a person, or against a way in."""

import json
from dataclasses import astuple

from pulsegate.access.retries import ALLOWED_FAILURES, Failures
from pulsegate.access.timekeeping import Moment
from pulsegate.store.connection import Connection


class FailureCounts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def count(self, subject: str) -> int:
        return int(self._db.value("SELECT count FROM failures WHERE subject = ?", subject) or 0)

    def over_the_limit(self) -> dict[str, Failures]:
        rows = self._db.query("SELECT * FROM failures WHERE count >= ?", ALLOWED_FAILURES)
        return {subject: Failures(n, Moment(*json.loads(latest))) for subject, n, latest in rows}

    def add(self, subject: str, now: Moment) -> int:
        count, latest = self.count(subject) + 1, json.dumps(astuple(now))
        self._db.query("REPLACE INTO failures VALUES (?, ?, ?)", subject, count, latest)
        return count

    def reset(self, subject: str) -> None:
        self._db.query("DELETE FROM failures WHERE subject = ?", subject)

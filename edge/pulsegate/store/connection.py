"""One connection to SQLite. A transaction is on the disk when it ends."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pulsegate.errors import StoreError

_BUSY_SECONDS = 30
_FLUSH_TRIES = 400  # long enough for a large backup to be read
_NEXT_STEP = {
    sqlite3.SQLITE_FULL: "; free some space",
    sqlite3.SQLITE_IOERR: "; check the disk and its free space",
    sqlite3.SQLITE_CORRUPT: "; it is damaged, so restore a backup",
    sqlite3.SQLITE_NOTADB: "; it is damaged, so restore a backup",
}


class Connection:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.RLock()
        with self._guarded():
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )

    def close(self) -> None:
        with self._turn:
            self._db.close()

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """Holds off other writers, unless DEFERRED. Inside another it joins that one."""
        with self._guarded():
            if self._db.in_transaction:
                yield
                return
            self._db.execute(f"BEGIN {kind}")
            with self._db:
                yield

    def query(self, statement: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first cell of the first row, or None."""
        rows = self.query(statement, *values)
        return rows[0][0] if rows else None

    def run_script(self, script: str) -> None:
        """Unlike `executescript`, this stays inside the transaction."""
        statement = ""
        for line in script.splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                self.query(statement)
                statement = ""

    def fact(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM facts WHERE name = ?", name) or "null")

    def set_fact(self, name: str, value: object) -> None:
        self.query("REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def check(self) -> None:
        """Reads every page, and raises if one is damaged."""
        if (found := self.value("PRAGMA quick_check(1)")) != "ok":
            cause = found.splitlines()[-1] + _NEXT_STEP[sqlite3.SQLITE_CORRUPT]
            raise StoreError(f"cannot use the database {self.path}: {cause}")

    def copy_to(self, path: Path) -> None:
        """As of one moment, while others go on writing."""
        with self._guarded(), closing(sqlite3.connect(path)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            self._db.backup(copy)

    def flush_deleted(self) -> None:
        """The write-ahead log holds the old pages until it is emptied."""
        for _ in range(_FLUSH_TRIES):
            if self.try_flush():
                return
            time.sleep(0.25)
        raise StoreError("deleted, but the old pages stay until another program stops reading")

    def try_flush(self) -> bool:
        """It holds up every writer while it waits for a reader, so it waits only a moment."""
        with self._turn:
            self.query("PRAGMA busy_timeout = 50")
            try:
                return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self.query(f"PRAGMA busy_timeout = {1000 * _BUSY_SECONDS}")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except (sqlite3.Error, OSError) as error:
            step = _NEXT_STEP.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
            raise StoreError(f"cannot use the database {self.path}: {error}{step}") from error

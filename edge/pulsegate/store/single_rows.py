"""Tables of exactly one row, each read as a typed record."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from pulsegate.store.connection import Connection

Record = TypeVar("Record")


@dataclass(frozen=True)
class DoorRecord:
    lockdown: bool
    restored_from: str | None  # when the backup was made, until its roster is confirmed
    running: bool  # still true at the next start after a crash
    last_remote_command: float
    settings_digest: str | None  # of the settings that differ from the defaults; empty if none do
    release_versions: str | None  # of the templates that the last service to run could match


@dataclass(frozen=True)
class BackupRecord:
    sealed_key: str | None  # the key of its backups, under the recovery key
    own_copy: str | None  # the same key, under the home's key
    made_at: str | None
    scheduled_boot: str | None  # The last scheduled one is timed by the uptime of one boot.
    scheduled_uptime: float | None
    in_home_elapsed: float | None  # the stopwatch at the last backup into the home
    set_aside_elapsed: float | None  # the stopwatch when a replaced home was first seen
    stale_up_to: int  # The backups in the home up to this number may hold someone who is erased.
    erased_revision: int  # the roster's revision at the last erasure that this allows for
    stale_elapsed: float | None  # the stopwatch when that was seen; None once they are deleted
    holds_the_account: bool  # The only account is on hold until the restored roster is confirmed.


class SingleRow(Generic[Record]):
    def __init__(self, db: Connection, table: str, record: type[Record]) -> None:
        self._db, self._table, self._record = db, table, TypeAdapter(record)
        self._columns = list(record.__annotations__)

    def read(self) -> Record:
        (row,) = self._db.query(f"SELECT {', '.join(self._columns)} FROM {self._table}")
        return self._record.validate_python(dict(zip(self._columns, row, strict=True)))

    def update(self, **changes: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self._db.query(f"UPDATE {self._table} SET {assignments}", *changes.values())

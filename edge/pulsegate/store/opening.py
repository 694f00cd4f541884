"""Creates a database or brings it up to this release's format. What is refused stays untouched."""

from pathlib import Path

from pulsegate.durable import move, write_whole
from pulsegate.errors import StoreError
from pulsegate.store.chain import Chain
from pulsegate.store.connection import Connection
from pulsegate.store.sealing import Sealer, new_key

FORMAT = 2
_SCRIPTS = Path(__file__).with_name("formats")


def refuse_emptied(path: Path, key: Path) -> None:
    """A key takes its name only after its database is written, so this one has lost everything."""
    if key.exists() and path.exists() and path.stat().st_size == 0:
        raise StoreError(f"the database {path} is empty; restore a backup, or delete it")


def prepare(db: Connection, key: Path) -> Sealer:
    for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        db.query(f"PRAGMA {pragma}")
    draft_key = key.with_suffix(".new")
    if _format(db) == 0:
        _create(db, key, draft_key)
    if _format(db) > FORMAT:
        raise StoreError(f"{db.path} has format {_format(db)}; update Pulsegate")
    if draft_key.exists():
        with db.transaction():
            if draft_key.exists() and not key.exists():
                move(draft_key, key)
    sealer = Sealer.from_file(key)
    with db.transaction("DEFERRED" if _format(db) == FORMAT else "IMMEDIATE"):
        sealer.open(db.value("SELECT key_check FROM state"), *_check_context(_format(db)))
        _migrate(db, sealer)
    db.query("PRAGMA journal_mode = WAL")
    return sealer


def _create(db: Connection, key: Path, draft_key: Path) -> None:
    with db.transaction():
        if _format(db) != 0:  # another process came first
            return
        if not key.exists():
            write_whole(draft_key, new_key())
        sealer = Sealer.from_file(key if key.exists() else draft_key)
        _run_script(db, 1)
        db.query("INSERT INTO state VALUES (?, 0)", b"")
        _migrate(db, sealer)


def _migrate(db: Connection, sealer: Sealer) -> None:
    for number in range(_format(db) + 1, FORMAT + 1):
        _run_script(db, number)
        if number == 2:
            Chain(db, sealer).link_existing()
        db.query("UPDATE state SET key_check = ?", sealer.seal(b"", *_check_context(number)))


def _run_script(db: Connection, number: int) -> None:
    db.run_script((_SCRIPTS / f"{number}.sql").read_text())
    db.query(f"PRAGMA user_version = {number}")


def _check_context(number: int) -> tuple[str, ...]:
    """Naming the format keeps a forged log from being passed off as one that has no chain yet."""
    return ("database",) if number == 1 else ("database", "key", str(number))


def _format(db: Connection) -> int:
    return int(db.value("PRAGMA user_version"))

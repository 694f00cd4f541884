"""Brings a home back from a backup. It lets nobody in until its roster has been confirmed."""

from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from pulsegate.clock import Clock
from pulsegate.durable import move, write_whole
from pulsegate.errors import InputError, StoreError
from pulsegate.home import DATABASE, KEY
from pulsegate.operations.switches import RESTORED
from pulsegate.sources import COMMAND_LINE
from pulsegate.store.archive import read_archive
from pulsegate.store.database import SNAPSHOT, Store
from pulsegate.store.records import LINEAGE, MEMBER

_DATABASE_FILES = (f"{DATABASE}-wal", f"{DATABASE}-shm", DATABASE, KEY)


def restore(
    folder: Path, backup: Path, recovery_key: str, replace: bool, clock: Clock | None = None
) -> dict[str, Any]:
    """Nothing in the folder changes until the whole backup has been read and checked."""
    if not replace and _holds_anyone(folder):
        raise InputError(f"{folder} has a roster; --replace sets it aside")
    with TemporaryDirectory(prefix=SNAPSHOT, dir=folder) as name:
        fresh = Path(name)
        try:
            with backup.open("rb") as file:
                key, about, names = read_archive(file, recovery_key, fresh)
        except (InputError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot restore {backup}: {cause}") from error
        write_whole(fresh / KEY, key)
        with closing(Store(fresh / DATABASE, fresh / KEY, clock)) as store:
            report = _mark_restored(store, about)
        displaced = [each for each in {*_DATABASE_FILES, *names} if (folder / each).exists()]
        if displaced:
            aside = Path(mkdtemp(prefix="replaced-", dir=folder))
            for each in displaced:
                move(folder / each, aside / each)
            report["set_aside"] = str(aside)
        for each in (KEY, *sorted(names, key=lambda each: each == DATABASE)):
            move(fresh / each, folder / each)
    return report


def _mark_restored(store: Store, about: Any) -> dict[str, Any]:
    store.db.check()
    with store.transaction():
        store.db.set_fact(RESTORED, about["made_at"])
        # Its place in a site is out of date: a door joins again, and a station resends everything.
        for fact in (MEMBER, LINEAGE):
            store.db.set_fact(fact, None)
        store.log("restored", None, COMMAND_LINE, f"from a backup of {about['made_at']}")
    now = store.time.now()
    age = now.utc - datetime.fromisoformat(about["made_at"])
    return {
        "made_at": about["made_at"],
        "age_days": round(age.total_seconds() / 86_400, 1),
        "age_is_certain": about["trusted"] and now.trusted,
        "people": [each.person.name for each in store.directory.page()],
    }


def _holds_anyone(folder: Path) -> bool:
    """One that cannot be read may."""
    if not (folder / DATABASE).exists():
        return False
    try:
        with closing(Store(folder / DATABASE, folder / KEY)) as store:
            return store.directory.count() > 0
    except StoreError:
        return True

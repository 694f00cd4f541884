"""Encrypted backups of a whole home, by hand or on a schedule."""

import re
from dataclasses import astuple
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

from pulsegate.access.timekeeping import Moment
from pulsegate.durable import whole_file
from pulsegate.errors import InputError
from pulsegate.home import DATABASE, KEY, SETTINGS, Home
from pulsegate.store.archive import new_recovery_key, write_archive
from pulsegate.store.database import SNAPSHOT, Store

RECOVERY, LAST_BACKUP = "recovery", "last backup"
_LAST_SCHEDULED = "last scheduled backup"


def issue_recovery_key(home: Home, store: Store, source: str) -> str:
    """Backups made before this one still need the key that they were made under."""
    spelt, sealed = new_recovery_key((home.folder / KEY).read_bytes())
    with store.transaction():
        store.db.set_fact(RECOVERY, sealed)
        store.db.set_fact(_LAST_SCHEDULED, None)
        store.log("recovery key issued", None, source)
    return spelt


def write_backup(home: Home, store: Store, file: BinaryIO) -> None:
    """`note_backup` follows once the file is safe."""
    if not (sealed_key := store.db.fact(RECOVERY)):
        raise InputError("there is no recovery key yet; run `pulsegate setup`")
    now, web = store.time.now(), home.settings.web
    with NamedTemporaryFile(prefix=SNAPSHOT, dir=home.folder) as snapshot:
        store.db.copy_to(Path(snapshot.name))
        members = {DATABASE: Path(snapshot.name), SETTINGS: home.folder / SETTINGS}
        for name in (web.certificate, web.private_key, home.settings.mqtt.ca_file):
            if name and (home.folder / name).parent == home.folder:
                members[Path(name).name] = home.folder / name
        about = {"made_at": now.stamp, "trusted": now.trusted}
        write_archive(file, store.sealer, sealed_key, about, members)


def note_backup(store: Store, source: str) -> None:
    with store.transaction():
        store.db.set_fact(LAST_BACKUP, store.time.now().stamp)
        store.log("backup", None, source)


def back_up(home: Home, store: Store, path: Path, source: str) -> None:
    if path.exists():
        raise InputError(f"{path} exists already")
    try:
        with whole_file(path) as file:
            write_backup(home, store, file)
    except OSError as error:
        raise InputError(f"cannot write the backup {path}: {error.strerror}") from error
    note_backup(store, source)


def back_up_if_due(home: Home, store: Store) -> None:
    """After a restart one is due at once, as the time switched off is not known."""
    now, last = store.time.now().moment, store.db.fact(_LAST_SCHEDULED)
    is_recent = (
        last
        and now.same_boot(Moment(*last))
        and now.since(Moment(*last)) < home.settings.backup.every_hours * 3600
    )
    if home.settings.backup.folder and not is_recent:
        back_up_to_folder(home, store, "schedule")
        store.db.set_fact(_LAST_SCHEDULED, astuple(now))


def back_up_to_folder(home: Home, store: Store, source: str) -> Path:
    """Older ones go by their number, never by their date, and only those of this door."""
    folder, door = backup_folder(home), store.sealer.derive("backup name").hex()[:8]
    pattern = re.compile(rf"pulsegate-{door}-(\d+)-[\d-]+\.backup")
    earlier = sorted(
        (int(m[1]), path) for path in folder.iterdir() if (m := pattern.fullmatch(path.name))
    )
    for unfinished in folder.glob(f".pulsegate-{door}-*.part"):
        unfinished.unlink()
    number = earlier[-1][0] + 1 if earlier else 1
    path = folder / f"pulsegate-{door}-{number:06}-{store.time.now().utc.date()}.backup"
    back_up(home, store, path, source)
    for _, old in earlier[: max(len(earlier) + 1 - home.settings.backup.keep, 0)]:
        old.unlink()
    return path


def backup_folder(home: Home) -> Path:
    if not home.settings.backup.folder:
        raise InputError("backup.folder is not set; set it, or name a file")
    folder = Path(home.settings.backup.folder)
    if not folder.is_dir() or folder.stat().st_dev == home.folder.stat().st_dev:
        raise InputError(f"the backup folder {folder} is not on another disk; is that mounted?")
    return folder

"""Encrypted backups of a whole home. None counts, or displaces another, until it is read back."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pulsegate.access.timekeeping import Moment
from pulsegate.durable import move
from pulsegate.errors import InputError, StoreError, TamperedLogError, UnsoundBackupError
from pulsegate.events import EventKind, Origin
from pulsegate.home import DATABASE, KEY, SETTINGS, Home
from pulsegate.people.records import damaged, named
from pulsegate.scratch import scratch_folder
from pulsegate.settings import read_settings
from pulsegate.store.archive import new_recovery_key, read_members, write_archive
from pulsegate.store.database import Store

_SCHEDULE = Origin("schedule")
_FLAWED = "-flawed"  # in the name of a backup that holds damage


class BackupEvent(EventKind):
    RECOVERY_KEY_ISSUED = "recovery key issued"
    BACKUP = "backup"
    RESTORED = "restored"


@dataclass(frozen=True)
class Backup:
    path: Path
    flaws: list[str]  # damage in the home that it has copied, and that does not stop a restore


def issue_recovery_key(home: Home, store: Store, origin: Origin) -> str:
    """Backups made before this one still need the key that they were made under."""
    spelt, sealed = new_recovery_key((home.folder / KEY).read_bytes())
    with store.transaction():
        store.backups.update(sealed_key=sealed, scheduled_boot=None)
        store.log(BackupEvent.RECOVERY_KEY_ISSUED, None, origin)
    return spelt


def back_up(home: Home, store: Store, path: Path, origin: Origin) -> Backup:
    if path.exists():
        raise InputError(f"{path} exists already")
    with _checked_draft(home, store, path, origin) as draft:
        move(draft.path, path)
    return Backup(path, draft.flaws)


def back_up_if_due(home: Home, store: Store) -> Backup | None:
    """After a restart one is due at once, as the time switched off is not known."""
    now, record, wanted = store.time.now().moment, store.backups.read(), home.settings.backup
    last = Moment(record.scheduled_boot or "", record.scheduled_uptime or 0, wall=0)
    if not wanted.folder or (now.same_boot(last) and now.since(last) < wanted.every_hours * 3600):
        return None
    made = back_up_to_folder(home, store, _SCHEDULE)
    store.backups.update(scheduled_boot=now.boot, scheduled_uptime=now.uptime)
    return made


def back_up_to_folder(home: Home, store: Store, origin: Origin) -> Backup:
    """The oldest of this door's make way, by their number and never by their date.

    One that holds damage displaces only its like, so the last sound ones stay.
    """
    folder, door = backup_folder(home), f"pulsegate-{store.sealer.derive('backup name').hex()[:8]}"
    pattern = re.compile(rf"{door}-(\d+)-[\d-]*\d({_FLAWED})?\.backup")
    names = filter(None, (pattern.fullmatch(path.name) for path in folder.iterdir()))
    earlier = sorted((int(name[1]), name[2] or "", folder / name[0]) for name in names)
    for unfinished in folder.glob(f".{door}-*.part"):
        unfinished.unlink()
    number = earlier[-1][0] + 1 if earlier else 1
    stem = f"{door}-{number:06}-{store.time.now().utc.date()}"
    with _checked_draft(home, store, folder / stem, origin) as draft:
        mark = _FLAWED if draft.flaws else ""
        move(draft.path, path := folder / f"{stem}{mark}.backup")
    alike = [old for _, old_mark, old in earlier if old_mark == mark] + [path]
    for old in alike[: -home.settings.backup.keep]:
        old.unlink()
    return Backup(path, draft.flaws)


def backup_folder(home: Home) -> Path:
    if not home.settings.backup.folder:
        raise InputError("backup.folder is not set; set it, or name a file")
    folder = Path(home.settings.backup.folder)
    if not folder.is_dir() or folder.stat().st_dev == home.folder.stat().st_dev:
        raise InputError(f"the backup folder {folder} is not on another disk; is that mounted?")
    return folder


@contextmanager
def _checked_draft(home: Home, store: Store, path: Path, origin: Origin) -> Iterator[Backup]:
    """Gives a draft beside `path` for the caller to name, and logs the backup once it has."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        _write(home, store, draft)
        flaws = _read_back(home, store, draft)
        yield Backup(draft, flaws)
    except OSError as error:
        raise InputError(f"cannot write the backup {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
    with store.transaction():
        store.backups.update(made_at=store.time.now().stamp)
        store.log(BackupEvent.BACKUP, None, origin, "it holds damage" if flaws else "")


def _write(home: Home, store: Store, draft: Path) -> None:
    sealed_key, now, web = store.backups.read().sealed_key, store.time.now(), home.settings.web
    if not sealed_key:
        raise InputError("there is no recovery key yet; run `pulsegate setup`")
    with scratch_folder(home.folder) as scratch:
        store.copy_to(scratch / DATABASE)
        members = {DATABASE: scratch / DATABASE, SETTINGS: home.folder / SETTINGS}
        for name in (web.certificate, web.private_key, home.settings.mqtt.ca_file):
            if name and (home.folder / name).parent == home.folder:
                members[Path(name).name] = home.folder / name
        about = {"made_at": now.stamp, "trusted": now.trusted}
        write_archive(draft, store.sealer, sealed_key, about, members)


def _read_back(home: Home, store: Store, draft: Path) -> list[str]:
    """It goes through the steps of a restore, and returns the flaws that would not stop one."""
    with scratch_folder(home.folder) as scratch:
        try:
            read_members(draft, store.sealer, scratch)
            read_settings(scratch / SETTINGS)
            with closing(Store(scratch / DATABASE, home.folder / KEY, home.clock)) as copy:
                copy.check()
                return _flaws(copy)
        except (InputError, StoreError) as error:
            cause = str(error).replace(f"{scratch}{os.sep}", "")
            raise UnsoundBackupError(cause) from error


def _flaws(copy: Store) -> list[str]:
    flaws = []
    if people := damaged(copy):
        flaws.append(f"a template is damaged for {named(people)}")
    try:
        copy.audit.chain.verify()
    except TamperedLogError as error:
        flaws.append(str(error))
    return flaws

"""Encrypted backups of a whole home. None counts, or displaces another, until it is read back."""

import math
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pulsegate.access.timekeeping import Moment
from pulsegate.errors import InputError, StoreError, TamperedLogError, UnsoundBackupError
from pulsegate.events import EventKind, Origin
from pulsegate.files.durable import files_under, locked, move, scratch_folder, sweep_scratch
from pulsegate.people.records import damaged, named
from pulsegate.store.archive import check_archive, new_recovery_key, write_archive
from pulsegate.store.database import Store
from pulsegate.store.home import DATABASE, KEY, LANGUAGES, SETTINGS, Home, read_settings
from pulsegate.store.sealing import Sealer, new_key
from pulsegate.store.timekeeper import Timekeeper

_RETRY_SECONDS = 3600  # Each try writes a whole copy of the database to the SD card.
_SCHEDULE = Origin("schedule")
_FLAWED = "-flawed"  # in the name of a backup that holds damage
_DOORS_RESERVE_BYTES = 20_000_000  # stay free for the events that come during a backup
_HOUR_SECONDS, _DAY_SECONDS = 3600, 86_400
IN_HOME = "backups"  # the folder in the home for those that have no other disk to go to
SET_ASIDE_PREFIX = "replaced-"  # begins the name of the backup of a home that a restore replaced
SET_ASIDE_DAYS = 14
_STALE_DAYS = 7  # An erasure during one such wait is seen at its end, so may wait twice this.
_OWN_COPY = ("backup", "key")  # the context of its seal


class BackupEvent(EventKind):
    RECOVERY_KEY_ISSUED = "recovery key issued"
    BACKUP = "backup"
    RESTORED = "restored"


@dataclass(frozen=True)
class Backup:
    path: Path
    flaws: list[str]  # damage in the home that it has copied, and that does not stop a restore


class _Kept(NamedTuple):
    number: int
    is_flawed: bool
    path: Path


def issue_recovery_key(store: Store, origin: Origin) -> str:
    """Makes a new recovery key, and returns it for the owner to keep.

    Backups made before this one still need the key that they were made under.
    Later ones are sealed with a new key, so nothing in an earlier backup opens them.
    """
    backup_key = new_key()
    spelt, sealed = new_recovery_key(backup_key)
    own_copy = store.sealer.seal(backup_key, *_OWN_COPY).hex()
    with store.transaction():
        store.backups.update(sealed_key=sealed, own_copy=own_copy)
        store.backups.update(scheduled_boot=None, in_home_elapsed=None)  # One is due at once.
        store.log(BackupEvent.RECOVERY_KEY_ISSUED, None, origin)
    return spelt


def back_up(home: Home, store: Store, path: Path, origin: Origin) -> Backup:
    if path.exists():
        raise InputError(f"{path} exists already")
    with _checked_draft(home, store, path, origin) as draft:
        move(draft.path, path)
    return Backup(path, draft.flaws)


class ScheduledBackups:
    """The service's chore of making a backup when one is due."""

    def __init__(self, home: Home, store: Store) -> None:
        self._home, self._store = home, store
        self._flaws = ""
        self._fault, self._failed_at = "", -math.inf  # the last try's fault, and the uptime then

    def __call__(self, stopping: threading.Event) -> None:
        expire_set_aside(self._home, self._store)
        _expire_stale(self._home, self._store)
        uptime = self._store.time.now().moment.uptime
        if uptime - self._failed_at < _RETRY_SECONDS:
            raise StoreError(self._fault)
        try:
            made = back_up_if_due(self._home, self._store)
        except StoreError as fault:  # A missing stick is an InputError, and costs no copy.
            self._fault, self._failed_at = str(fault), uptime
            raise
        if made:
            self._flaws = "; ".join(made.flaws)
        if self._flaws:
            raise StoreError(f"the last backup holds damage: {self._flaws}")


def back_up_if_due(home: Home, store: Store) -> Backup | None:
    """Makes the scheduled backup, if one is due.

    After a restart one is due at once, as the time switched off is not known.
    """
    now, record, wanted = store.time.now().moment, store.backups.read(), home.settings.backup
    if not wanted.folder:
        return _back_up_into_the_home_if_due(home, store)
    last = Moment(record.scheduled_boot or "", record.scheduled_uptime or 0, wall=0)
    if now.same_boot(last) and now.since(last) < wanted.every_hours * _HOUR_SECONDS:
        return None
    made = back_up_to_folder(home, store, _SCHEDULE)
    store.backups.update(scheduled_boot=now.boot, scheduled_uptime=now.uptime)
    if not made.flaws:
        _delete_those_in_the_home(home, store)
    return made


def expire_set_aside(home: Home, store: Store) -> None:
    """Deletes the backups of a replaced home in time, as they hold people who were erased since."""
    in_home = home.folder.glob(f"{IN_HOME}/pulsegate-*.backup")
    files = [
        *home.folder.glob(f"{SET_ASIDE_PREFIX}????????.backup"),
        *(path for path in in_home if not path.name.startswith(_name_of_the_door(store))),
    ]
    since, now = store.backups.read().set_aside_elapsed, store.time.elapsed()
    if files and since is None:
        store.backups.update(set_aside_elapsed=now)
    elif since is not None and now - since >= SET_ASIDE_DAYS * _DAY_SECONDS:
        for path in files:
            path.unlink()
        store.backups.update(set_aside_elapsed=None)


def _expire_stale(home: Home, store: Store) -> None:
    """Deletes the home's backups from before an erasure in time, even if none displaces them."""
    kept, record, now = _those_in_the_home(home, store), store.backups.read(), store.time.elapsed()
    if record.stale_elapsed is None:
        if (revision := store.changes.last_erasure()) > record.erased_revision:
            up_to = kept[-1].number if kept else 0
            store.backups.update(stale_up_to=up_to, erased_revision=revision, stale_elapsed=now)
    elif now - record.stale_elapsed >= _STALE_DAYS * _DAY_SECONDS:
        for each in kept:
            if each.number <= record.stale_up_to:
                each.path.unlink()
        if kept and kept[-1].number <= record.stale_up_to:
            store.backups.update(in_home_elapsed=None)  # None is left, so one is due at once.
        store.backups.update(stale_elapsed=None)


def back_up_to_folder(home: Home, store: Store, origin: Origin) -> Backup:
    return _add_to(backup_folder(home), home.settings.backup.keep, home, store, origin)


def _back_up_into_the_home_if_due(home: Home, store: Store) -> Backup | None:
    """Makes a backup inside the home, if one is due.

    Only a few are kept, so a restart makes none: three power cuts would displace them all.
    """
    record, wanted, now = store.backups.read(), home.settings.backup, store.time.elapsed()
    if not wanted.keep_in_home:
        _delete_those_in_the_home(home, store)
        return None
    last = -math.inf if record.in_home_elapsed is None else record.in_home_elapsed
    if not record.sealed_key or now - last < wanted.every_hours * _HOUR_SECONDS:
        return None
    (home.folder / IN_HOME).mkdir(mode=0o700, exist_ok=True)
    made = _add_to(home.folder / IN_HOME, wanted.keep_in_home, home, store, _SCHEDULE)
    store.backups.update(in_home_elapsed=now)
    return made


def _delete_those_in_the_home(home: Home, store: Store) -> None:
    """Deletes this door's backups inside the home.

    Once no later ones displace them, they would keep erased people for ever.
    """
    for each in _those_in_the_home(home, store):
        each.path.unlink()


def _those_in_the_home(home: Home, store: Store) -> list[_Kept]:
    folder = home.folder / IN_HOME
    return _backups_in(folder, _name_of_the_door(store)) if folder.is_dir() else []


def _name_of_the_door(store: Store) -> str:
    return f"pulsegate-{store.sealer.derive('backup name').hex()[:8]}"


def _add_to(folder: Path, keep: int, home: Home, store: Store, origin: Origin) -> Backup:
    """Makes a backup. The oldest of this door's make way, by their number and never by their date.

    One that holds damage displaces only its like, so the last sound ones stay.
    """
    door = _name_of_the_door(store)
    # Two at once would take the same number, and each would delete the other's draft.
    with locked(home.folder / KEY):
        for unfinished in folder.glob(f".*{door}-*.part"):
            unfinished.unlink()
        earlier = _backups_in(folder, door)
        number = earlier[-1].number + 1 if earlier else 1
        stem = f"{door}-{number:06}-{store.time.now().utc.date()}"
        with _checked_draft(home, store, folder / stem, origin) as draft:
            path = folder / f"{stem}{_FLAWED if draft.flaws else ''}.backup"
            move(draft.path, path)
        alike = [each.path for each in earlier if each.is_flawed == bool(draft.flaws)] + [path]
        for old in alike[:-keep]:
            old.unlink()
    return Backup(path, draft.flaws)


def backup_folder(home: Home) -> Path:
    if not home.settings.backup.folder:
        raise InputError("backup.folder is not set; set it, or name a file")
    folder = Path(home.settings.backup.folder)
    if not folder.is_dir() or _is_on_the_homes_disk(home, folder):
        raise InputError(f"the backup folder {folder} is not on another disk; is that mounted?")
    return folder


def describe_now(timekeeper: Timekeeper) -> dict[str, object]:
    """What a backup that is made now says of itself."""
    now = timekeeper.now()
    return {"made_at": now.stamp, "trusted": now.trusted}


def _backups_in(folder: Path, door: str) -> list[_Kept]:
    """A door's backups in a folder, the oldest first."""
    pattern = re.compile(rf"{door}-(?P<number>\d+)-[\d-]*\d(?P<flawed>{_FLAWED})?\.backup")
    return sorted(
        _Kept(int(name["number"]), bool(name["flawed"]), path)
        for path in folder.iterdir()
        if (name := pattern.fullmatch(path.name))
    )


@contextmanager
def _checked_draft(home: Home, store: Store, path: Path, origin: Origin) -> Iterator[Backup]:
    """Gives a draft beside `path` for the caller to name, and logs the backup once it has."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        flaws = _write_and_read_back(home, store, draft)
        yield Backup(draft, flaws)
    except OSError as error:
        raise StoreError(f"cannot write the backup {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):  # A read-only disk refuses this too, which must not hide the cause.
            draft.unlink()
    with store.transaction():
        store.backups.update(made_at=store.time.now().stamp)
        store.log(BackupEvent.BACKUP, None, origin, "it holds damage" if flaws else "")


def _write_and_read_back(home: Home, store: Store, draft: Path) -> list[str]:
    """Writes a backup to `draft`, and checks that it can be read back.

    It returns the flaws that would not stop a restore, and raises for any that would.
    """
    sealer, sealed_key = _backup_key(store)
    sweep_scratch(home.folder)
    _require_room(home, store.size_bytes(), draft.parent)
    with scratch_folder(home.folder) as snapshot:
        _take_snapshot(home, store, snapshot)
        about, members = describe_now(store.time), {KEY: home.folder / KEY, **files_under(snapshot)}
        write_archive(draft, sealer, sealed_key, about, members)
        try:
            check_archive(draft, sealer, sealed_key, about, members)
            read_settings(snapshot / SETTINGS)
            with closing(Store(snapshot / DATABASE, home.folder / KEY, home.clock)) as copy:
                copy.check()
                return _flaws(copy)
        except (InputError, StoreError) as error:
            cause = str(error).replace(f"{snapshot}{os.sep}", "")
            raise UnsoundBackupError(cause) from error


def _backup_key(store: Store) -> tuple[Sealer, str]:
    """What seals a backup, and its key as the recovery key opens it."""
    record = store.backups.read()
    if not record.sealed_key:
        raise InputError("there is no recovery key yet; run `pulsegate setup`")
    if not record.own_copy:  # The recovery key is from an earlier format, and opens the home's key.
        return store.sealer, record.sealed_key
    return Sealer(store.sealer.open(bytes.fromhex(record.own_copy), *_OWN_COPY)), record.sealed_key


def _require_room(home: Home, database_bytes: int, folder: Path) -> None:
    """Raises InputError unless the disks have room for a backup.

    A backup must not find out by filling the home's disk, as the door would then deny.
    """
    needed = {home.folder: database_bytes + _DOORS_RESERVE_BYTES}
    if _is_on_the_homes_disk(home, folder):
        needed[home.folder] += database_bytes
    else:
        needed[folder] = database_bytes
    for place, size_bytes in needed.items():
        if shutil.disk_usage(place).free < size_bytes:
            megabytes = math.ceil(size_bytes / 1e6)
            raise InputError(f"a backup needs {megabytes:,} MB free in {place}; make room there")


def _is_on_the_homes_disk(home: Home, folder: Path) -> bool:
    return folder.stat().st_dev == home.folder.stat().st_dev


def _take_snapshot(home: Home, store: Store, snapshot: Path) -> None:
    """Copies the database, the settings, and the home's TLS and language files to a folder.

    A TLS file that is missing is the fault of another part, and must not stop the backup.
    """
    store.copy_to(snapshot / DATABASE)
    shutil.copyfile(home.folder / SETTINGS, snapshot / SETTINGS)
    folder, settings = home.folder.resolve(), home.settings
    tls_names = (settings.web.certificate, settings.web.private_key, settings.mqtt.ca_file)
    tls_files = [Path(os.path.normpath(folder / name)) for name in tls_names if name]
    for file in (*tls_files, *folder.glob(f"{LANGUAGES}/*.po")):
        if file.is_relative_to(folder) and file.is_file():
            copy = snapshot / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _flaws(copy: Store) -> list[str]:
    flaws = []
    if people := damaged(copy):
        flaws.append(f"a template is damaged for {named(people)}")
    try:
        copy.audit.chain.verify()
    except TamperedLogError as error:
        flaws.append(str(error))
    return flaws

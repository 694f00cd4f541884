"""Brings a home back from a backup, all or nothing. It admits nobody until that is confirmed."""

import secrets
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pulsegate.admin.backup import BackupEvent
from pulsegate.clock import Clock
from pulsegate.durable import write_whole
from pulsegate.errors import InputError, StoreError
from pulsegate.events import Kind, Origin
from pulsegate.home import DATABASE, DATABASE_COMPANIONS, KEY, finish_replacing, replace_files
from pulsegate.scratch import scratch_folder, sweep_scratch
from pulsegate.store.archive import read_archive, seal_under, write_archive
from pulsegate.store.database import Store
from pulsegate.store.records import Alarm, Person
from pulsegate.store.sealing import Sealer, new_key
from pulsegate.store.site import Membership, Orders, SiteDoor, Standing


@dataclass(frozen=True)
class _Present:
    """What the home that is being replaced knows, and a restore must not undo unseen."""

    may_hold_people: bool = False
    lockdown: bool = False
    alarms: list[Alarm] = field(default_factory=list)
    revoked: set[str] = field(default_factory=set)  # the ids of the erased and the suspended
    invitation: str | None = None  # to the site that it is a door of
    orders: Orders = field(default_factory=Orders)
    site: bytes = b""  # It is the same for every copy of one station.
    doors: list[SiteDoor] = field(default_factory=list)


def restore(
    folder: Path,
    backup: Path,
    recovery_key: str,
    replace: bool,
    origin: Origin,
    clock: Clock | None = None,
) -> dict[str, Any]:
    """Nothing in the folder changes until the whole backup has been read and checked."""
    finish_replacing(folder)
    sweep_scratch(folder)
    present = _read_present(folder)
    if present.may_hold_people and not replace:
        raise InputError(f"{folder} has a roster, or cannot be read; --replace sets it aside")
    with scratch_folder(folder) as scratch:
        (fresh := scratch / "home").mkdir()
        about = _unpack(backup, recovery_key, fresh)
        with closing(Store(fresh / DATABASE, fresh / KEY, clock)) as store:
            store.check()
            report = _mark_restored(store, about, present, origin)
            now = {"made_at": store.time.now().stamp, "trusted": store.time.now().trusted}
        if aside := _set_aside(folder, fresh, recovery_key, now):
            report["set_aside"] = str(folder / aside)
        replace_files(folder, fresh)
    return report


def _unpack(backup: Path, recovery_key: str, into: Path) -> Any:
    try:
        key, about = read_archive(backup, recovery_key, into)
        if not (into / DATABASE).exists():
            raise InputError("it holds no database")
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot restore {backup}: {cause}") from error
    if not (into / KEY).exists():  # A home that was set aside brings its own.
        write_whole(into / KEY, key)
    return about


def _mark_restored(store: Store, about: Any, present: _Present, origin: Origin) -> dict[str, Any]:
    with store.transaction():
        lockdown = present.lockdown or store.door.read().lockdown
        store.door.update(restored_from=about["made_at"], lockdown=lockdown)
        _keep_place_in_site(store, present)
        for alarm in reversed(present.alarms):
            person = alarm.person_id or ""
            is_new = store.alarms.find(alarm.kind, person, alarm.door) is None
            if is_new and store.site.is_member():
                # Its event is lost with the old log, and the station may never have had it.
                store.log(Kind.ALARM, Person(person, "") if person else None, origin, alarm.kind)
            store.alarms.hold(alarm.at, alarm.kind, person, alarm.door)
        store.log(BackupEvent.RESTORED, None, origin, f"from a backup of {about['made_at']}")
    now, listings = store.time.now(), store.people.page()
    age = now.utc - datetime.fromisoformat(about["made_at"])
    return {
        "made_at": about["made_at"],
        "age_days": round(age.total_seconds() / 86_400, 1),
        "age_is_certain": about["trusted"] and now.trusted,
        "people": [each.person.name for each in listings],
        "revoked_since": [
            each.person.name
            for each in listings
            if each.person.id in present.revoked and not each.terms.suspended
        ],
        "lockdown": lockdown,
        "doors": [door.name for door in store.site.doors() if not door.is_removed],
        "joined_as": store.site.door_name(),
    }


def _keep_place_in_site(store: Store, present: _Present) -> None:
    """A door stays in its site, and a station keeps the removals and lockdowns that it ordered."""
    site = store.site
    site.update(lineage=None)
    store.changes.note()
    if present.invitation and not site.has_doors():
        if site.invitation(store.sealer) != present.invitation:
            site.put_invitation(store.sealer, present.invitation)
            site.update(versions="{}", delivered=0, cursors="{}")
        site.update(standing=Membership.MEMBER)
        site.put_orders(present.orders)
    if store.door.read().lockdown and not site.orders().lockdown:
        site.update(own_lockdown=secrets.token_hex(4))
    if present.site == store.sealer.derive("site"):
        for door in present.doors:
            is_known = door.is_removed or site.door(door.id)
            site.put_door(door if is_known else replace(door, standing=Standing.UNKNOWN))


def _set_aside(folder: Path, fresh: Path, recovery_key: str, about: object) -> str | None:
    """The files that are displaced become a backup, which only the recovery key opens.

    It has a key of its own, so that nothing left in the home can read those who are erased later.
    """
    names = {KEY, DATABASE, *DATABASE_COMPANIONS, *(path.name for path in fresh.iterdir())}
    displaced = {name: folder / name for name in sorted(names) if (folder / name).exists()}
    if not displaced:
        return None
    key, name = new_key(), f"replaced-{secrets.token_hex(4)}.backup"
    write_archive(fresh / name, Sealer(key), seal_under(recovery_key, key), about, displaced)
    return name


def _read_present(folder: Path) -> _Present:
    if not ((folder / DATABASE).exists() or (folder / KEY).exists()):
        return _Present()
    present = _Present(may_hold_people=True)
    with suppress(StoreError), closing(Store(folder / DATABASE, folder / KEY)) as store:
        present = _Present(True, store.door.read().lockdown)  # The rest may be beyond reading.
        listings = store.people.page()
        ever = {person for _, person in store.changes.between(0, store.changes.revision(), -1)}
        revoked = ever - {each.person.id for each in listings if not each.terms.suspended}
        present = _Present(bool(listings), present.lockdown, store.alarms.standing(), revoked)
        present = replace(present, site=store.sealer.derive("site"), doors=store.site.doors())
        if store.site.is_member():
            invitation = store.site.invitation(store.sealer)
            present = replace(present, invitation=invitation, orders=store.site.orders())
    return present

"""Brings a home back from a backup, all or nothing. It admits nobody until that is confirmed."""

import dataclasses
import secrets
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from pulsegate.access.widening import Entrant, Widening
from pulsegate.admin.backup import SET_ASIDE_PREFIX, BackupEvent, describe_now
from pulsegate.admin.operators import confirm_operator, has_named_accounts, replace_accounts
from pulsegate.admin.replaced_home import ReplacedHome, read_replaced_home
from pulsegate.admin.restrictions import keep_restrictions, remaining_widenings
from pulsegate.admin.tokens import revoke_token
from pulsegate.devices.clock import Clock
from pulsegate.door.switches import confirm_roster
from pulsegate.errors import InputError
from pulsegate.events import Kind, Origin
from pulsegate.files.durable import (
    files_under,
    removed_if_killed,
    scratch_folder,
    sweep_scratch,
    write_whole,
)
from pulsegate.people.records import named
from pulsegate.people.widening import WideningError, digest_of, read_entrants
from pulsegate.settings import Settings
from pulsegate.store.archive import read_archive, seal_under, write_archive
from pulsegate.store.database import Store
from pulsegate.store.home import (
    DATABASE,
    DATABASE_COMPANIONS,
    KEY,
    SETTINGS,
    finish_replacing,
    read_settings,
    replace_files,
)
from pulsegate.store.operators import FIRST_ADMINISTRATOR
from pulsegate.store.records import Person
from pulsegate.store.sealing import Sealer, new_key
from pulsegate.store.site import Membership, Standing

DROPPED = "These are not in the backup, so the restore takes them off the roster: {}."


class UnconfirmedRestoreError(WideningError):
    """A restore would widen access. Whoever confirms that is also told whom it drops."""

    def __init__(self, found: list[Widening], loss: str) -> None:
        super().__init__(found)
        self.loss = loss


def restore(
    folder: Path,
    backup: Path,
    recovery_key: str,
    replace: bool,
    origin: Origin,
    clock: Clock | None = None,
    as_it_was: bool = False,
    widen: bool | str = False,
) -> dict[str, Any]:
    """Restores a backup into a home's folder.

    Nothing in the folder changes until the whole backup has been read and checked.
    Restrictions made since the backup are kept, unless it is wanted `as_it_was`. Whatever else
    widens access raises UnconfirmedRestoreError, unless `widen` is True or that error's digest.
    """
    finish_replacing(folder)
    sweep_scratch(folder)
    with scratch_folder(folder) as scratch, removed_if_killed(scratch):
        fresh = scratch / "home"
        about = _unpack(backup, recovery_key, fresh)
        replaced = read_replaced_home(folder, spare_key=fresh / KEY)
        with closing(Store(fresh / DATABASE, fresh / KEY, clock)) as store:
            store.check()
            dropped = _not_in_backup(store, replaced)
            loss = DROPPED.format(named(dropped)) if dropped else ""
            if replaced.may_hold_people and not replace:
                refusal = f"{folder} has a roster, or cannot be read; --replace sets it aside"
                raise InputError(f"{refusal}. {loss}" if loss else refusal)
            _mark_restored(store, about["made_at"], replaced, origin)
            _hold_accounts(store, replaced, as_it_was, origin)
            in_backup, widened = read_entrants(store), []
            if replaced.is_copy_of(store):
                settings = _settings_of(fresh)
                if not as_it_was:
                    with store.transaction():
                        keep_restrictions(store, settings, replaced, origin)
                widened = remaining_widenings(store, settings, replaced)
            if widened and widen not in (True, digest_of(widened)):
                raise UnconfirmedRestoreError(widened, loss)
            report = _report(store, about, in_backup, replaced)
            report["widened"] = [each.sentence for each in widened]
            report["dropped"] = [each.name for each in dropped]
            about_replaced = describe_now(store.time)
        if aside := _set_aside(folder, fresh, recovery_key, about_replaced):
            report["set_aside"] = str(folder / aside)
        replace_files(folder, fresh)
    return report


def confirm_at_the_device(store: Store, origin: Origin) -> None:
    """Confirms the roster, and with it an only account that nothing was known against."""
    with store.transaction():
        confirm_roster(store, origin)
        if store.backups.read().holds_the_account and store.operators.by_id(FIRST_ADMINISTRATOR):
            confirm_operator(store, FIRST_ADMINISTRATOR, origin)
        store.backups.update(holds_the_account=False)


def _unpack(backup: Path, recovery_key: str, into: Path) -> Any:
    try:
        key, about = read_archive(backup, recovery_key, into)
        if not (into / DATABASE).exists():
            raise InputError("it holds no database")
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot restore {backup}: {cause}") from error
    if not (into / KEY).exists():  # An earlier format's backup is sealed with the home's key.
        write_whole(into / KEY, key)
    return about


def _settings_of(fresh: Path) -> Settings:
    """The settings that came with a backup, or the defaults if they cannot be read.

    A replaced home may have been set aside with spoilt settings, and must still come back.
    """
    try:
        return read_settings(fresh / SETTINGS)
    except InputError:
        return Settings()


def _not_in_backup(store: Store, replaced: ReplacedHome) -> list[Person]:
    people = (replaced.people or {}).items()
    return [Person(key, each.name) for key, each in people if not store.people.by_id(key)]


def _mark_restored(store: Store, made_at: str, replaced: ReplacedHome, origin: Origin) -> None:
    with store.transaction():
        lockdown = replaced.lockdown or store.door.read().lockdown
        store.door.update(restored_from=made_at, lockdown=lockdown)
        store.passage.update(held_boot=None)  # An `unlock --for` may have been ended since.
        store.backups.update(set_aside_elapsed=None)
        _keep_place_in_site(store, replaced)
        _keep_alarms(store, replaced, origin)
        _keep_tokens_revoked(store, replaced, origin)
        store.log(BackupEvent.RESTORED, None, origin, f"from a backup of {made_at}")


def _keep_place_in_site(store: Store, replaced: ReplacedHome) -> None:
    """Carries the replaced home's place in its site over to the restored one.

    A door stays in its site, and a station keeps the removals and lockdowns that it ordered.
    """
    site = store.site
    store.changes.note()
    if replaced.invitation and not site.has_doors():
        if site.invitation(store.sealer) != replaced.invitation:
            site.put_invitation(store.sealer, replaced.invitation)
            site.update(versions="{}", delivered=0)
        site.update(membership=Membership.MEMBER)
        site.put_orders(replaced.orders)
    if store.door.read().lockdown and not site.orders().lockdown:
        site.update(own_lockdown=secrets.token_hex(4))
    if replaced.is_copy_of(store):
        for door in replaced.doors:
            if door.is_removed or site.door(door.id):
                site.put_door(door)
            else:
                site.put_door(dataclasses.replace(door, standing=Standing.UNKNOWN))


def _keep_alarms(store: Store, replaced: ReplacedHome, origin: Origin) -> None:
    for alarm in reversed(replaced.alarms):
        person_id = alarm.person_id or ""
        is_new = store.alarms.find(alarm.kind, person_id, alarm.door) is None
        if is_new and store.site.is_member():
            # Its event is lost with the old log, and the station may never have had it.
            store.log(Kind.ALARM, Person(person_id, "") if person_id else None, origin, alarm.kind)
        store.alarms.hold(alarm.at, alarm.kind, person_id, alarm.door)


def _keep_tokens_revoked(store: Store, replaced: ReplacedHome, origin: Origin) -> None:
    if replaced.is_copy_of(store) and replaced.token_digests is not None:
        for name, digest in store.tokens.digests().items():
            if digest not in replaced.token_digests:
                revoke_token(store, name, origin)


def _hold_accounts(store: Store, replaced: ReplacedHome, as_it_was: bool, origin: Origin) -> None:
    """Takes the replaced home's accounts if it can, and puts them on hold until they are confirmed.

    A backup cannot know who has left since, and whoever signs in could confirm the roster.
    An only account stays free if the replaced home shows that it has not changed. If nothing is
    known of it, it waits for the roster to be confirmed. Every other needs its own confirmation.
    """
    accounts, is_alone = store.operators.all(), not has_named_accounts(store.operators)
    is_known = replaced.is_copy_of(store) and bool(replaced.operators)
    had_others = any(each.id != FIRST_ADMINISTRATOR for each in replaced.operators)
    with store.transaction():
        store.backups.update(holds_the_account=is_alone and not is_known and not had_others)
        if is_known and not as_it_was:
            replace_accounts(store, replaced.account_rows, origin)
        if not (is_alone and is_known and accounts == replaced.operators):
            for account in store.operators.all():
                store.operators.set_on_hold(account.id, True)


def _report(
    store: Store, about: Any, in_backup: dict[str, Entrant], replaced: ReplacedHome
) -> dict[str, Any]:
    now, since, is_copy = store.time.now(), replaced.people or {}, replaced.is_copy_of(store)
    admitted = {key: each for key, each in in_backup.items() if not each.terms.suspended}
    revoked = replaced.erased | {key for key, each in since.items() if each.terms.suspended}
    changed = {
        key
        for key in (admitted.keys() & since.keys()) - revoked
        if (since[key].terms, since[key].pin_hash) != (admitted[key].terms, admitted[key].pin_hash)
    }
    age = now.utc - datetime.fromisoformat(about["made_at"])
    return {
        "made_at": about["made_at"],
        "age_days": round(age / timedelta(days=1), 1),
        "age_is_certain": about["trusted"] and now.trusted,
        "people": [person.name for person, _ in store.people.with_terms()],
        "compared": is_copy,
        "not_compared": replaced.unread if is_copy else [],
        "revoked_since": [each.name for key, each in admitted.items() if key in revoked],
        "changed_since": [each.name for key, each in admitted.items() if key in changed],
        "tokens": [each.name for each in store.tokens.all()],
        "lockdown": store.door.read().lockdown,
        "operators_on_hold": [each.name for each in store.operators.all() if each.is_on_hold],
        "confirming_frees_the_operator": store.backups.read().holds_the_account,
        "doors": [door.name for door in store.site.doors() if not door.is_removed],
        "joined_as": store.site.door_name(),
    }


def _set_aside(folder: Path, fresh: Path, recovery_key: str, about: object) -> str | None:
    """Saves the files that a restore displaces as a backup, which only the recovery key opens.

    It has a key of its own, so that nothing left in the home can read those who are erased later.
    """
    names = {KEY, DATABASE, *DATABASE_COMPANIONS, *files_under(fresh)}
    displaced = {name: folder / name for name in sorted(names) if (folder / name).exists()}
    if not displaced:
        return None
    key, name = new_key(), f"{SET_ASIDE_PREFIX}{secrets.token_hex(4)}.backup"
    write_archive(fresh / name, Sealer(key), seal_under(recovery_key, key), about, displaced)
    return name

"""The station's list of doors: adding one, removing one, and how each stands."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pulsegate.errors import InputError, NotFoundError
from pulsegate.events import EventKind, Origin
from pulsegate.home import Home
from pulsegate.people.changes import refuse_if_member
from pulsegate.site.messages import HEARTBEAT_SECONDS, Cursors, Invitation, Line, Report
from pulsegate.store.database import Store
from pulsegate.store.records import tidy_name
from pulsegate.store.site import SiteDoor

MAX_DOORS = 2000


class SiteEvent(EventKind):
    DOOR_ADDED = "door added"
    DOOR_REMOVED = "door removed"
    JOINED = "joined a site"
    LEFT = "left the site"
    ROSTER_UPDATED = "roster updated"


def site_id(store: Store) -> str:
    return store.sealer.derive("site").hex()[:12]


def station_key(store: Store) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(store.sealer.derive("station"))


def line_to(store: Store, door_id: str) -> Line:
    return Line(site_id(store), door_id, store.sealer.derive(f"door {door_id}"))


def lineage(store: Store) -> str:
    if not store.site.read().lineage:
        with store.transaction():
            store.site.update(lineage=store.site.read().lineage or secrets.token_hex(8))
    return str(store.site.read().lineage)


def add_door(
    home: Home, store: Store, name: str, groups: Sequence[str], origin: Origin
) -> Invitation:
    name, broker = tidy_name(name, 64), home.settings.mqtt
    refuse_if_member(store)
    if not broker.host:
        raise InputError("set mqtt.host in the settings first")
    authority, door_id = home.broker_authority(), secrets.token_hex(8)
    with store.transaction():
        present = [door.name.casefold() for door in store.site.doors() if not door.removed]
        if name.casefold() in present:
            raise InputError(f"there is a door named {name!r}; remove it first")
        if len(present) >= MAX_DOORS:
            raise InputError(f"a site may have at most {MAX_DOORS} doors")
        store.site.put_door(SiteDoor(door_id, name, list(groups), False, 0, 0, None, None))
        store.log(SiteEvent.DOOR_ADDED, None, origin, f"{name}: {', '.join(groups) or 'everyone'}")
        store.changes.note()
    return Invitation(
        site=site_id(store),
        door=door_id,
        name=name,
        key=line_to(store, door_id).key,
        station_key=station_key(store).public_key().public_bytes_raw(),
        broker=broker,
        authority=authority,
    )


def remove_door(store: Store, name: str, origin: Origin) -> None:
    """Nothing more is sent under its key but the order to erase its roster."""
    with store.transaction():
        wanted = tidy_name(name).casefold()
        found = [d for d in store.site.doors() if d.name.casefold() == wanted and not d.removed]
        if not found:
            raise NotFoundError(f"there is no door named {name!r}")
        store.site.put_door(replace(found[0], removed=True))
        store.log(SiteEvent.DOOR_REMOVED, None, origin, found[0].name)
        store.changes.note()


def last_report(door: SiteDoor) -> Report | None:
    return Report.model_validate_json(door.report) if door.report else None


def note_report(store: Store, door: SiteDoor, report: Report, events: int) -> None:
    """A door that followed this station before a restore must start afresh."""
    theirs = report.cursors
    is_astray = theirs.lineage not in ("", lineage(store))
    noted = replace(
        door,
        epoch=max(door.epoch, theirs.epoch + is_astray),
        events=events,
        report=report.model_copy(update={"events": []}).model_dump_json(),
        heard=store.time.now().moment,
    )
    store.site.put_door(noted)


def cursors(door: SiteDoor) -> Cursors:
    """How far it has come in the epoch that it should be in."""
    report = last_report(door)
    is_current = report and report.cursors.epoch == door.epoch
    return report.cursors if report and is_current else Cursors(epoch=door.epoch)


def standing(store: Store, door: SiteDoor) -> dict[str, Any]:
    now, report = store.time.now().moment, last_report(door)
    silence = round(now.since(door.heard)) if door.heard else None
    is_recent = (
        door.heard and now.same_boot(door.heard) and now.since(door.heard) < 2.5 * HEARTBEAT_SECONDS
    )
    return {
        "name": door.name,
        "groups": door.groups,
        "online": bool(is_recent),
        "silent_seconds": silence,
        "in_step": cursors(door).templates >= store.changes.revision(),
        "changes_behind": store.changes.count_after(cursors(door).terms),
        "enrolments_behind": store.changes.count_after(cursors(door).templates),
        "events_behind": max(report.last_event - door.events, 0) if report else None,
        "health": report.health if report else None,
    }


def site_standing(store: Store) -> list[dict[str, Any]]:
    return [standing(store, door) for door in store.site.doors() if not door.removed]

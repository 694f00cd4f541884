"""The station's list of doors: adding one, removing one, and how each stands."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pulsegate.access.timekeeping import Moment
from pulsegate.errors import InputError, NotFoundError
from pulsegate.home import Home
from pulsegate.site.messages import HEARTBEAT_SECONDS, Cursors, Invitation, Line, Report
from pulsegate.store.database import Store
from pulsegate.store.records import LINEAGE, tidy_name

MAX_DOORS = 2000


@dataclass(frozen=True)
class SiteDoor:
    id: str
    name: str
    groups: list[str]  # none admits everyone
    removed: bool
    epoch: int
    events: int  # the last of its events that is in the station's log
    report: Report | None  # its latest, without the events
    heard: Moment | None


def site_id(store: Store) -> str:
    return store.sealer.derive("site").hex()[:12]


def station_key(store: Store) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(store.sealer.derive("station"))


def line_to(store: Store, door_id: str) -> Line:
    return Line(site_id(store), door_id, store.sealer.derive(f"door {door_id}"))


def lineage(store: Store) -> str:
    if not (known := store.db.fact(LINEAGE)):
        with store.transaction():
            store.db.set_fact(LINEAGE, known := store.db.fact(LINEAGE) or secrets.token_hex(8))
    return str(known)


def add_door(home: Home, store: Store, name: str, groups: Sequence[str], source: str) -> Invitation:
    name, broker = tidy_name(name, 64), home.settings.mqtt
    store.refuse_if_member()
    if not broker.host:
        raise InputError("set mqtt.host in the settings first")
    authority, door_id = home.broker_authority(), secrets.token_hex(8)
    with store.transaction():
        present = [door.name.casefold() for door in all_doors(store) if not door.removed]
        if name.casefold() in present:
            raise InputError(f"there is a door named {name!r}; remove it first")
        if len(present) >= MAX_DOORS:
            raise InputError(f"a site may have at most {MAX_DOORS} doors")
        insert = "INSERT INTO doors (id, name, groups) VALUES (?, ?, ?)"
        store.db.query(insert, door_id, name, json.dumps(groups))
        store.log("door added", None, source, f"{name}: {', '.join(groups) or 'everyone'}")
        store.next_revision()
    return Invitation(
        site=site_id(store),
        door=door_id,
        name=name,
        key=line_to(store, door_id).key,
        station_key=station_key(store).public_key().public_bytes_raw(),
        broker=broker,
        authority=authority,
    )


def remove_door(store: Store, name: str, source: str) -> None:
    """Nothing more is sent under its key but the order to erase its roster."""
    with store.transaction():
        wanted = tidy_name(name).casefold()
        found = [d for d in all_doors(store) if d.name.casefold() == wanted and not d.removed]
        if not found:
            raise NotFoundError(f"there is no door named {name!r}")
        store.db.query("UPDATE doors SET removed = 1 WHERE id = ?", found[0].id)
        store.log("door removed", None, source, found[0].name)
        store.next_revision()


def all_doors(store: Store, door_id: str | None = None) -> list[SiteDoor]:
    test, values = ("id = ?", [door_id]) if door_id else ("1", [])
    return [
        SiteDoor(
            number,
            name,
            json.loads(groups),
            bool(removed),
            epoch,
            events,
            report and Report.model_validate_json(report),
            heard and Moment(*json.loads(heard)),
        )
        for number, name, groups, removed, epoch, events, report, heard in store.db.query(
            f"SELECT * FROM doors WHERE {test} ORDER BY name", *values
        )
    ]


def note_report(store: Store, door: SiteDoor, report: Report, events: int) -> None:
    """A door that followed this station before a restore must start afresh."""
    theirs = report.cursors
    is_astray = theirs.lineage not in ("", lineage(store))
    store.db.query(
        "UPDATE doors SET epoch = ?, events = ?, report = ?, heard = ? WHERE id = ?",
        max(door.epoch, theirs.epoch + is_astray),
        events,
        report.model_copy(update={"events": []}).model_dump_json(),
        json.dumps(astuple(store.time.now().moment)),
        door.id,
    )


def cursors(door: SiteDoor) -> Cursors:
    """How far it has come in the epoch that it should be in."""
    is_current = door.report and door.report.cursors.epoch == door.epoch
    return door.report.cursors if door.report and is_current else Cursors(epoch=door.epoch)


def standing(store: Store, door: SiteDoor) -> dict[str, Any]:
    now, later = store.time.now().moment, "SELECT count(*) FROM changes WHERE revision > ?"
    silence = round(now.since(door.heard)) if door.heard else None
    is_recent = (
        door.heard and now.same_boot(door.heard) and now.since(door.heard) < 2.5 * HEARTBEAT_SECONDS
    )
    return {
        "name": door.name,
        "groups": door.groups,
        "online": bool(is_recent),
        "silent_seconds": silence,
        "in_step": cursors(door).templates >= store.roster_revision(),
        "changes_behind": store.db.value(later, cursors(door).terms),
        "enrolments_behind": store.db.value(later, cursors(door).templates),
        "events_behind": max(door.report.last_event - door.events, 0) if door.report else None,
        "health": door.report.health if door.report else None,
    }


def site_standing(store: Store) -> list[dict[str, Any]]:
    return [standing(store, door) for door in all_doors(store) if not door.removed]

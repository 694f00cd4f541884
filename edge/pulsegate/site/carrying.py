"""Carries the protocol's messages in a file, for a door with no network.

The file is a zip archive of the same sealed messages that the broker would pass on.
"""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.files.durable import whole_file
from pulsegate.settings import Settings
from pulsegate.site import field_enrolments, wire
from pulsegate.site.door_home import StoredDoor
from pulsegate.site.doors import find_door
from pulsegate.site.events import SiteEvent
from pulsegate.site.health import DoorHealth
from pulsegate.site.lockdown_orders import obey_lockdown_in
from pulsegate.site.membership import invitation_of
from pulsegate.site.protocol.door import DoorProtocol
from pulsegate.site.protocol.homes import all_news
from pulsegate.site.protocol.messages import (
    FROM_STATION,
    News,
    Status,
    TemplateBatch,
    ToDoor,
    Update,
)
from pulsegate.site.protocol.station import Station
from pulsegate.site.station_home import StoredStation, contact_of
from pulsegate.store.database import Store
from pulsegate.store.site import SiteDoor, SiteTables, Standing
from pulsegate.store.site_exchange import Held
from pulsegate.store.timekeeper import Timekeeper

_LARGEST_MESSAGE_BYTES = 200_000_000
# A stick's FAT32 takes 4.29 GB in one file. The rest is room for all that must not wait.
_TEMPLATE_BUDGET_BYTES = 3_500_000_000
_TO, _FROM = "to", "from"  # These begin the name of a file for a door, and of one from a door.


@dataclass(slots=True)
class Label:
    """The first record of a station's file, which dates it."""

    made_at: float  # by the station's clock
    version: int


@dataclass(slots=True)
class Inventory:
    """What a door holds, so that the station's next file can leave that out."""

    people: dict[str, Held]


@dataclass(frozen=True)
class Written:
    path: Path
    people_left: int  # Their templates did not fit, and follow in a later file.


@dataclass(frozen=True)
class Taken:
    door_id: str
    is_complete: bool
    text: str


def export_for_door(
    store: Store, settings: Settings, name: str, out: Path, origin: Origin
) -> Written:
    """Writes a file for one door, and names it itself if `out` is a folder."""
    door = find_door(store.site, name, Standing.LISTED, Standing.UNKNOWN, Standing.REMOVED)
    return _export_for(store, settings, door, out, origin)


def export_for_kiosks(
    store: Store, settings: Settings, folder: Path, origin: Origin
) -> list[Written]:
    """A file for each door with no network, with those that have yet to hear of their removal."""
    doors = [each for each in store.site.doors() if each.standing is not Standing.FORGOTTEN]
    kiosks = [each for each in doors if each.is_carried]
    if not kiosks:
        raise InputError("no door of this station was added with --offline")
    if not folder.is_dir():
        raise InputError(f"name the door, or give a folder for the files of all; {folder} is none")
    return [_export_for(store, settings, each, folder, origin) for each in kiosks]


def export_for_station(store: Store, settings: Settings, out: Path, origin: Origin) -> Written:
    """Writes this door's file for its station, and names it itself if `out` is a folder."""
    invitation = invitation_of(store)
    if not invitation:
        raise InputError("this door has joined no site; at a station, name the door")
    store.log(SiteEvent.FILE_MADE, None, origin, "for the station")
    home = StoredDoor(store, DoorHealth(store, settings))
    out = _file_in(out, _FROM, invitation.name, invitation.door)
    statuses = DoorProtocol(home, lambda _: None).make_file()
    enrolments = field_enrolments.enrolments_of(store)
    messages = chain(statuses, all_news(home), [Inventory(home.inventory())], enrolments)
    return _write(out, messages, invitation.line.pack)


def files_for_here(store: Store, folder: Path) -> list[Path]:
    """Those that were named by an export to this folder, and are for this door or station."""
    invitation = invitation_of(store)
    found = sorted(folder.glob(f"{_TO}-*-{invitation.door}" if invitation else f"{_FROM}-*"))
    if not found:
        raise InputError(f"{folder} has no file for this {'door' if invitation else 'station'}")
    return found


def _file_in(out: Path, direction: str, door_name: str, door_id: str) -> Path:
    """The name suits any stick's file system, and the id keeps two doors apart."""
    plain = re.sub(r"\W+", "-", door_name, flags=re.ASCII).strip("-")
    return out / f"{direction}-{plain}-{door_id}" if out.is_dir() else out


def _export_for(
    store: Store, settings: Settings, door: SiteDoor, out: Path, origin: Origin
) -> Written:
    line, signer = wire.line_to(store.sealer, door.id), wire.station_key(store)
    station, inventories = _station(store, settings), store.site.inventories

    def messages() -> Iterator[Label | ToDoor]:
        yield Label(store.time.now().moment.wall, store.site.head())
        for message in station.make_file(door.id, inventories.of(door.id)):
            if isinstance(message, Update):  # The door will erase these, and may need them again.
                inventories.drop(door.id, message.withdrawn)
            yield message

    out = _file_in(out, _TO, door.name, door.id)
    written = _write(out, messages(), partial(line.pack, signer=signer))
    store.log(SiteEvent.FILE_MADE, None, origin, f"for {door.name}")
    return written


def take_in(store: Store, settings: Settings, path: Path, origin: Origin) -> Taken:
    """The whole file is checked before any of it is obeyed."""
    try:
        with zipfile.ZipFile(path) as archive:
            if invitation := invitation_of(store):
                return _take_at_door(store, settings, archive, invitation, origin)
            return _take_at_station(store, settings, archive, origin)
    except wire.OtherProtocolError as error:
        maker = "the station"
        if not invitation_of(store):
            _station(store, settings).hear_another_protocol(error.door_id)
            maker = _name_of(store.site, error.door_id)
        raise InputError(f"nothing was taken from {path}: {maker} {wire.OTHER_RELEASE}") from error
    except (zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError) as error:
        raise _not_whole(path) from error


def _take_at_door(
    store: Store,
    settings: Settings,
    archive: zipfile.ZipFile,
    invitation: wire.Invitation,
    origin: Origin,
) -> Taken:
    def read() -> Iterator[Any]:
        return _read(archive, invitation.line, (Label, *FROM_STATION), invitation.station_key)

    # This first reading checks every message, and keeps all but the templates, which are the bulk.
    checked = [each for each in read() if not isinstance(each, TemplateBatch)]
    labels = [each for each in checked if isinstance(each, Label)]
    if len(labels) != 1:
        raise _not_whole(archive.filename)
    home, label = StoredDoor(store, DoorHealth(store, settings)), labels[0]
    if label.version < max(home.state().versions, default=0):
        raise InputError(f"{archive.filename} is older than this door's roster; nothing was taken")
    for each in checked:
        obey_lockdown_in(store, None, each)
    messages = (each for each in read() if not isinstance(each, Label))
    age_seconds = _age_seconds(store.time, label)
    # A first roster is as old as its file, however lately the door joined.
    if not home.person_digests():
        made_elapsed = home.now() - age_seconds
        store.site.update(proved_elapsed=min(made_elapsed, store.site.read().proved_elapsed))
    agrees = DoorProtocol(home, lambda _: None).take_file(messages)
    # A label that was put before the messages of an older file must not renew the roster.
    agrees = agrees and label.version <= max(home.state().versions)
    with store.transaction():
        if agrees and label.made_at > store.site.read().carried_at:
            store.site.update(carried_at=label.made_at)
            home.note_proved(age_seconds)
        store.log(SiteEvent.FILE_TAKEN, None, origin)
    if not store.site.is_member():
        return Taken(invitation.door, True, "this door has left the site, and erased its roster")
    if agrees and not home.lacking():
        return Taken(invitation.door, True, f"the roster has {store.people.count()} people")
    advice = "export from here, import that at the station, and bring a new file"
    if agrees:
        text = f"the templates of {len(home.lacking())} people are still to come; {advice}"
        return Taken(invitation.door, False, text)
    return Taken(invitation.door, False, f"revocations were taken, but not all else; {advice}")


def _age_seconds(timekeeper: Timekeeper, label: Label) -> float:
    """The age of a carried file.

    Without a trusted clock, the file is aged by the last date that is known to have passed.
    """
    now = timekeeper.now()
    return max((now.moment.wall if now.trusted else now.passed) - label.made_at, 0)


def _take_at_station(
    store: Store, settings: Settings, archive: zipfile.ZipFile, origin: Origin
) -> Taken:
    door_id = wire.door_of(next(iter(archive.namelist()), ""))

    def read() -> Iterator[Any]:
        return _read(
            archive,
            wire.line_to(store.sealer, door_id),
            (Status, News, Inventory, field_enrolments.FieldEnrolment),
            None,
        )

    kinds = {type(each) for each in read()}  # This first reading checks every message.
    if Status not in kinds:
        raise _not_whole(archive.filename)
    station, is_complete, before = _station(store, settings), True, store.audit.last_id()
    home, is_latest = StoredStation(store, settings.site), False
    for message in read():
        if isinstance(message, Status):
            was_heard = _is_last_word(store.site, door_id, message)
            is_complete &= station.take_file(door_id, message)
            is_latest = not was_heard and _is_last_word(store.site, door_id, message)
        elif isinstance(message, field_enrolments.FieldEnrolment):
            field_enrolments.receive(store, door_id, message)
        elif is_latest and isinstance(message, News):
            with store.transaction():
                home.take_news(message.items)
        elif is_latest:
            store.site.inventories.replace(door_id, message.people)
    name, count = _name_of(store.site, door_id), store.audit.last_id() - before
    store.log(SiteEvent.FILE_TAKEN, None, origin, f"from {name}")
    if is_complete:
        return Taken(door_id, True, f"{count} new events from {name}")
    advice = "carry it a new file, and bring one back"
    return Taken(door_id, False, f"the station has lost earlier events of {name}; {advice}")


def _is_last_word(site: SiteTables, door_id: str, status: Status) -> bool:
    """Whether the station believes this status of a door that it has not removed."""
    door, believed = site.door(door_id), contact_of(site, door_id).status
    return bool(door and not door.is_removed and believed and believed.session == status.session)


def _name_of(site: SiteTables, door_id: str) -> str:
    door = site.door(door_id)
    return door.name if door else door_id


def _not_whole(name: object) -> InputError:
    return InputError(f"{name} is not a whole file from `pulsegate site export`")


def _station(store: Store, settings: Settings) -> Station:
    return Station(StoredStation(store, settings.site), lambda _, __: None)


def _write(
    path: Path, messages: Iterable[object], pack: Callable[[object], tuple[str, bytes]]
) -> Written:
    """Only templates are ever left out. Revocations, events and news always go."""
    people_left = 0
    with whole_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        for number, message in enumerate(messages):
            is_full = file.tell() >= _TEMPLATE_BUDGET_BYTES
            if is_full and isinstance(message, TemplateBatch):
                people_left += len(message.people)
            elif is_full and isinstance(message, field_enrolments.FieldEnrolment):
                people_left += 1
            else:
                topic, payload = pack(message)
                archive.writestr(f"{topic}.{number}", payload)
    return Written(path, people_left)


def _read(
    archive: zipfile.ZipFile, line: wire.Line, kinds: tuple[type, ...], signer: bytes | None
) -> Iterator[Any]:
    topics = set(map(line.topic, kinds))
    for member in archive.infolist():
        topic = member.filename.rpartition(".")[0]
        if topic not in topics:
            raise InputError(f"{archive.filename} was made for another door, or for the station")
        is_plain = member.compress_type == zipfile.ZIP_STORED
        is_sane = is_plain and member.file_size <= _LARGEST_MESSAGE_BYTES
        message = line.unpack(kinds, topic, archive.read(member), signer) if is_sane else None
        if message is None:
            raise InputError(f"{archive.filename} has been altered or damaged")
        yield message

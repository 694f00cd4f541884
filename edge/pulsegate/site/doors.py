"""The station's list of doors: adding one, changing it, replacing it and removing it."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from pulsegate.access.door_rules import HERE
from pulsegate.door.switches import order_lockdown
from pulsegate.door.warnings import station_admits_everyone
from pulsegate.errors import InputError, NotFoundError
from pulsegate.events import Origin
from pulsegate.people.changes import refuse_if_member
from pulsegate.people.doors import change_rules
from pulsegate.people.groups import set_door_groups
from pulsegate.settings import MqttSettings
from pulsegate.site import wire
from pulsegate.site.events import SiteEvent
from pulsegate.store.database import Store
from pulsegate.store.home import Home
from pulsegate.store.records import Change, fold, tidy_name
from pulsegate.store.site import SiteDoor, SiteTables, Standing

MAX_DOORS = 2000
_MAX_NAME = 64


def find_door(site: SiteTables, name: str, *standings: Standing) -> SiteDoor:
    """Finds a door by name. Among namesakes, the earlier of these standings wins."""
    named = [door for door in site.doors() if fold(door.name) == fold(name)]
    for standing in standings or (Standing.LISTED,):
        for door in named:
            if door.standing is standing:
                return door
    raise NotFoundError(f"there is no door named {name!r}")


def door_by_id(site: SiteTables, door_id: str) -> SiteDoor:
    """Finds a door that has not been removed.

    A page that was drawn before a door was removed must not reach its successor.
    """
    door = site.door(door_id)
    if not door or door.is_removed:
        raise NotFoundError("the site has no such door; it may have been removed or replaced")
    return door


def add_door(
    home: Home,
    store: Store,
    name: str,
    groups: Sequence[str],
    origin: Origin,
    *,
    is_carried: bool = False,
    may_enrol: bool = False,
) -> wire.Invitation:
    """Adds a door for these groups, or with none for everyone. It joins a standing lockdown.

    With the first door the roster becomes a whole site's, so a lock at the station is kept to the
    groups that have a level there.
    """
    door = SiteDoor(
        secrets.token_hex(8), tidy_name(name, _MAX_NAME), is_carried=is_carried, may_enrol=may_enrol
    )
    with store.transaction():
        refuse_if_member(store.site)
        _refuse_unless_room_for(store.site, door)
        store.site.update(sealed_invitation=None)  # It may once have been a door itself.
        is_first = not store.site.has_doors()
        store.site.put_door(door)
        if is_first and station_admits_everyone(store, home.settings):
            change_rules(store, HERE, {"everyone": False}, origin)
        store.door_rules.delete(door.name)
        set_door_groups(store, door.name, groups, origin)
        if store.is_locked_down():
            order_lockdown(store, [door], True)
        detail = f"{door.name}: {', '.join(groups) or 'everyone'}"
        store.log(SiteEvent.DOOR_ADDED, None, origin, detail, change=Change(door=door.name))
        return _invitation(home, store, door)


def change_door(
    store: Store, name: str, groups: Sequence[str] | None, may_enrol: bool | None, origin: Origin
) -> None:
    """Changes a door's entry at the station.

    None leaves a thing as it is. Giving an unknown door its groups adopts it.
    """
    with store.transaction():
        door = find_door(store.site, name, Standing.UNKNOWN, Standing.LISTED)
        if door.standing is Standing.UNKNOWN:
            if groups is None:
                raise InputError(f"the station has lost the groups of {door.name!r}; give them")
            _refuse_unless_room_for(store.site, door)
        enrols = door.may_enrol if may_enrol is None else may_enrol
        store.site.put_door(replace(door, standing=Standing.LISTED, may_enrol=enrols))
        if (
            groups is not None
            and not groups
            and any(store.door_rules.of(door.name).levels.values())
        ):
            # The groups keep their hours.
            change_rules(store, door.name, {"everyone": True}, origin)
        elif groups is not None:
            set_door_groups(store, door.name, groups, origin)
        detail = f"{door.name}: {'may' if enrols else 'may not'} enrol"
        store.log(SiteEvent.DOOR_CHANGED, None, origin, detail)


def replace_door(home: Home, store: Store, name: str, origin: Origin) -> wire.Invitation:
    """The door keeps its name and rules under a new key. The old card gets only its removal."""
    with store.transaction():
        old = find_door(store.site, name)
        store.site.put_door(replace(old, standing=Standing.FORGOTTEN))
        store.site.put_door(door := replace(old, id=secrets.token_hex(8), own_lockdown=""))
        store.log(SiteEvent.DOOR_REPLACED, None, origin, door.name)
        return _invitation(home, store, door)


def remove_door(store: Store, name: str, origin: Origin, forget: bool = False) -> SiteDoor:
    """Removes a door. It stays in the list until it has confirmed, unless it is to be forgotten."""
    with store.transaction():
        present = (Standing.LISTED, Standing.UNKNOWN)
        # A removed door's name may have passed to a new one, which must not go in its place.
        order = (Standing.REMOVED, *present) if forget else (*present, Standing.REMOVED)
        door = find_door(store.site, name, *order)
        if door.standing is Standing.LISTED:
            store.door_rules.delete(door.name)
        door = replace(door, standing=Standing.FORGOTTEN if forget else Standing.REMOVED)
        store.site.put_door(door)
        store.log(SiteEvent.DOOR_REMOVED, None, origin, door.name, change=Change(door=door.name))
    return door


def _refuse_unless_room_for(site: SiteTables, door: SiteDoor) -> None:
    listed = [fold(each.name) for each in site.doors() if each.standing is Standing.LISTED]
    if fold(door.name) in listed:
        raise InputError(f"there is a door named {door.name!r}; replace it, or remove it first")
    if len(listed) >= MAX_DOORS:
        raise InputError(f"a site may have at most {MAX_DOORS} doors")


def _invitation(home: Home, store: Store, door: SiteDoor) -> wire.Invitation:
    broker, site, authority = home.settings.mqtt, home.settings.site, ""
    if door.is_carried:
        broker = MqttSettings()
    elif not broker.host:
        raise InputError("set mqtt.host in the settings first, or pass --offline")
    else:
        authority = home.broker_authority()
        if site.door_username:
            account = {"username": site.door_username, "password": site.door_password}
            broker = broker.model_copy(update=account)
    line = wire.line_to(store.sealer, door.id)
    return wire.Invitation(
        site=line.site,
        door=door.id,
        name=door.name,
        key=line.key,
        station_key=wire.station_key(store).public_key().public_bytes_raw(),
        broker=broker,
        authority=authority,
        mode=home.settings.mode,
    )

"""The API's routes for a station's doors."""

from flask import abort
from pydantic import BaseModel, Field

from pulsegate.admin.permissions import Permission
from pulsegate.errors import InputError
from pulsegate.people.widening import editing_door_groups
from pulsegate.site import commands
from pulsegate.site.doors import change_door, door_by_id
from pulsegate.site.overview import DoorOverview, site_overview
from pulsegate.web.api.operation import operation
from pulsegate.web.api.shapes import Asked, WidenQuery
from pulsegate.web.context import origin, settings, store, the_door

_NOT_CONFIRMED = 504


class SiteDoors(BaseModel):
    doors: list[DoorOverview]


class SiteLockdown(Asked):
    on: bool = Field(strict=True)
    doors: list[str] | None = Field(
        default=None, min_length=1, description="Their ids; null is every door, and the station"
    )


class DoorGroups(Asked):
    groups: list[str] = []
    everyone: bool = Field(default=False, strict=True)


class Confirmed(BaseModel):
    confirmed: list[str] = Field(description="The doors' names. If one is missing, it is a 504")


@operation("GET", "/site/doors", Permission.READ_DOOR)
def list_site_doors() -> SiteDoors:
    """List the station's doors, each with its true state."""
    return SiteDoors(doors=site_overview(store()))


@operation("PUT", "/site/lockdown", Permission.LOCK)
def set_site_lockdown(body: SiteLockdown) -> Confirmed:
    """Start or end a lockdown at every door, or at some."""
    names = [door_by_id(store().site, door_id).name for door_id in body.doors or ()]
    return confirmed(
        commands.lock_down(store(), body.on, origin(), names, shut_door=the_door().shut)
    )


@operation("POST", "/site/doors/<door_id>/unlock", Permission.UNLOCK)
def unlock_site_door(door_id: str) -> Confirmed:
    """Release one door's lock, now or not at all."""
    return confirmed(
        commands.unlock_door(store(), door_by_id(store().site, door_id).name, origin())
    )


@operation("PUT", "/site/doors/<door_id>/groups", Permission.CHANGE_ACCESS)
def set_site_door_groups(door_id: str, query: WidenQuery, body: DoorGroups) -> Confirmed:
    """Change whom a door is for."""
    if bool(body.groups) == body.everyone:
        raise InputError("give either groups or everyone")
    with editing_door_groups(store(), settings(), query.confirmed):
        change_door(store(), door_by_id(store().site, door_id).name, body.groups, None, origin())
    return confirmed(commands.await_roster(store(), "changed here", [door_id]))


def confirmed(confirmation: commands.Confirmation) -> Confirmed:
    if confirmation.unconfirmed:
        abort(_NOT_CONFIRMED, confirmation.text)
    return Confirmed(confirmed=confirmation.confirmed)

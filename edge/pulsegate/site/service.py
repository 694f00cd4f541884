"""Runs a controller as the station or as one of its doors, whichever its store says that it is."""

from contextlib import closing
from functools import partial
from typing import Any

from pulsegate.access.admission import why_closed
from pulsegate.controller.assembly import Controller
from pulsegate.controller.status import live_status
from pulsegate.errors import PulsegateError
from pulsegate.links.broker import Broker
from pulsegate.site.member import Member
from pulsegate.site.replica import membership
from pulsegate.site.station import Station
from pulsegate.store.database import Store

SITE_LINK = "site link"
_STATION_TICK, _DOOR_TICK = 0.05, 0.25


def serve_site(controller: Controller) -> None:
    """It returns when it has no role, or its role changes: a command may do that at any time."""
    if role := _role(controller.store):
        _play(controller, controller.store, role)
    controller.health.report(SITE_LINK, "")


def _role(store: Store) -> object:
    return store.site.read().sealed_invitation or store.site.has_doors()


def _play(controller: Controller, store: Store, role: object) -> None:
    invitation, settings = membership(store), controller.settings.mqtt
    authority = controller.home.broker_authority()
    if invitation and not settings.host:
        settings, authority = invitation.broker, invitation.authority
    if not settings.host:
        raise PulsegateError("this station has doors, but mqtt.host is not set")
    topics = Member.topics(invitation) if invitation else Station.topics(store)
    with closing(Broker(settings, authority, topics)) as broker:
        side = (
            Member(store, invitation, broker.publish, partial(_health, controller, store))
            if invitation
            else Station(store, broker.publish)
        )
        while not controller.stopping.is_set() and _role(store) == role:
            for message in broker.receive(_DOOR_TICK if invitation else _STATION_TICK):
                side.hear(message)
                side.tick()
            side.tick()
            controller.health.report(SITE_LINK, broker.fault)


def _health(controller: Controller, store: Store) -> dict[str, Any]:
    return live_status(controller) | {
        "closed": why_closed(store, controller.settings),
        "clock": store.time.now().witness,
    }

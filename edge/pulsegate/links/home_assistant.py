"""Shows the door in Home Assistant, by MQTT discovery."""

import json
from contextlib import closing
from importlib.metadata import version
from typing import Any

from pulsegate.access.alarms import AlarmKind
from pulsegate.devices.broker import CONNECTED, Broker, Message
from pulsegate.door.handle import DoorHandle
from pulsegate.errors import StoreError
from pulsegate.links.remote_commands import RemoteCommands
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.home import Home
from pulsegate.store.sealing import Sealer

HOME_ASSISTANT_LINK = "Home Assistant link"
_TICK_SECONDS = 0.25
# Home Assistant fills in the action and its own time, which lets the door refuse an old command.
_COMMAND = '{"action": "{{ value }}", "at": {{ now().timestamp() }} }'


def base_topic(sealer: Sealer) -> str:
    return f"pulsegate/{sealer.derive('home assistant').hex()[:12]}"


def serve_home_assistant(door: DoorHandle, home: Home, store: Store) -> None:
    settings, base, published = door.settings, base_topic(store.sealer), None
    commands = RemoteCommands(store, door, settings.home_assistant.remote_open)
    birth = f"{settings.home_assistant.prefix}/status"  # Home Assistant says here that it started.
    offline = Message(f"{base}/availability", b"offline", retained=True)
    authority = home.broker_authority()
    with closing(Broker(settings.mqtt, authority, [f"{base}/command", birth], offline)) as broker:
        try:
            while not door.stopping.is_set():
                for message in broker.receive(_TICK_SECONDS):
                    if message.topic == CONNECTED:
                        commands.forget_the_past()
                    if message.topic in (CONNECTED, birth):
                        _announce(broker, settings, base)
                        published = None
                    else:
                        commands.obey(message)
                state = _state(door, store)
                if state != published:
                    broker.publish(f"{base}/state", json.dumps(state), retained=True)
                    published = state
                door.health.report(HOME_ASSISTANT_LINK, broker.fault)
        finally:
            broker.publish(offline.topic, offline.payload, retained=True)


def _announce(broker: Broker, settings: Settings, base: str) -> None:
    for topic, config in announcements(settings, base).items():
        broker.publish(topic, json.dumps(config) if config else "", retained=True)
    broker.publish(f"{base}/availability", "online", retained=True)


def _state(door: DoorHandle, store: Store) -> dict[str, Any]:
    """A database that cannot be read shows as an alarm, so that the link stays up for a LOCK."""
    try:
        alarms = sorted({each.kind for each in store.alarms.active()})
        last = next(store.audit.latest(1), None)
    except StoreError:
        alarms, last = [AlarmKind.DATABASE_FAULT], None
    event: dict[str, object] = {"kind": "none"}
    if last:
        event = {"kind": last.kind, "id": last.id, "at": last.at}
        if door.settings.home_assistant.names:
            event["person"] = last.person
    live = door.status()
    return {
        "lock": "UNLOCKED" if live["lock"] == "released" else "LOCKED",
        "door": "ON" if live["door_open"] else "OFF",
        "alarm": "ON" if alarms else "OFF",
        "alarms": {"kinds": alarms},
        "event": event,
    }


def announcements(settings: Settings, base: str) -> dict[str, dict[str, Any] | None]:
    """Home Assistant's description of each entity, by its discovery topic.

    None withdraws an entity that this door does not have.
    """
    device, about = f"pulsegate_{base.rpartition('/')[2]}", settings.home_assistant

    def entity(
        key: str, name: str, value: str, attributes: str = "", **more: str
    ) -> dict[str, Any]:
        if attributes:
            more["json_attributes_topic"] = f"{base}/state"
            more["json_attributes_template"] = f"{{{{ value_json.{attributes} | tojson }}}}"
        return {
            "name": name,
            "unique_id": f"{device}_{key}",
            "state_topic": f"{base}/state",
            "value_template": f"{{{{ value_json.{value} }}}}",
            "availability_topic": f"{base}/availability",
            "device": {"identifiers": [device], "name": about.name, "model": "Pulsegate"},
            "origin": {"name": "Pulsegate", "sw_version": version("pulsegate")},
            **more,
        }

    lock = entity(
        "lock", "Lock", "lock", command_topic=f"{base}/command", command_template=_COMMAND
    )
    contact = entity("door", "Door", "door", device_class="door")
    entities = {
        ("lock", "lock"): lock if settings.lock.kind != "none" else None,
        ("binary_sensor", "door"): contact if settings.inputs.contact else None,
        ("binary_sensor", "alarm"): entity(
            "alarm", "Alarm", "alarm", "alarms", device_class="problem"
        ),
        ("sensor", "event"): entity("event", "Last event", "event.kind", "event"),
    }
    return {
        f"{about.prefix}/{platform}/{device}/{key}/config": config
        for (platform, key), config in entities.items()
    }

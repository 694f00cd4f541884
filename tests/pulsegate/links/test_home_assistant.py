import json
import time
from contextlib import ExitStack, closing
from datetime import datetime
from unittest.mock import Mock

import pytest
from jinja2 import Template

from pulsegate.devices.broker import Broker, Message
from pulsegate.errors import StoreError
from pulsegate.links import remote_commands
from pulsegate.service import linked
from pulsegate.settings import MqttSettings
from pulsegate.sim.mosquitto import Mosquitto
from pulsegate.sim.stage import open_stage

pytestmark = pytest.mark.fleet
# From the pages of the MQTT lock, binary sensor and sensor: of their options, those that we use.
SHARED = {
    "name",
    "unique_id",
    "state_topic",
    "value_template",
    "availability_topic",
    "device",
    "origin",
}
SHARED |= {"json_attributes_topic", "json_attributes_template"}
ALLOWED = {
    "lock": {"command_topic", "command_template"},
    "binary_sensor": {"device_class"},
    "sensor": set(),
}


class Hub:
    """Stands in for Home Assistant: keeps the last message of each topic, and renders templates."""

    def __init__(self, client, stage):
        self.client, self.stage, self.seen = client, stage, {}

    def configs(self):
        self.seen |= {message.topic: message.payload for message in self.client.receive(0.05)}
        found = {
            tuple(t.split("/")[1::2]): p for t, p in self.seen.items() if t.endswith("/config")
        }
        return {key: json.loads(payload) for key, payload in found.items() if payload}

    def states(self):
        return {
            name: Template(config["value_template"]).render(value_json=json.loads(state))
            for (_, name), config in self.configs().items()
            if (state := self.seen.get(config["state_topic"]))
        }

    def command(self, age=0):
        template = Template(self.configs()["lock", "lock"]["command_template"])
        return template.render(
            value="UNLOCK", now=lambda: datetime.fromtimestamp(time.time() - age)
        )

    def send(self, payload, until, retained=False):
        """What the door logged of it."""
        store = self.stage.store
        before = store.audit.last_id()
        self.client.publish(self.configs()["lock", "lock"]["command_topic"], payload, retained)
        until(lambda: store.audit.last_id() > before)
        return next(event.detail or event.kind for event in store.audit.latest(1))


@pytest.fixture
def hub(tmp_path, until, monkeypatch):
    monkeypatch.setattr(remote_commands, "_QUIET_SECONDS", 0)
    with ExitStack() as stack:

        def start(extra=""):
            broker = stack.enter_context(closing(Mosquitto(tmp_path)))
            link = f"[mqtt]\nhost = '127.0.0.1'\nport = {broker.port}\n"
            link += "[home_assistant]\nenabled = true\n"
            stage = stack.enter_context(open_stage(1, 60, amend=lambda text: text + link + extra))
            stage.store.time.confirm()
            stack.enter_context(linked(stage.controller))
            client = Broker(MqttSettings(host="127.0.0.1", port=broker.port), "", ["#"])
            hub = Hub(stack.enter_context(closing(client)), stage)
            until(lambda: len(hub.states()) == 4)
            return hub

        yield start


def test_the_entities_follow_the_door_and_remote_opening_is_off(hub, until):
    hub = hub()
    for (platform, _), config in hub.configs().items():
        assert config.keys() <= SHARED | ALLOWED[platform]
        assert hub.seen[config["availability_topic"]] == b"online"
    assert hub.states() == {"lock": "LOCKED", "door": "OFF", "alarm": "OFF", "event": "none"}
    assert hub.send(hub.command(), until) == "remote opening is off"
    hub.stage.bench.switch("contact", closed=False)
    until(lambda: hub.states() == {"lock": "LOCKED", "door": "ON", "alarm": "ON", "event": "alarm"})


def test_only_a_fresh_command_opens_and_only_once(hub, until):
    hub = hub("remote_open = true")
    assert hub.send(hub.command(), until, retained=True) == "it was retained"
    for age in (60, -60):
        assert "stale" in hub.send(hub.command(age), until)
    for payload in ("UNLOCK", '{"action": "UNLOCK", "at": NaN}'):
        assert hub.send(payload, until) != "unlocked"
    assert hub.send(fresh := hub.command(), until) == "unlocked"
    until(lambda: hub.states()["lock"] == "UNLOCKED")
    assert hub.send(hub.command().replace("UNLOCK", "LOCK"), until) == "locked"
    assert hub.send(fresh, until) == "it is repeated"
    until(lambda: [level for _, level in hub.stage.bench.gpio.history(17)] == [0, 1, 0])


def test_a_lock_command_is_obeyed_while_the_database_cannot_be_read(hub, until, monkeypatch):
    def fail(*_):
        raise StoreError("the disk is gone")

    hub = hub("remote_open = true")
    assert hub.send(hub.command(), until) == "unlocked"
    monkeypatch.setattr(hub.stage.store._db, "query", fail)
    until(lambda: hub.states()["alarm"] == "ON", seconds=10)
    topic = hub.configs()["lock", "lock"]["command_topic"]
    hub.client.publish(topic, hub.command().replace("UNLOCK", "LOCK"))
    until(lambda: hub.states()["lock"] == "LOCKED", seconds=10)
    monkeypatch.undo()


def test_an_unlock_from_before_the_database_came_back_is_stale(store, clock, monkeypatch):
    door = Mock()
    commands = remote_commands.RemoteCommands(store, door, may_open=True)
    with monkeypatch.context() as patch:
        patch.setattr(store.time, "now", Mock(side_effect=StoreError("the disk is gone")))
        commands.forget_the_past()
    for unlocks in (0, 1):
        clock.advance(2)
        payload = json.dumps({"action": "UNLOCK", "at": clock.wall - 1}).encode()
        commands.obey(Message("command", payload))
        assert door.unlock.call_count == unlocks

"""A station and doors on real stores, with the test in the broker's place."""

import shutil
from contextlib import ExitStack

import numpy as np
import pytest

from pulsegate.access.case import Request, Way
from pulsegate.admin.backup import back_up, issue_recovery_key
from pulsegate.admin.restore import restore
from pulsegate.devices.broker import CONNECTED, Message
from pulsegate.door.admission import admit
from pulsegate.events import CONTROLLER, SENSORS
from pulsegate.people.terms import amend
from pulsegate.recognition.match import Match
from pulsegate.recognition.traits.template import Template
from pulsegate.service import DECISION_LISTENERS
from pulsegate.site import carrying, membership
from pulsegate.site.doors import add_door
from pulsegate.site.health import DoorHealth
from pulsegate.site.overview import site_overview
from pulsegate.site.presence import listening
from pulsegate.site.sides import DoorSide, StationSide
from pulsegate.store import connection
from pulsegate.store.audit import Search
from pulsegate.store.codec import encode
from pulsegate.store.home import Home
from pulsegate.store.records import Person
from pulsegate.store.templates import StoredTemplate


class Node:
    def __init__(self, site, folder, settings=""):
        self.site, self.folder, self.side, self.is_cut_off = site, folder, None, False
        self.live, self.unlocks, self.running = {"lock": "locked"}, [], ExitStack()
        folder.mkdir(exist_ok=True)
        if settings:
            (folder / "settings.toml").write_text(settings)
        site.nodes.append(self)
        self.open()

    def open(self):
        self.home = Home(self.folder, self.site.clock)
        self.store = self.home.open_store()
        self.running.callback(self.store.close)

    def start(self):
        store, settings = self.store, self.home.settings
        if invitation := membership.invitation_of(store):
            health = DoorHealth(store, settings, lambda: self.live)
            self.side = DoorSide(store, invitation, self.publish, health, self.unlocks.append)
        else:
            self.side = StationSide(store, settings.site, self.publish)
            self.running.enter_context(listening(self.folder))
        self.side.hear(Message(CONNECTED))
        return self

    def stop(self):
        self.side = None
        self.running.close()

    def publish(self, topic, payload, is_retained):
        if not self.is_cut_off:
            self.site.wire.append(Message(topic, payload, is_retained))
            self.site.ever.append(self.site.wire[-1])

    def copy(self):
        self.stop()
        image = shutil.copytree(self.folder, f"{self.folder}-{len(self.site.ever)}")
        self.open(), self.start()
        return image

    def put_back(self, image, start=True):
        self.stop()
        shutil.rmtree(self.folder), shutil.copytree(image, self.folder)
        self.open()
        return start and self.start()

    def back_up(self):
        key = issue_recovery_key(self.store, CONTROLLER)
        back_up(self.home, self.store, path := self.folder.with_suffix(".backup"), CONTROLLER)
        return path, key

    def restore(self, backup, on_a_new_card=False):
        self.stop()
        if on_a_new_card:
            shutil.rmtree(self.folder), self.folder.mkdir()
        restore(self.folder, *backup, True, CONTROLLER, self.site.clock)
        self.open()
        return self

    def names(self):
        return sorted(person.name for person in self.store.people.enrolled())

    def decide(self, person):
        request = Request(Way.SENSORS, SENSORS, match=Match(person=person.id, live=True))
        return admit(self.store, self.home.settings, request, DECISION_LISTENERS)

    def admits(self, person):
        return self.decide(person).granted

    def events(self, door=""):
        found = self.store.audit.find_all(Search())
        return [
            (e.at, e.kind, e.person_id, e.detail, e.actor, e.reason_code, e.lock_moved, e.simulated)
            for e in found
            if e.door == door
        ]

    def alarms(self):
        return sorted((each.kind, each.door) for each in self.store.alarms.active())


class Site:
    def __init__(self, folder, clock):
        self.folder, self.clock = folder, clock
        self.wire, self.ever, self.nodes = [], [], []
        self.station = self.node(
            "station", "[mqtt]\nhost = 'localhost'\n[lock]\nkind = 'none'"
        ).start()

    @property
    def store(self):
        return self.station.store

    def node(self, name, settings=""):
        return Node(self, self.folder / name, settings)

    def add_door(self, name="Lab", groups=("staff",), settings="", **options):
        door = self.node(name, settings)
        door.invitation = add_door(
            self.station.home, self.store, name, groups, CONTROLLER, **options
        )
        membership.join(door.store, door.invitation, False, CONTROLLER)
        return door if options.get("is_carried") else door.start()

    def enrol(self, name, groups=("staff",), version="v1", at=None):
        store, person = (at or self.station).store, Person.new(name)
        with store.transaction():
            store.people.put(person)
            store.people.note_consent(person.id, "2027", None)
            self.add_template(store, person, version=version)
            amend(store, person, {"groups": groups}, CONTROLLER)
        return person

    def add_template(self, store, person, kind="ecg", version="v1", learned=False):
        content = f"ridges of {person.id} {store.templates.revision()}".encode()
        template = encode(Template({"a": np.frombuffer(content, np.uint8)}, 1))
        store.templates.add(person, StoredTemplate(kind, version, "2027", template, learned))

    def deliver(self, message):
        for node in self.nodes:
            if node.side and not node.is_cut_off:
                node.side.hear(message)

    def settle(self, seconds=0):
        self.clock.advance(seconds)
        for _ in range(100):
            for node in self.nodes:
                if node.side:
                    node.side.tick()
            if not self.wire:
                return
            waiting, self.wire = self.wire, []
            for message in waiting:
                self.deliver(message)
        pytest.fail("they never fall quiet")

    def overview(self, name="Lab"):
        return next((each for each in site_overview(self.store) if each.name == name), None)

    def export(self, node, name=None):
        out = self.folder / f"stick-{len(list(self.folder.glob('stick-*')))}"
        if name:
            carrying.export_for_door(node.store, node.home.settings, name, out, CONTROLLER)
        else:
            carrying.export_for_station(node.store, node.home.settings, out, CONTROLLER)
        return out

    def take_in(self, node, stick):
        return carrying.take_in(node.store, node.home.settings, stick, CONTROLLER)


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """These tests make thousands of commits, and cut no power."""
    opened = connection._ThreadConnection.__init__

    def without_syncing(self, path):
        opened(self, path)
        self.sqlite.execute("PRAGMA synchronous = OFF")

    monkeypatch.setattr(connection._ThreadConnection, "__init__", without_syncing)


@pytest.fixture
def site(tmp_path, clock):
    site = Site(tmp_path, clock)
    yield site
    for node in site.nodes:
        node.stop()

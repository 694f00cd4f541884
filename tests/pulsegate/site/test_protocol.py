"""Station and door with the test in the broker's place, free to lose, repeat and forge."""

import random
from contextlib import ExitStack, closing

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.decision import Outcome
from pulsegate.access.switches import confirm_roster
from pulsegate.admin.backup import back_up, issue_recovery_key
from pulsegate.admin.restore import restore
from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER
from pulsegate.home import Home
from pulsegate.links.broker import CONNECTED, Message
from pulsegate.people.identity import erase, rename
from pulsegate.people.pins import claim_of, set_pin
from pulsegate.people.retention import expire
from pulsegate.people.schedules import set_schedule
from pulsegate.people.terms import amend
from pulsegate.recognition.traits.template import Template
from pulsegate.settings import MqttSettings, Settings
from pulsegate.site import batches, replica
from pulsegate.site.doors import add_door, remove_door, site_standing
from pulsegate.site.member import Member, line_of
from pulsegate.site.messages import Entry, TermsBatch
from pulsegate.site.station import Station
from pulsegate.store.audit import Search
from pulsegate.store.codec import encode
from pulsegate.store.records import Person
from pulsegate.store.templates import StoredTemplate

SECRET = b"ridges-and-valleys"


class Site:
    def __init__(self, folder, clock, stack):
        self.clock, self.stack, self.wire, self.ever = clock, stack, [], []
        (folder / "station").mkdir()
        (folder / "station/settings.toml").write_text("[mqtt]\nhost = 'localhost'")
        self.open_station(folder / "station")
        self.door = stack.enter_context(closing(Home(folder / "door", clock).open_store()))
        self.invitation = add_door(self.home, self.store, "Lab", ["Staff"], CONTROLLER)
        replica.join(self.door, self.invitation, False, CONTROLLER)
        self.member = Member(self.door, self.invitation, self.publish, dict, lambda: clock.uptime)

    def open_station(self, folder):
        self.home = Home(folder, self.clock)
        self.store = self.stack.enter_context(closing(self.home.open_store()))
        self.station = Station(self.store, self.publish, lambda: self.clock.uptime)

    def publish(self, topic, payload, retained=False):
        self.wire.append(Message(topic, payload))
        self.ever.append(self.wire[-1])

    def deliver(self, message):
        for side in (self.station, self.member):
            side.hear(message)
            side.tick()

    def settle(self):
        self.deliver(Message(CONNECTED))
        for _ in range(2000):
            if not self.wire:
                return
            self.deliver(self.wire.pop(0))
        pytest.fail("they never fall silent")

    def enrol(self, name, groups=("staff",)):
        person, template = Person.new(name), Template({"a": np.frombuffer(SECRET, np.uint8)}, 1)
        self.store.people.put(person)
        self.store.people.note_consent(person.id, "2027", None)
        self.store.templates.add(person, StoredTemplate("ecg", "v1", "2027", encode(template)))
        amend(self.store, person, {"groups": groups}, CONTROLLER)
        return person

    def names(self):
        return sorted(person.name for person in self.door.people.enrolled())


@pytest.fixture
def site(tmp_path, clock):
    with ExitStack() as stack:
        yield Site(tmp_path, clock, stack)


def test_a_door_gets_its_groups_and_the_broker_learns_nothing(site):
    ada, _ = site.enrol("Adalbert"), site.enrol("Ben", ["guests"])
    set_schedule(site.store, "Office", "mon 08:00-09:00", CONTROLLER)
    assert site_standing(site.store)[0].items() >= {"online": False, "enrolments_behind": 2}.items()
    site.settle()
    assert (site.names(), [*site.door.calendar.schedules()]) == (["Adalbert"], ["Office"])
    assert SECRET in site.door.templates.of(ada.id)[0].content
    assert site_standing(site.store)[0].items() >= {"online": True, "in_step": True}.items()
    seen = b"".join(message.topic.encode() + message.payload for message in site.ever)
    assert not any(word in seen for word in (b"Adalbert", b"Office", b"Lab", ada.id.encode()))
    with pytest.raises(InputError, match="make the change there"):
        erase(site.door, ada, CONTROLLER)


def test_a_pin_and_a_new_name_follow_the_person_to_a_door(site):
    ada = site.enrol("Ada")
    site.settle()
    set_pin(site.store, ada, "480316", CONTROLLER), rename(site.store, ada, "Ada King", CONTROLLER)
    site.settle()
    assert [claim_of(site.door, ada, pin).pin_is_right for pin in ("480316", "480317")] == [
        True,
        False,
    ]
    assert (site.names(), SECRET in site.door.templates.of(ada.id)[0].content) == (
        ["Ada King"],
        True,
    )


def test_no_replay_brings_back_the_revoked_or_the_erased(site):
    ada, ben, cy = map(site.enrol, ("Adalbert", "Ben", "Cy"))
    site.settle()
    erase(site.store, ada, CONTROLLER)
    (
        amend(site.store, ben, {"suspended": True}, CONTROLLER),
        amend(site.store, cy, {"groups": []}, CONTROLLER),
    )
    site.settle()
    for message in list(site.ever):
        site.member.hear(message)
        assert [(e.person.name, e.terms.suspended) for e in site.door.people.page()] == [
            ("Ben", True)
        ]
    assert not any(b"Adalbert" in path.read_bytes() for path in site.door.folder.iterdir())


def test_even_with_the_doors_own_key_nobody_can_forge_a_record(site):
    site.settle()
    reached, entry = replica.cursors(site.door), Entry(revision=99, person="x", name="Eve")
    batch = TermsBatch(epoch=0, after=0, up_to=99, lineage=reached.lineage, entries=[entry])
    for signer, names in (
        (None, []),
        (Ed25519PrivateKey.generate(), []),
        (site.station._signer, ["Eve"]),
    ):
        site.member.hear(Message(*line_of(site.invitation).pack(batch, signer)))
        assert [each.person.name for each in site.door.people.page()] == names


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_broker_does_they_agree_in_the_end(site, clock, seed, monkeypatch):
    monkeypatch.setattr(batches, "_TEMPLATE_BYTES", 100)
    monkeypatch.setattr(batches, "_MOST_ENTRIES", 50)
    rng, gone = random.Random(seed), set()
    with site.store.transaction():
        for number in range(60):
            site.enrol(f"early {number}")
    for step in range(150):
        people = site.store.people.enrolled()
        match rng.randrange(8):
            case 0:
                site.enrol(f"person {step}")
            case 1:
                erase(site.store, rng.choice(people), CONTROLLER)
            case 2:
                if holder := site.store.people.by_badge("1"):
                    amend(site.store, holder, {"badge": None}, CONTROLLER)
                amend(site.store, rng.choice(people), {"badge": "1"}, CONTROLLER)
            case 3:
                site.door.log(Outcome.GRANTED, None, CONTROLLER, str(step))
            case 4:
                del site.wire[:1]
                clock.advance(31)
        here = {entry.person for entry in site.door.people.page()}
        site.deliver(
            site.wire.pop()
            if site.wire and rng.random() < 0.7
            else rng.choice(site.ever or [Message(CONNECTED)])
        )
        now_here = {entry.person for entry in site.door.people.page()}
        assert not gone & now_here
        gone |= here - now_here
    site.settle()
    theirs, ours = (
        [(e.person, e.terms, e.samples) for e in s.people.page()] for s in (site.door, site.store)
    )
    assert theirs == ours
    copied, own = (
        [(e.at, e.kind, e.detail) for e in store.audit.find_all(Search()) if e.door == door]
        for store, door in ((site.store, "Lab"), (site.door, ""))
    )
    assert copied == own
    assert site.store.audit.chain.verify()


def test_an_offline_door_keeps_its_events_and_its_alarm_reaches_the_station(site, clock):
    ada = site.enrol("Ada")
    site.settle()
    site.door.alarms.sound(AlarmKind.DURESS, ada, CONTROLLER)
    clock.advance(days=800)
    expire(site.door, Settings())
    site.settle()
    assert [(a.kind, a.person, a.door) for a in site.store.alarms.standing()] == [
        ("duress", "Ada", "Lab")
    ]
    assert site.names() == ["Ada"]


def test_a_removed_door_erases_its_roster_and_gets_no_more(site):
    site.enrol("Ada")
    site.settle()
    remove_door(site.store, "lab", CONTROLLER)
    site.enrol("Ben")
    site.settle()
    assert (site.names(), replica.membership(site.door), site_standing(site.store)) == (
        [],
        None,
        [],
    )


def test_a_restored_station_sends_nothing_until_confirmed_and_then_everything(site, tmp_path):
    ada, _ = map(site.enrol, ("Ada", "Ben"))
    site.settle()
    key = issue_recovery_key(site.home, site.store, CONTROLLER)
    back_up(site.home, site.store, tmp_path / "backup", CONTROLLER)
    erase(site.store, ada, CONTROLLER), site.enrol("Cy")
    site.settle()
    (tmp_path / "new").mkdir()
    restore(tmp_path / "new", tmp_path / "backup", key, False, CONTROLLER, site.clock)
    site.open_station(tmp_path / "new")
    site.settle()
    assert site.names() == ["Ben", "Cy"]
    erase(site.store, ada, CONTROLLER), site.enrol("Di"), confirm_roster(site.store, CONTROLLER)
    site.settle()
    for message in list(site.ever):
        site.deliver(message)
    assert site.names() == ["Ben", "Di"]


def test_junk_from_the_broker_changes_nothing(site):
    site.enrol("Ada")
    site.settle()
    for genuine in list(site.ever):
        for topic in (genuine.topic, "", "x", "a/b", genuine.topic + "/x"):
            for payload in (b"", genuine.payload[:-1], genuine.payload[::-1]):
                site.deliver(Message(topic, payload))
    assert (site.names(), site.wire) == (["Ada"], [])


def test_tls_is_the_default_off_loopback():
    chosen = [MqttSettings(host=host) for host in ("localhost", "127.0.0.1", "broker.example")]
    assert [(each.uses_tls, each.chosen_port) for each in chosen] == [(False, 1883)] * 2 + [
        (True, 8883)
    ]

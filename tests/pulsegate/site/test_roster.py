"""What reaches a door from the station's roster, and what the broker can do about it."""

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pulsegate.devices.broker import Message
from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER
from pulsegate.people.identity import erase, rename
from pulsegate.people.learning import drop_learned, learned_templates
from pulsegate.people.pins import claim_of, set_pin
from pulsegate.people.schedules import set_schedule
from pulsegate.people.terms import amend
from pulsegate.settings import MqttSettings
from pulsegate.site import digesting, wire
from pulsegate.site.doors import add_door, change_door
from pulsegate.site.protocol import supply
from pulsegate.site.protocol.messages import Entry, Update


def test_a_door_gets_its_groups_and_the_broker_learns_nothing(site):
    ada, _, lab = site.enrol("Adalbert"), site.enrol("Ben", ["guests"]), site.add_door("Laboratory")
    set_schedule(site.store, "Office", "mon 08:00-09:00", CONTROLLER)
    assert site.overview("Laboratory").troubles == ["it has not joined yet"]
    site.settle()
    assert (lab.names(), [*lab.store.calendar.schedules()]) == (["Adalbert"], ["Office"])
    assert lab.store.templates.of(ada.id)[0].content == site.store.templates.of(ada.id)[0].content
    assert site.overview("Laboratory").condition == "Working, locked"
    seen = b"".join(message.topic.encode() + message.payload for message in site.ever)
    assert not any(word in seen for word in (b"Adalbert", b"Office", b"Laborat", ada.id.encode()))
    with pytest.raises(InputError, match="make the change there"):
        erase(lab.store, ada, CONTROLLER)
    amend(site.store, ada, {"suspended": True}, CONTROLLER)
    assert not site.overview("Laboratory").in_step


def test_a_pin_a_name_a_waiver_and_a_passed_on_badge_follow_the_person(site):
    ada, ben, lab = site.enrol("Ada"), site.enrol("Ben"), site.add_door()
    amend(site.store, ben, {"badge": "7", "more_cards": [5]}, CONTROLLER)
    site.settle()
    amend(site.store, ben, {"badge": None, "more_cards": []}, CONTROLLER)
    amend(site.store, ada, {"badge": "7", "card": 5}, CONTROLLER)
    set_pin(site.store, ada, "480316", CONTROLLER), rename(site.store, ada, "Ada King", CONTROLLER)
    site.store.people.note_consent(ada.id, "2027", "sclera")
    site.settle()
    assert claim_of(lab.store.people, ada, "480316").pin_is_right
    assert [each.report() for each in lab.store.people.page()] == [
        each.report() for each in site.store.people.page()
    ]
    assert site.overview().in_step


def test_learned_templates_are_the_doors_own_until_the_station_drops_them(site):
    ada, lab = site.enrol("Ada"), site.add_door()
    site.settle()
    site.add_template(lab.store, ada, learned=True)
    site.add_template(site.store, ada, learned=True)
    site.ever.clear()
    amend(site.store, ada, {"badge": "7"}, CONTROLLER), rename(site.store, ada, "Ida", CONTROLLER)
    site.settle()
    assert not any(message.topic.endswith("templates") for message in site.ever)
    site.add_template(site.store, site.store.people.by_id(ada.id))
    site.settle()
    assert (site.overview().in_step, len(lab.store.templates.of(ada.id))) == (True, 3)
    drop_learned(site.store, ada, CONTROLLER)
    site.settle()
    assert (learned_templates(lab.store.templates, ada), len(lab.store.templates.of(ada.id))) == (
        [],
        2,
    )


def test_a_damaged_template_at_the_station_stops_its_owner_alone(site, sql):
    ada, ben, _ = map(site.enrol, ("Ada", "Ben", "Cy"))
    doors = site.add_door("A"), site.add_door("B")
    site.settle()
    sql("UPDATE templates SET sealed = x'00' WHERE person = ?", ada.id, folder=site.station.folder)
    amend(site.store, ben, {"suspended": True}, CONTROLLER)
    site.settle()
    assert [(door.names(), door.admits(ben)) for door in doors] == [(["Ben", "Cy"], False)] * 2
    assert [(a.kind, a.person) for a in site.store.alarms.active()] == [("unusable record", "Ada")]


@pytest.mark.parametrize(
    "damage",
    [
        'UPDATE people SET terms = \'{"groups": ["staff"]}\'',
        "UPDATE templates SET sealed = x'00'",
        "DELETE FROM door_rules",
        "INSERT INTO people (id, name, folded_name, search_name) VALUES ('x', 'Eve', 'eve', 'eve')",
    ],
)
@pytest.mark.parametrize("is_noticed", [True, False], ids=["by a statement", "by a failing card"])
def test_damage_at_a_door_is_mended(site, sql, damage, is_noticed):
    ada, lab = site.enrol("Ada"), site.add_door()
    amend(site.store, ada, {"suspended": True}, CONTROLLER)
    site.settle()

    def held():
        listings = [each.report() for each in lab.store.people.page()]
        return listings, lab.store.templates.of(ada.id)[0].content, lab.store.door_rules.all()

    before = held()
    if not is_noticed:
        for trigger in ("person_added", "person_changed", "template_changed"):
            sql(f"DROP TRIGGER {trigger}", folder=lab.folder)
    sql(damage, folder=lab.folder)
    assert held() != before
    if not is_noticed:
        sql(sql_of_trigger(site, sql, "person_changed"), folder=lab.folder)
    site.settle(seconds=2)
    site.settle(seconds=2)
    assert (held(), site.overview().in_step) == (before, True)


def sql_of_trigger(site, sql, name):
    return sql("SELECT sql FROM sqlite_schema WHERE name = ?", name, folder=site.station.folder)[0][
        0
    ]


def test_groups_change_in_place_and_trial_data_outlives_a_move_but_not_an_erasure(site, sql):
    ada, _, lab = site.enrol("Ada"), site.enrol("Ben", ["guests"]), site.add_door()
    site.settle()
    trial = (
        "INSERT INTO trials (id, name, kind, mode, started, ends) VALUES (1, '', '', '', '', '')"
    )
    sql(f"{trial}", folder=lab.folder), sql("UPDATE trials SET stopped = 1", folder=lab.folder)
    sql("INSERT INTO participants VALUES (1, 1, ?, 'P1', 0, '')", ada.id, folder=lab.folder)
    for groups, names in ((["guests"], ["Ben"]), ([], ["Ada", "Ben"]), (["guests"], ["Ben"])):
        change_door(site.store, "lab", groups, None, CONTROLLER)
        site.settle()
        assert (lab.names(), lab.admits(ada)) == (names, "Ada" in names)
        assert site.overview().in_step
        assert sql("SELECT count(*) FROM participants", folder=lab.folder) == [(1,)]
    erase(site.store, ada, CONTROLLER)
    site.settle()
    assert sql("SELECT count(*) FROM participants", folder=lab.folder) == [(0,)]
    with pytest.raises(InputError, match="did you mean 'staff'"):
        add_door(site.station.home, site.store, "Hall", ["staf"], CONTROLLER)


def test_a_roster_goes_in_parts(site, monkeypatch):
    monkeypatch.setattr(supply, "MOST_ENTRIES", 4)
    monkeypatch.setattr(supply, "TEMPLATE_BYTES", 300)
    names = sorted(site.enrol(f"P{number}").name for number in range(11))
    lab = site.add_door()
    site.settle()
    assert (lab.names(), site.overview().in_step) == (names, True)


def test_no_replay_or_junk_brings_back_the_revoked_or_the_erased(site, on_disk):
    ada, ben, cy = map(site.enrol, ("Adalbert", "Ben", "Cy"))
    lab = site.add_door()
    site.settle()
    erase(site.store, ada, CONTROLLER), amend(site.store, cy, {"groups": []}, CONTROLLER)
    amend(site.store, ben, {"suspended": True}, CONTROLLER)
    site.settle()
    for genuine in list(site.ever):
        site.deliver(genuine)
        for topic in (genuine.topic, "", "a/b", genuine.topic + "/x"):
            for payload in (b"", genuine.payload[:-1]):
                site.deliver(Message(topic, payload))
        assert [(e.person.name, e.terms.suspended) for e in lab.store.people.page()] == [
            ("Ben", True)
        ]
    assert b"Adalbert" not in on_disk(lab.folder)
    assert site.station.alarms() == []


def test_even_with_the_doors_own_key_nobody_can_forge_a_record(site):
    lab = site.add_door()
    update = Update(version=2**62, entries=(Entry("x", '{"name": "Eve"}', "", False),))
    signers = {None: 0, Ed25519PrivateKey.generate(): 0, wire.station_key(site.store): 1}
    for signer, people in signers.items():
        lab.side.hear(Message(*lab.invitation.line.pack(update, signer)))
        assert lab.store.people.count() == people


def test_tls_is_the_default_off_loopback():
    chosen = [MqttSettings(host=host) for host in ("localhost", "127.0.0.1", "broker.example")]
    assert [(each.uses_tls, each.chosen_port) for each in chosen] == [(False, 1883)] * 2 + [
        (True, 8883)
    ]


def test_the_scrubber_reads_more_at_a_time_in_a_larger_roster(site, monkeypatch):
    read = []
    people = [site.enrol(f"Guest {number}").id for number in range(10)]
    monkeypatch.setattr(digesting, "_MOST_SCRUBS_A_PASS", 2)
    monkeypatch.setattr(digesting, "entry_of", lambda _, digest: read.append(digest.person))
    scrubber = digesting.Scrubber(site.store)
    scrubber.check_some(), scrubber.check_some()
    assert read == sorted(people)

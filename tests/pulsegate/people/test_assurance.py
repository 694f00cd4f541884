"""Those who lack a PIN or a trait are named, and an update locks none of them out."""

import pytest

from pulsegate.access.alarms import AlarmKind
from pulsegate.events import CONTROLLER
from pulsegate.people.assurance import shortfalls
from pulsegate.people.identity import add_person
from pulsegate.people.pins import is_pin_of, set_pin
from pulsegate.people.widening import read_entrants
from pulsegate.settings import Settings
from pulsegate.site.digesting import entry_of
from pulsegate.site.replica import put_entry
from pulsegate.store.templates import StoredTemplate

PIN = "407193"


@pytest.mark.usefixtures("enrolled")
def test_doctor_names_who_has_no_pin_unless_the_door_is_basic(run):
    def advice():
        return next(line for line in run("doctor").out.splitlines() if "PINs" in line)

    run("pin", "Ada", typed=PIN)
    assert "fall back on for Ben;" in advice()
    run("rules", "--assurance", "basic")
    assert "Ben" not in advice()


def test_a_finger_alone_is_held_to_basic_until_it_has_a_second_thing(run, home, people):
    home.mkdir()
    (home / "settings.toml").write_text("mode = 'fingerprint'\n")
    ada = people[0]
    run("enroll", "Ada", "--consent", *(f"--finger={path}" for path in ada.finger[:-1]))
    with_a_thiefs_heart = ("identify", "--finger", ada.finger[-1], "--ecg", people[2].ecg[0])
    assert run(*with_a_thiefs_heart).code == 0
    assert "only basic assurance for Ada" in run("doctor").out
    run("pin", "Ada", typed=PIN)
    assert run(*with_a_thiefs_heart).code == 1
    assert run(*with_a_thiefs_heart, "--pin", PIN, "--json").json["factors"] == [
        "fingerprint",
        "pin",
    ]


def test_a_pin_is_chosen_with_the_enrolment_or_nothing_is_stored(run, people):
    enrol = ("enroll", "Ada", "--consent", *people[0].enrolment(), "--json", "--pin")
    run(*enrol, "123456").assert_refused("too easy")
    assert run("people", "--json").json == []
    assert run(*enrol, PIN).json["has_pin"]


@pytest.mark.parametrize("damaged", [b"", b"\0" * 99], ids=["empty", "zeros"])
def test_a_damaged_pin_travels_as_one_that_nothing_matches(store, sql, damaged):
    ada = add_person(store, "Ada", {}, CONTROLLER).person
    set_pin(store, ada, PIN, CONTROLLER)
    sql("UPDATE people SET sealed_pin = ?", damaged)
    sent = entry_of(store, store.site.digests.of(ada.id))
    with store.transaction():
        put_entry(store, sent)
    assert store.people.listing(ada.id).has_pin
    assert not any(is_pin_of(store.people, ada.id, typed) for typed in (PIN, ""))
    assert read_entrants(store)[ada.id].pin_hash is None


def test_the_doctor_names_a_damaged_pin_and_raises_an_alarm(run, store, sql):
    ada, ben = (add_person(store, name, {}, CONTROLLER).person for name in ("Ada", "Ben"))
    for person in (ada, ben):
        set_pin(store, person, PIN, CONTROLLER)
    sql("UPDATE people SET sealed_pin = ? WHERE id = ?", b"torn", ada.id)
    assert "the PIN of Ada matches nothing" in run("doctor").out
    assert store.alarms.people_with(AlarmKind.UNUSABLE_RECORD) == {ada.id}


def test_the_lists_follow_each_change_and_read_no_template(store):
    def listed():
        found = shortfalls(store, Settings())
        return found.without_a_pin, found.held_to_basic

    ada, ben, _ = (add_person(store, name, {}, CONTROLLER).person for name in ("Ada", "Ben", "Cy"))
    for person, kind, learned in (
        *((ada, kind, False) for kind in ("fingerprint", "sclera", "ecg")),
        *((ben, kind, kind == "ecg") for kind in ("duress", "sclera", "ecg")),
    ):
        store.templates.add(person, StoredTemplate(kind, "1", "2027", b"x", learned))
    assert listed() == ([ada, ben], [ben])
    set_pin(store, ben, PIN, CONTROLLER)
    store.templates.delete(ada.id, store.templates.of(ada.id, "ecg"))
    assert listed() == ([ada], [ada])
    assert store.templates.everyones_things() == {
        each.id: store.templates.things_of(each.id) for each in (ada, ben)
    }
    store.templates._db.query("ALTER TABLE templates RENAME TO out_of_reach")
    assert listed() == ([ada], [ada])

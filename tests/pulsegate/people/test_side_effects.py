"""An edit that lets someone in more easily than it says is listed, and needs confirming."""

from dataclasses import replace

import pytest

from pulsegate.access.door_rules import HERE
from pulsegate.access.widening import widenings
from pulsegate.events import CONTROLLER
from pulsegate.people.doors import change_rules
from pulsegate.people.identity import add_person
from pulsegate.people.pins import remove_pin, set_pin
from pulsegate.people.widening import read_access, read_entrants
from pulsegate.settings import Settings
from pulsegate.store.templates import StoredTemplate, Templates

PIN = "407193"
HELD_TO_BASIC = "Ada is left with too little enrolled for standard assurance, and is held to basic"


@pytest.fixture
def ada(store):
    """She has a finger, an eye and a PIN, and no heart enrolled."""
    ada = add_person(store, "Ada", {}, CONTROLLER).person
    for kind in ("fingerprint", "sclera"):
        store.templates.add(ada, StoredTemplate(kind, "1", "2027", b"x"))
    set_pin(store, ada, PIN, CONTROLLER)
    return ada


def test_one_person_is_read_without_the_whole_roster(store, ada, monkeypatch):
    everyone = read_entrants(store)
    monkeypatch.delattr(Templates, "revisions")
    monkeypatch.delattr(Templates, "everyones_things")
    assert read_entrants(store, [ada.id]) == everyone


@pytest.mark.parametrize(
    ("assurance", "has_a_heart", "is_listed"),
    [("standard", False, True), ("standard", True, False), ("high", False, False)],
)
def test_a_fall_to_basic_assurance_is_a_gain(store, ada, assurance, has_a_heart, is_listed):
    change_rules(store, HERE, {"assurance": assurance}, CONTROLLER)
    if has_a_heart:
        store.templates.add(ada, StoredTemplate("ecg", "1", "2027", b"x"))
    before = read_access(store, Settings())
    remove_pin(store, ada, CONTROLLER)
    found = widenings(before, read_access(store, Settings()))
    assert [each.sentence for each in found] == [HELD_TO_BASIC] * is_listed


def test_a_restore_from_before_a_pin_was_set_needs_confirming(run, store, ada, tmp_path):
    remove_pin(store, ada, CONTROLLER)
    key = run("setup", "--json").json["recovery_key"]
    run("backup", tmp_path / "door.backup")
    set_pin(store, ada, PIN, CONTROLLER)
    store.close()
    restore = ("restore", tmp_path / "door.backup", "--recovery-key", key, "--replace")
    restore += ("--as-it-was",)
    run(*restore).assert_refused(HELD_TO_BASIC)
    assert run(*restore, "--widen", "--json").json["widened"] == [HELD_TO_BASIC]


@pytest.fixture
def access(run, store, ada):
    """The door is for everyone. Ada is held to the office hours, in which it also wants a card."""
    for command in (
        ("schedule", "Office", "mon-sun 08:00-18:00"),
        ("group", "add", "Cleaners", "Guards"),
        ("group", "allow", "Cleaners", "--schedule", "Office"),
        ("group", "allow", "Guards"),
        ("terms", "Ada", "--groups", "Cleaners"),
    ):
        assert run(*command).code == 0
    rules = {"everyone": True, "credentials_during": {"Office": "card+biometrics"}}
    change_rules(store, HERE, rules, CONTROLLER)
    return lambda: replace(read_access(store, Settings()), now=None)


@pytest.mark.parametrize(
    ("command", "listed"),
    [
        (("pin", "Ada", "--remove"), HELD_TO_BASIC),
        (("terms", "Ada", "--groups="), "Ada may enter here at more hours"),
        (("schedule", "Office", "mon 08:00-09:00"), "opens for biometrics alone"),
        (("holiday", "2099-01-05"), "opens for biometrics alone"),
    ],
    ids=["pin", "terms", "schedule", "holiday"],
)
def test_a_command_with_a_side_effect_needs_confirming(run, access, command, listed):
    before, refused = access(), run(*command)
    refused.assert_refused(listed)
    assert ("--widen" in refused.err, access()) == (True, before)
    assert run(*command, "--widen").code == 0
    assert access() != before


@pytest.mark.usefixtures("access")
@pytest.mark.parametrize("out", [("suspend", "Ada"), ("terms", "Ada", "--until", "2001-01-01")])
@pytest.mark.parametrize(
    ("command", "listed"),
    [(("pin", "Ada", "--remove"), HELD_TO_BASIC), (("terms", "Ada", "--groups="), "more hours")],
)
def test_a_side_effect_that_waits_for_their_return_needs_confirming(run, out, command, listed):
    assert run(*out).code == 0
    run(*command).assert_refused(listed)
    assert run(*command, "--widen").code == 0


@pytest.mark.usefixtures("access")
def test_a_gain_that_the_command_states_needs_no_confirming(run):
    assert run("schedule", "Office", "mon-sun 06:00-20:00").code == 0
    assert run("terms", "Ada", "--groups", "Guards").code == 0


@pytest.mark.usefixtures("access")
def test_a_damaged_schedule_stops_neither_a_restriction_nor_its_own_repair(run, sql):
    sql("UPDATE schedules SET hours = 'rubbish'")
    assert run("terms", "Ada", "--until", "2099-01-01").code == 0
    assert run("schedule", "Office", "mon-sun 08:00-18:00").code == 0

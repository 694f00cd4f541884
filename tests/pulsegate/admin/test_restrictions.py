"""A restore keeps the restrictions made since its backup, and widens nothing unconfirmed."""

import random
import sys
from contextlib import closing, suppress
from datetime import date

import pytest

from pulsegate.access.case import Round
from pulsegate.access.door_rules import HERE, Credentials
from pulsegate.access.widening import widenings
from pulsegate.admin.backup import back_up, issue_recovery_key
from pulsegate.admin.restore import restore
from pulsegate.devices.clock import SystemClock
from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER
from pulsegate.people import cards, groups, schedules
from pulsegate.people.doors import change_rules
from pulsegate.people.identity import add_person, erase
from pulsegate.people.terms import amend
from pulsegate.people.widening import read_access
from pulsegate.store.home import Home
from pulsegate.store.rounds import Arrival
from pulsegate.store.templates import StoredTemplate


@pytest.fixture
def backed_up(run, tmp_path):
    """Backs up a home in which Ada has a card, a PIN and a level. Gives the restore command."""
    for command in (
        ("schedule", "Office", "mon-fri 08:00-18:00"),
        ("group", "add", "Lab"),
        ("group", "allow", "Lab", "--schedule", "Office"),
        ("rules", "--ask", "card", "--open-hours", "Office"),
    ):
        assert run(*command).code == 0
    with closing(Home(tmp_path / "home").open_store()) as store:
        ada = add_person(store, "Ada", {"card": 1, "groups": ["Lab"]}, CONTROLLER).person
        store.people.set_pin_hash(ada.id, "the first")
        store.templates.add(ada, StoredTemplate("ecg", "1", "2027-01-01", b"ecg", learned=True))
    key = run("setup", "--json").json["recovery_key"]
    run("backup", tmp_path / "door.backup")
    return "restore", tmp_path / "door.backup", "--recovery-key", key, "--replace"


def access_in(folder):
    with closing((home := Home(folder)).open_store()) as store:
        access = read_access(store, home.settings)
        people = {key: (each.terms, each.pin_hash) for key, each in access.people.items()}
        learned = [store.templates.counts(key, learned=True) for key in people]
        return people, learned, access.doors, access.schedules, access.holidays


@pytest.mark.parametrize(
    "command",
    [
        "group revoke Lab",
        "rules --ask card+biometrics --two-person --open-hours=",
        "rules --open-hours=",
        "card lost 1",
        "suspend Ada",
        "erase Ada",
        "terms Ada --until 2030-01-01",
        "terms Ada --groups=",
        "schedule Office mon_09:00-10:00",
        "holiday 2099-12-25",
        "pin Ada",
        "pin Ada --remove",
        "learned Ada --drop",
    ],
)
def test_a_restriction_made_since_is_kept(run, home, backed_up, command):
    in_backup = access_in(home)
    ran = run(*(word.replace("_", " ") for word in command.split()), typed="905173\n")
    assert ran.code == 0, ran.err
    restricted = access_in(home)
    assert run(*backed_up).code == run("confirm-roster").code == 0
    assert access_in(home) == restricted != in_backup
    assert run("log", "--verify").code == 0
    run(*backed_up, "--as-it-was").assert_refused("--widen")
    assert access_in(home) == restricted
    assert run(*backed_up, "--as-it-was", "--widen", "--json").json["widened"]
    assert access_in(home) == in_backup


def test_rights_given_since_are_undone(run, home, backed_up):
    in_backup = access_in(home)
    run("group", "allow", "Lab"), run("schedule", "Office", "mon-sun 06:00-20:00")
    assert run("card", "add", "Ada", "2").code == 0
    assert run(*backed_up).code == 0
    assert access_in(home) == in_backup


def test_a_first_pin_is_kept_as_the_door_asks_less_of_someone_without(run, home, backed_up):
    run("pin", "Ada", "--remove"), backed_up[1].unlink(), run("backup", backed_up[1])
    run("pin", "Ada", typed="905173\n")
    with_a_pin = access_in(home)
    assert run(*backed_up).code == 0
    assert access_in(home) == with_a_pin


def test_those_who_were_added_since_are_named_before_and_after(run, backed_up, store):
    add_person(store, "Zoe", {}, CONTROLLER), run("suspend", "Ada"), store.close()
    told = "These are not in the backup, so the restore takes them off the roster: Zoe"
    run(*backed_up[:-1]).assert_refused(told)
    run(*backed_up, "--as-it-was").assert_refused(told)
    assert told in run(*backed_up).out
    add_person(store, "Yan", {}, CONTROLLER), store.close()
    assert run(*backed_up, "--json").json["dropped"] == ["Yan"]


def test_a_lost_key_hides_no_restriction(run, home, backed_up):
    run("suspend", "Ada"), (home / "key").unlink()
    assert "suspended since, and stay so: Ada" in run(*backed_up).out
    assert run("people", "--json").json[0]["suspended"]


def test_settings_that_go_back_are_confirmed_at_a_terminal(run, home, backed_up, monkeypatch):
    class Terminal:
        stdin = type("Input", (), {"isatty": staticmethod(lambda: True)})

    (home / "settings.toml").write_text(strict := "false_grant_rate = 1e-7")
    run(*backed_up).assert_refused("The setting false_grant_rate goes back")
    monkeypatch.setattr(sys.modules["pulsegate.cli.upkeep"], "sys", Terminal)
    assert "false_grant_rate" in run(*backed_up, typed="n\n").err
    assert (home / "settings.toml").read_text() == strict
    assert "Widened: The setting false_grant_rate" in run(*backed_up, typed="y\n").out


def test_a_lockout_a_round_and_an_order_to_lock_outlive_a_restore(run, backed_up, store):
    (ada,) = store.people.all()
    for _ in range(6):
        store.failures.add(ada.id, store.time.now().moment)
    store.rounds.put(Round(id="1", name="Lunch", doors=(HERE,)))
    store.rounds.add_arrival("1", Arrival(ada.id, "2027-01-04T12:00:00+00:00", ""))
    store.passage.interrupt(), store.door.update(last_remote_command=5.0), store.close()
    assert run(*backed_up).code == 0
    assert (store.failures.of(ada.id).count, store.rounds.has_come("1", ada.id)) == (6, True)
    assert store.passage.read().interrupted_at and store.door.read().last_remote_command == 5


def change_at_random(store, rng):
    person = rng.choice(store.people.all())
    group, schedule, card = rng.choice("xy"), rng.choice([None, "a", "b"]), rng.randint(1, 5)
    hours = rng.choice(["mon-fri 08:00-18:00", "mon-sun 10:00-12:00", "holiday 22:00-06:00"])
    rules = [
        {"credentials": rng.choice(list(Credentials))},
        {"credentials_during": {schedule or "a": rng.choice(list(Credentials))}},
        {"open_hours": schedule},
        {rng.choice(["everyone", "two_person", "first_grant"]): rng.random() < 0.5},
    ]
    terms = [{"groups": [group]}, {"groups": []}, {"schedule": schedule}, {"suspended": card < 2}]
    action, *arguments = rng.choice(
        [
            *((change_rules, HERE, each) for each in rules),
            *((amend, person, each) for each in terms),
            (groups.set_level, group, HERE, schedule),
            (groups.remove_level, group, HERE),
            (cards.give_card, person, card),
            (cards.set_lost, card, rng.random() < 0.7),
            (cards.take_back, card),
            (schedules.set_schedule, rng.choice("ab"), hours),
            (schedules.remove_schedule, rng.choice("ab")),
            (rng.choice([schedules.add_holiday, schedules.remove_holiday]), date(2099, 1, 1)),
            (erase, person) if store.people.count() > 2 else (add_person, f"P{card}", {}),
        ]
    )
    with suppress(InputError):
        action(store, *arguments, CONTROLLER)


@pytest.mark.parametrize("seed", range(12))
def test_after_any_history_a_restore_widens_nothing(home, store, clock, tmp_path, seed):
    rng, door = random.Random(seed), Home(home, clock)
    key = issue_recovery_key(store, CONTROLLER)
    for name in "xy":
        groups.add_group(store, name, CONTROLLER), add_person(store, name, {}, CONTROLLER)
    for step in range(90):
        change_at_random(store, rng)
        if step == 50:
            back_up(door, store, tmp_path / "backup", CONTROLLER)
    before = read_access(store, door.settings)
    store.close()
    assert restore(home, tmp_path / "backup", key, True, CONTROLLER, clock)["widened"] == []
    assert widenings(before, read_access(store, door.settings)) == []
    for person, terms in store.people.with_terms():
        assert {store.people.by_card(card) for card in (*terms.cards, *terms.lost_cards)} <= {
            person
        }


def test_a_calendar_that_limits_nobody_yet_is_kept_too(store, home, clock, tmp_path):
    key = issue_recovery_key(store, CONTROLLER)
    schedules.set_schedule(store, "Days", "mon 08:00-18:00", CONTROLLER)
    back_up(Home(home, clock), store, tmp_path / "door.backup", CONTROLLER)
    schedules.set_schedule(store, "Days", "mon 08:00-12:00", CONTROLLER)
    schedules.add_holiday(store, date(2030, 12, 23), CONTROLLER), store.close()
    restore(home, tmp_path / "door.backup", key, True, CONTROLLER, clock)
    assert store.calendar.schedules() == {"Days": "mon 08:00-12:00"}
    assert store.calendar.holidays() == [date(2030, 12, 23)]


def test_an_order_to_lock_is_kept_though_the_backup_has_one_of_the_same_boot(
    store, home, clock, tmp_path, monkeypatch
):
    monkeypatch.setattr(SystemClock, "read", lambda _: clock.read())
    key = issue_recovery_key(store, CONTROLLER)
    store.passage.interrupt()
    back_up(Home(home, clock), store, tmp_path / "door.backup", CONTROLLER)
    clock.advance(days=1), store.passage.interrupt(), store.close()
    restore(home, tmp_path / "door.backup", key, True, CONTROLLER, clock)
    assert store.passage.read().interrupted_at == clock.wall

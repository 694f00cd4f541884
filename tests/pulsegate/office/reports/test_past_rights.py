"""The report of a past moment must equal the one that was made at that moment."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from pulsegate.admin.clock import confirm_clock
from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.office.explaining import access_of
from pulsegate.office.reports.rights import rights
from pulsegate.people import groups, schedules
from pulsegate.people.changes import RosterEvent
from pulsegate.people.doors import change_rules, door_names
from pulsegate.people.identity import add_person, erase
from pulsegate.people.terms import amend
from pulsegate.settings import Settings
from pulsegate.site.doors import add_door, remove_door
from pulsegate.store.home import Home
from pulsegate.store.records import Change, Person

BERLIN = Settings.model_validate({"clock": {"zone": "Europe/Berlin"}})
SAM = Origin("pages", "Sam")
GROUPS = ("Lab", 'a" at "b', "Staff: all")
SCHEDULES = ("Days", "Late: shift (B)")
HOURS = ("mon-sun 06:00-18:00", "mon-fri 18:00-06:00; holiday 00:00-24:00", "sat,sun 00:00-24:00")
DOORS = ("Front", "Front: inner")
RIGHT = ("person_id", "door", "group", "group_schedule", "own_schedule", "valid_until")


def rows(store, at="", columns=(*RIGHT, "kept_out_now")):
    found = rights(store, BERLIN, at=at).records()
    return {tuple(row[column] for column in columns): row["doubt"] for row in found}


def change_something(rng, home, store):
    pick, today = rng.choice, store.time.now().utc.date()
    person = pick(store.people.all() or [Person.new("gone")])
    door, group, schedule = pick(door_names(store.site)), pick(GROUPS), pick(SCHEDULES)
    some_groups = rng.sample(GROUPS, rng.randrange(3))
    terms = {
        "groups": some_groups,
        "schedule": pick([None, schedule]),
        "valid_until": pick([None, today, "2027-01-09T12:00"]),
        "suspended": pick([True, False]),
        "badge": str(rng.random()),
    }
    terms = dict(rng.sample(sorted(terms.items()), 2))
    changes = [
        *[lambda: add_person(store, f"Wei {store.audit.last_id()}", terms, SAM)] * 2,
        *[lambda: amend(store, person, terms, SAM)] * 3,
        *[lambda: groups.set_level(store, group, door, pick([None, schedule]), SAM)] * 2,
        lambda: erase(store, person, SAM),
        lambda: groups.remove_level(store, group, door, SAM),
        lambda: change_rules(store, door, {"everyone": pick([True, False]), "to_zone": "Z"}, SAM),
        lambda: schedules.set_schedule(store, schedule, pick(HOURS), SAM),
        lambda: schedules.remove_schedule(store, schedule, SAM),
        lambda: pick([schedules.add_holiday, schedules.remove_holiday])(store, today, SAM),
        lambda: add_door(home, store, pick(DOORS), some_groups, SAM, is_carried=True),
        lambda: remove_door(store, pick(DOORS), SAM),
    ]
    with suppress(InputError):
        pick(changes)()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_is_told_back(seed, home, store, clock, sql):
    rng, station, then, givers = random.Random(seed), Home(home, clock), {}, {}
    with_givers = (*RIGHT, "kept_out_now", "given_at", "door_given_at")
    for name in GROUPS:
        groups.add_group(store, name, SAM)
        add_person(store, f"Of {name}", {"groups": [name]}, SAM)
    for _ in range(20):
        for _ in range(5):
            change_something(rng, station, store)
        at = store.time.now().stamp
        then[at], givers[at] = rows(store), rows(store, columns=with_givers)
        clock.advance(7 * 3600)
    assert sum(map(len, then.values())) > 40
    sql("UPDATE events SET detail = 'reworded'")
    assert {at: rows(store, at, with_givers) for at in then} == givers

    # Once the log's start has expired, only what is gone for good is in doubt.
    first, *kept = list(then)[9:]
    sql("DELETE FROM events WHERE at <= ?", first)
    with pytest.raises(InputError, match="reaches back only to"):
        rows(store, first)
    gone = {each.person_id for each in store.audit.latest(999) if each.kind == "erased"}
    for at in kept:
        doubtful = {row[:2] for row, doubt in rows(store, at).items() if doubt}
        assert all(person in gone or door in DOORS for person, door in doubtful)
    assert_nobody_is_missing_and_only_doubtful_rows_are_wrong(store, then, kept)

    # Earlier releases did not log what a change replaced.
    sql("UPDATE events SET change = json_remove(change, '$.old') WHERE kind NOT LIKE 'holiday%'")
    assert_nobody_is_missing_and_only_doubtful_rows_are_wrong(store, then, kept)


def assert_nobody_is_missing_and_only_doubtful_rows_are_wrong(store, then, moments):
    for at in moments:
        told = rows(store, at)
        assert {row[:2] for row in then[at]} <= {row[:2] for row in told}
        assert {row for row, doubt in told.items() if not doubt} <= then[at].keys()


def test_someone_enrolled_straight_onto_the_roster_is_listed_from_then_on(store, clock, sql):
    add_person(store, "Expires from the log", {"suspended": True}, SAM)
    sql("DELETE FROM events")
    ada = Person.new("Ada")
    store.log(RosterEvent.CONSENT, ada, SAM, change=Change(is_newcomer=True))
    clock.advance(120)
    store.people.put(ada), store.log(RosterEvent.ENROLLED, ada, SAM)
    clock.advance(120)
    erase(store, ada, SAM)
    listed = [
        rows(store, f"2027-01-04 13:0{minute}", ("person", "enrolled")) for minute in (1, 3, 4)
    ]
    other = {("Expires from the log", False): None}
    assert listed == [other, other | {(None, True): None}, other]


def test_the_giver_of_one_group_is_not_named_for_another_whose_entry_has_expired(store, sql):
    ada = add_person(store, "Ada", {"groups": ["Lab"]}, SAM).person
    groups.set_level(store, "Lab", "here", None, SAM)
    sql("DELETE FROM events")
    amend(store, ada, {"groups": ["Lab", "Store"]}, SAM)
    assert [row.given_by for row in rights(store, BERLIN).rows] == [None]


def test_a_change_that_a_wrong_clock_dated_puts_the_report_in_doubt(store, clock):
    ada = add_person(store, "Ada", {"suspended": True}, SAM).person
    clock.wall += 90 * 86_400
    amend(store, ada, {"suspended": False}, SAM)
    clock.wall -= 90 * 86_400
    confirm_clock(store, SAM)
    clock.advance(3600)
    (doubt,) = rows(store, "2027-01-04 13:30").values()
    assert "the clock was wrong" in doubt


def test_a_station_knows_that_a_door_in_lockdown_lets_nobody_in(home, store, clock):
    ada = add_person(store, "Ada", {}, SAM)
    add_door(Home(home, clock), store, "Front", [], SAM, is_carried=True)
    store.site.put_door(replace(store.site.doors()[0], lockdown=True))
    assert access_of(store, BERLIN, ada)[-1].why_not == "the door is in lockdown"


def test_the_command_needs_a_time_that_has_come(run):
    run("group", "add", "Lab")
    run("rights", "--at", "2026-01-04").assert_refused("give a time of day too")
    run("rights", "--at", "2999-01-04 12:00").assert_refused("has not come yet")
    run("rights", "--at", "0001-01-01 00:00+14").assert_refused("out of range")
    assert run("rights", "--at", "2026-01-04 12:00", "--json").json == []

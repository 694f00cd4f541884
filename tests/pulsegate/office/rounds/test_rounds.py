"""Rounds, through the real admission, with matches that are made by hand."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pulsegate.access.case import Request, Way
from pulsegate.door.admission import admit
from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER, SENSORS
from pulsegate.office.rounds.register import register_of, search_register
from pulsegate.office.rounds.running import open_round, remove_round, set_open
from pulsegate.people.identity import add_person, erase
from pulsegate.people.schedules import set_schedule
from pulsegate.people.terms import amend
from pulsegate.recognition.match import Match
from pulsegate.service import DECISION_LISTENERS
from pulsegate.settings import Settings
from pulsegate.store.home import Home
from pulsegate.store.rounds import Arrival


@pytest.fixture
def ada(store):
    return add_person(store, "Ada", {"badge": "E-1", "groups": ["Year 1"]}, CONTROLLER).person


@pytest.fixture
def ben(store):
    return add_person(store, "=Ben", {}, CONTROLLER).person


def come(store, person, way=Way.SENSORS, round_id=None):
    request = Request(way, SENSORS, match=Match(person.id, live=True), round_id=round_id)
    return admit(store, Settings(), request, DECISION_LISTENERS).cause.code


def statuses(store, round_):
    return {line.name: line.status for line in register_of(store, round_).people}


def test_a_search_counts_everyone_and_reads_only_those_whom_it_shows(store, ada, ben, monkeypatch):
    terms = {"groups": ["year 1"], "staff_number": "S77"}
    cy, zoe = (add_person(store, n, t, CONTROLLER).person for n, t in (("Cy", terms), ("Zoë", {})))
    lunch = open_round(store, "Lunch", CONTROLLER, groups=["YEAR 1"])
    for person in (ada, zoe, zoe):
        store.rounds.add_arrival(lunch.id, Arrival(person.id, store.time.now().stamp, "here"))
    monkeypatch.delattr(type(store.people), "with_terms")

    def search(**asked):
        register, found = search_register(store, lunch, "", **asked)
        assert (register.came, register.not_come, register.doubles) == (2, 1, 1)
        return [(line.name, len(line.grants)) for line in register.people], found

    assert search() == ([("Zoë", 2), ("Ada", 1), (cy.name, 0)], 3)
    assert search(limit=1) == ([("Zoë", 2)], 3)
    assert search(status="came") == ([("Zoë", 2), ("Ada", 1)], 2)
    assert search(status="not come") == search(text="s7 cy") == ([("Cy", 0)], 1)
    assert search(text="ZOE") == ([("Zoë", 2)], 1)
    assert search(text="ben") == ([], 0)


def test_each_person_is_granted_once(store, ada, ben, home):
    lunch = open_round(store, "Lunch", CONTROLLER)
    assert come(store, ada, Way.FILES) == "granted"
    assert [come(store, ada) for _ in range(7)] == ["granted"] + 6 * ["already_came"]
    assert statuses(store, lunch) == {"Ada": "came", "=Ben": "not come"}
    with closing(Home(home).open_store()) as restarted:
        assert [come(restarted, ada), come(restarted, ben)] == ["already_came", "granted"]
    set_open(store, "lunch", False, CONTROLLER)
    assert [come(store, ada), come(store, ada, round_id=lunch.id)] == ["granted", "round_closed"]
    set_open(store, "Lunch", True, CONTROLLER)
    assert come(store, ada) == "already_came"


def test_tries_at_the_same_moment_give_one_grant(store, ada):
    open_round(store, "Lunch", CONTROLLER)
    with ThreadPoolExecutor(4) as pool:
        codes = sorted(pool.map(lambda _: come(store, ada), range(4)))
    assert codes == 3 * ["already_came"] + ["granted"]


def test_a_denial_does_not_use_up_a_turn(store, ada):
    open_round(store, "Lunch", CONTROLLER)
    amend(store, ada, {"suspended": True}, CONTROLLER)
    assert come(store, ada) == "suspended"
    amend(store, ada, {"suspended": False}, CONTROLLER)
    assert come(store, ada) == "granted"


def test_a_round_for_desks_and_for_a_group(store, ada, ben):
    exam = open_round(store, "Exam", CONTROLLER, doors=[], groups=["year 1"])
    assert come(store, ada) == come(store, ada) == "granted"
    assert statuses(store, exam) == {"Ada": "not come"}
    codes = [come(store, each, round_id=exam.id) for each in (ada, ada, ben)]
    assert codes == ["granted", "already_came", "not_in_round"]
    erase(store, ada, CONTROLLER)
    assert (store.rounds.arrivals(exam.id), statuses(store, exam)) == ([], {})


def test_a_door_serves_one_round_and_a_name_is_not_used_twice(store):
    lunch = open_round(store, "Lunch", CONTROLLER)
    with pytest.raises(InputError, match="named 'Lunch' already"):
        open_round(store, " lunch", CONTROLLER, doors=[])
    with pytest.raises(InputError, match="serving the round 'Lunch'"):
        open_round(store, "Supper", CONTROLLER)
    with pytest.raises(InputError, match="close it first"):
        remove_round(store, "Lunch", CONTROLLER)
    assert store.rounds.all() == [lunch]


def test_the_commands(run, store, ada, ben, tmp_path):
    assert run("round", "open", "Lunch").out == "opened Lunch at here\n"
    run("round", "open", "Exam", "--door", "Nowhere").assert_refused("no door named")
    run("round", "open", "Exam", "--desk-only", "--group", "Yaer 1").assert_refused("no group")
    come(store, ada)
    assert run("round").out == "Lunch\topen\t1 came\n"
    assert run("round", "show", "lunch").out.endswith("1 came, 1 have not, 0 came twice\n")
    (store.folder / "settings.toml").write_text('[clock]\nzone = "Asia/Tokyo"')
    run("round", "show", "Lunch", "--out", tmp_path / "list.csv")
    assert "came,2027-01-04T21:00:00+09:00,here" in (tmp_path / "list.csv").read_text()
    assert "'=Ben,,not come" in (tmp_path / "list.csv").read_text()
    for action in ("close", "close", "reopen", "close", "remove"):
        assert run("round", action, "Lunch").code == 0
    assert run("round", "--json").json == []
    run("round", "show", "Lunch").assert_refused("no round named")


def test_a_door_serves_several_scheduled_rounds_if_they_never_meet(run, store):
    for name, hours in (("Lunch", "12:00-14:00"), ("Tea", "14:00-15:00"), ("Snack", "13:59-14:00")):
        set_schedule(store, name, f"mon-sun {hours}", CONTROLLER)
    assert "grants without limit" in run("round", "open", "Lunch", "--schedule", "Lunch").err
    run("rules", "--rounds-only")
    assert run("round", "open", "Tea", "--schedule", "Tea").err == ""
    run("round", "open", "Snack", "--schedule", "Snack").assert_refused("the round 'Lunch'")
    run("round", "open", "Exam").assert_refused("is serving the round")
    run("round", "show", "Tea", "--sitting", "2020-01-01 14:00").assert_refused("nobody came")
    run("schedule", "Tea", "--remove").assert_refused("used by the round 'Tea'")

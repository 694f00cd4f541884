"""A round that several kiosks serve."""

from unittest.mock import Mock

from pulsegate.events import CONTROLLER
from pulsegate.office.rounds import attendance
from pulsegate.office.rounds.register import register_of
from pulsegate.office.rounds.running import open_round, remove_round, set_open
from pulsegate.people.doors import change_rules
from pulsegate.people.schedules import set_schedule


def test_a_busy_round_reaches_every_kiosk_and_keeps_them_in_step(site):
    people = [site.enrol(f"Guest {number}") for number in range(12)]
    north, south = site.add_door("North"), site.add_door("South")
    open_round(site.store, "Lunch", CONTROLLER, ["north", "south"])
    site.settle()
    for person in people:
        assert north.admits(person)
        site.settle(1)
        assert south.decide(person).cause.code == "already_came"
    assert (site.overview("North").in_step, site.overview("South").in_step) == (True, True)
    assert site.station.alarms() == []
    set_open(site.store, "Lunch", False, CONTROLLER)
    site.settle(1)
    assert south.admits(people[0])


def test_a_double_shows_once_the_carried_files_return(site):
    ada, ben = site.enrol("Ada"), site.enrol("Ben")
    kiosks = {name: site.add_door(name, is_carried=True) for name in ("North", "South")}
    lunch = open_round(site.store, "Lunch (hot)", CONTROLLER, list(kiosks))
    for name, kiosk in kiosks.items():
        site.take_in(kiosk, site.export(site.station, name))
        assert [kiosk.admits(ada), kiosk.admits(ada)] == [True, False]
    set_open(site.store, lunch.id, False, CONTROLLER)
    for stick in 2 * [site.export(kiosk) for kiosk in kiosks.values()]:
        site.take_in(site.station, stick)
    register = register_of(site.store, lunch)
    assert (register.came, register.not_come, register.doubles) == (1, 1, 1)
    assert [grant.door for grant in register.people[0].grants] == ["North", "South"]
    assert "came twice to a round" in site.store.audit.kinds()

    # A late event does not count in a new round of the same name.
    assert kiosks["North"].admits(ben)
    remove_round(site.store, lunch.id, CONTROLLER)
    again = open_round(site.store, lunch.name, CONTROLLER, list(kiosks))
    site.take_in(site.station, site.export(kiosks["North"]))
    assert register_of(site.store, again).came == 0


def test_meals_recur_with_no_delivery_and_each_sitting_has_its_own_list(site):
    ada, ben = site.enrol("Ada"), site.enrol("Ben")
    utc = '[clock]\nzone = "UTC"'
    north, south = (site.add_door(each, settings=utc, is_carried=True) for each in ("N", "S"))
    set_schedule(site.store, "Meals", "mon-sun 12:00-14:00, 23:00-01:00", CONTROLLER)
    meals = open_round(site.store, "Meals", CONTROLLER, ["N", "S"], schedule="meals")
    change_rules(site.store, "N", {"rounds_only": True}, CONTROLLER)
    site.take_in(north, site.export(site.station, "N"))
    assert [north.decide(ada).cause.code for _ in range(2)] == ["granted", "already_came"]
    site.take_in(site.station, site.export(north))
    site.take_in(south, site.export(site.station, "S"))
    at_south = register_of(south.store, meals, "2027-01-04 12:00")
    assert [line.status for line in at_south.people] == ["came", "not come"]
    assert (at_south.is_partial, at_south.came, south.admits(ada)) == (True, 1, False)

    site.clock.advance(3 * 3600)
    assert (north.decide(ben).cause.code, south.admits(ben)) == ("round_closed", True)
    site.clock.advance(8.5 * 3600)
    assert (north.admits(ada), south.admits(ada)) == (True, True)
    site.clock.advance(3600)  # It is past midnight, and the same sitting.
    assert north.decide(ada).cause.code == "already_came"
    for kiosk in (north, south):
        site.take_in(site.station, site.export(kiosk))
    lists = {
        each: register_of(site.store, meals, each) for each in site.store.rounds.sittings(meals.id)
    }
    counts = {start: (each.came, each.doubles) for start, each in lists.items()}
    assert counts == {"2027-01-04 23:00": (1, 1), "2027-01-04 12:00": (1, 0)}

    site.clock.reboot()
    site.clock.source = None
    assert south.decide(ben).cause.code == "clock_not_set"


def test_the_arrivals_are_not_read_again_while_nobody_comes(site, monkeypatch):
    ada, lab = site.enrol("Ada"), site.add_door()
    open_round(site.store, "Lunch", CONTROLLER, ["Lab"]), site.settle()
    assert lab.admits(ada)
    site.settle(1)
    monkeypatch.setattr(attendance, "for_the_doors", read := Mock(wraps=attendance.for_the_doors))
    site.settle(60)
    assert (read.call_count, site.overview().in_step) == (0, True)

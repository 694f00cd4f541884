"""A station that is restored onto a new card keeps whatever its doors know to be stricter."""

from datetime import date

import pytest

from pulsegate.door.switches import confirm_roster
from pulsegate.events import CONTROLLER
from pulsegate.people.cards import set_lost
from pulsegate.people.changes import RosterEvent
from pulsegate.people.doors import change_rules
from pulsegate.people.groups import set_level
from pulsegate.people.identity import erase
from pulsegate.people.pins import is_pin_of, remove_pin, set_pin
from pulsegate.people.schedules import add_holiday, set_schedule
from pulsegate.people.terms import amend
from pulsegate.site import membership


@pytest.mark.parametrize("is_carried", [False, True])
@pytest.mark.parametrize("confirms_at_once", [False, True])
def test_restrictions_of_the_lost_time_stand_and_its_widenings_do_not(
    site, is_carried, confirms_at_once
):
    def exchange():
        if is_carried:
            site.take_in(lab, site.export(site.station, "Lab"))
            assert lab.store.people.terms(ada.id).cards == cards
            site.take_in(site.station, site.export(lab))
        site.settle(seconds=31)

    ada, ben, cy, di = map(site.enrol, ("Ada", "Ben", "Cy", "Di"))
    eve, lab = site.enrol("Eve", ["guards"]), site.add_door(is_carried=is_carried)
    for person, terms in {ada: {"card": 7}, di: {"suspended": True}, eve: {"card": 8}}.items():
        amend(site.store, person, terms, CONTROLLER)
    set_schedule(site.store, "Days", "mon-fri 06:00-20:00", CONTROLLER)
    set_level(site.store, "staff", "Lab", "Days", CONTROLLER)
    cards = (7,)
    exchange()
    backup = site.station.back_up()

    set_lost(site.store, 7, True, CONTROLLER), set_lost(site.store, 8, True, CONTROLLER)
    erase(site.store, cy, CONTROLLER), amend(site.store, di, {"suspended": False}, CONTROLLER)
    amend(site.store, ben, {"valid_until": "2031-01-01"}, CONTROLLER)
    set_schedule(site.store, "Days", "mon-fri 08:00-18:00", CONTROLLER)
    add_holiday(site.store, date(2030, 12, 25), CONTROLLER)
    change_rules(site.store, "Lab", {"credentials": "card+biometrics"}, CONTROLLER)
    cards = ()
    exchange()

    site.clock.advance(1), site.station.restore(backup, on_a_new_card=True).start()
    if not confirms_at_once:
        exchange()
    confirm_roster(site.store, CONTROLLER), exchange(), exchange()
    assert site.overview().in_step
    for store in (site.store, lab.store):
        terms = store.people.terms
        assert (terms(ada.id).cards, terms(ada.id).lost_cards) == ((), (7,))
        assert (terms(ben.id).valid_until, terms(ben.id).suspended) == (date(2031, 1, 1), False)
        assert (terms(cy.id).suspended, terms(di.id).suspended) == (True, True)
        assert store.door_rules.of("Lab").credentials == "card+biometrics"
        assert store.calendar.schedules() == {"Days": "mon-fri 08:00-18:00"}
        assert store.calendar.holidays() == [date(2030, 12, 25)]
    assert site.store.people.terms(eve.id).cards == ()

    set_lost(site.store, 7, False, CONTROLLER)
    cards = (7,)
    exchange(), exchange()
    assert lab.store.people.terms(ada.id).cards == (7,)


def test_a_file_restricts_at_once_though_the_station_has_lost_earlier_events(site):
    ada, lab = site.enrol("Ada"), site.add_door(is_carried=True)
    amend(site.store, ada, {"card": 7}, CONTROLLER)
    backup = site.station.back_up()
    set_lost(site.store, 7, True, CONTROLLER)
    for _ in range(2):
        site.take_in(site.station, site.export(lab))
        site.take_in(lab, site.export(site.station, "Lab"))
    site.clock.advance(1), site.station.restore(backup, on_a_new_card=True).start()
    assert not site.take_in(site.station, site.export(lab)).is_complete
    assert site.store.people.terms(ada.id).lost_cards == (7,)


def test_a_door_does_not_lengthen_a_schedule_that_nobody_has_yet(site):
    lab = site.add_door(is_carried=True)
    set_schedule(site.store, "Days", "mon 08:00-12:00", CONTROLLER)
    backup = site.station.back_up()
    set_schedule(site.store, "Days", "mon 08:00-18:00", CONTROLLER)
    site.take_in(lab, site.export(site.station, "Lab"))
    site.clock.advance(1), site.station.restore(backup, on_a_new_card=True).start()
    site.take_in(site.station, site.export(lab))
    assert site.store.calendar.schedules() == {"Days": "mon 08:00-12:00"}


def test_a_level_that_a_door_knows_to_be_stricter_is_logged(site):
    lab = site.add_door()
    set_schedule(site.store, "Days", "mon 08:00-12:00", CONTROLLER), site.settle()
    backup = site.station.back_up()
    set_level(site.store, "staff", "Lab", "Days", CONTROLLER), site.settle(seconds=1)
    site.station.restore(backup, on_a_new_card=True).start(), site.settle(seconds=31)
    event, change = site.store.audit.changes([RosterEvent.LEVEL_SET])[-1]
    assert (event.source, change.new) == ("door Lab", {"staff": "Days"})
    assert site.store.door_rules.of("Lab") == lab.store.door_rules.of("Lab")


@pytest.mark.parametrize("is_put_back", [False, True])
def test_a_pin_that_changed_in_the_lost_time_is_void_until_it_is_set_again(site, is_put_back):
    def exchange():
        site.take_in(lab, site.export(site.station, "Lab"))
        site.take_in(site.station, site.export(lab))

    old, later, latest = "830461", "590372", "714928"
    everyone = list(map(site.enrol, ("Changed", "Removed", "Same", "Renewed", "Given")))
    (changed, removed, same, renewed, given), lab = everyone, site.add_door(is_carried=True)
    for person in everyone[:-1]:
        set_pin(site.store, person, old, CONTROLLER)
    exchange()
    copy = site.station.copy() if is_put_back else site.station.back_up()
    for person in (changed, renewed, given):
        set_pin(site.store, person, later, CONTROLLER)
    remove_pin(site.store, removed, CONTROLLER), site.clock.advance(1), exchange()
    site.clock.advance(1)
    if is_put_back:
        site.station.put_back(copy), site.take_in(site.station, site.export(lab))
    else:
        site.station.restore(copy, on_a_new_card=True).start()
    set_pin(site.store, renewed, latest, CONTROLLER), confirm_roster(site.store, CONTROLLER)
    site.take_in(site.station, site.export(lab)), exchange(), exchange()
    assert site.overview().in_step
    for people in (site.store.people, lab.store.people):
        assert [each for each in everyone if is_pin_of(people, each.id, old)] == [same]
        assert is_pin_of(people, renewed.id, latest)
        assert all(people.listing(each.id).has_pin for each in everyone)
    named = {each.person_id for each in site.store.alarms.active()}
    assert {changed.id, removed.id, given.id} <= named and same.id not in named


def test_a_door_with_a_made_up_version_restricts_nobody(site):
    ada, lab = site.enrol("Ada"), site.add_door()
    site.settle()
    lab.store.people.put(ada, lab.store.people.terms(ada.id).model_copy(update={"suspended": True}))
    lab.store.site.update(versions='{"5": "made up"}'), site.settle()
    assert site.station.admits(ada)


def test_a_door_that_left_and_joined_again_has_dropped_nobody(site):
    ada, lab = site.enrol("Ada"), site.add_door()
    site.settle()
    image = site.station.copy()
    site.enrol("Ben"), site.settle()
    membership.leave(lab.store, CONTROLLER)
    membership.join(lab.store, lab.invitation, False, CONTROLLER)
    site.station.put_back(image), site.settle(), confirm_roster(site.store, CONTROLLER)
    site.settle()
    assert lab.admits(ada)

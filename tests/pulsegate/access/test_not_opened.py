"""A grant for which the lock was not released opens nothing later, and is no entry."""

import time

import pytest

from pulsegate.access.case import Request, Round, Way
from pulsegate.door import doorway
from pulsegate.errors import DeviceError, InputError, StoreError
from pulsegate.events import CONTROLLER
from pulsegate.people.doors import change_rules
from pulsegate.people.identity import add_person
from pulsegate.people.schedules import set_schedule

CARD = 2_764_857


@pytest.fixture
def door(bare_door):
    door = bare_door()
    add_person(door.store, "Ada", {"card": CARD}, CONTROLLER)
    change_rules(door.store, "here", {"credentials": "card"}, CONTROLLER)
    return door


@pytest.fixture(params=["a stalled disk", "a faulty lock"])
def obstacle(request, door, monkeypatch):
    """It stands between the logged grant and the lock, until it is undone."""

    def fail(*_):
        raise DeviceError("the lock is faulty")

    with monkeypatch.context() as patch:
        if request.param == "a stalled disk":
            patch.setattr(doorway, "FRESH_SECONDS", 0)
        else:
            patch.setattr(door.doorway, "_open", fail)
        yield patch


def test_a_refused_unlock_that_was_to_last_leaves_the_door_locked(door, obstacle):
    with pytest.raises(InputError, match="not unlocked"):
        door.doorway.unlock(CONTROLLER, hold_seconds=3600)
    obstacle.undo()
    assert not door.stands_open()


def test_it_does_not_start_the_open_hours(door, obstacle):
    set_schedule(door.store, "Office", "mon-fri 08:00-18:00", CONTROLLER)
    change_rules(door.store, "here", {"open_hours": "Office", "first_grant": True}, CONTROLLER)
    assert door.card(CARD) != "granted"
    obstacle.undo()
    assert not door.stands_open()


def test_the_person_is_not_inside_and_keeps_their_turn_in_a_round(door, obstacle):
    change_rules(door.store, "here", {"to_zone": "Lab", "passback": "deny"}, CONTROLLER)
    door.store.rounds.put(Round(id="1", name="Lunch", doors=("here",)))
    assert door.card(CARD) != "granted"
    assert next(door.store.audit.latest(1)).kind == "not opened"
    assert door.store.whereabouts.inside() == []
    obstacle.undo()
    assert (door.card(CARD), door.card(CARD)) == ("granted", "already_came")


def test_the_door_locks_again_if_the_entry_cannot_be_stored(door, monkeypatch):
    release = door.lock.release

    def release_and_lose_the_disk():
        release()
        raise StoreError("the disk is full")

    monkeypatch.setattr(door.lock, "release", release_and_lose_the_disk)
    decision = door.doorway.ask(Request(Way.CARD, CONTROLLER, True, card=CARD), time.monotonic())
    assert (decision.granted, door.stands_open()) == (False, False)


def test_it_is_no_attendance(door, obstacle):
    door.card(CARD)
    obstacle.undo()
    door.card(CARD)
    assert [day.entries for day in door.store.attendance.between("2027", "2028")] == [1]

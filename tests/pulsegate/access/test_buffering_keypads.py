"""Keypads that send a whole PIN as a card, and a reader's tamper switch."""

import threading
import time

import pytest

from pulsegate.devices.card_readers import Read
from pulsegate.events import CONTROLLER
from pulsegate.people.doors import change_rules
from pulsegate.people.identity import add_person
from pulsegate.people.pins import set_pin

ADAS, BENS, NOBODYS, PIN = 2_764_857, 2_764_858, 2_764_900, 48_316


@pytest.fixture
def door(bare_door):
    door = bare_door()
    ada = add_person(door.store, "Ada", {"card": ADAS}, CONTROLLER).person
    add_person(door.store, "Ben", {"card": BENS}, CONTROLLER)
    set_pin(door.store, ada, f"0{PIN}", CONTROLLER)
    change_rules(door.store, "here", {"credentials": "card+pin"}, CONTROLLER)
    return door


def on_show(door):
    for thread in threading.enumerate():
        if thread.name == "pins":
            thread.join()
    return door.desk.last_unknown_card


def test_a_number_that_follows_a_card_is_its_pin_unless_it_is_someones_card(door):
    assert (door.card(ADAS), door.card(PIN), on_show(door)) == ("pin_needed", "granted", None)
    assert (door.card(ADAS), door.card(PIN + 1), on_show(door)) == ("pin_needed", "wrong_pin", None)
    assert (door.card(ADAS), door.card(BENS)) == ("pin_needed", "pin_needed")


def test_a_pin_that_is_mistyped_again_without_the_card_is_not_put_on_show(door):
    door.card(ADAS), door.card(PIN + 1)
    assert (door.card(PIN + 2), on_show(door)) == ("unknown_card", None)


def test_a_new_card_is_put_on_show_but_not_a_pin_that_comes_with_no_card(door):
    assert (door.card(NOBODYS), on_show(door)) == ("unknown_card", NOBODYS)
    assert (door.card(PIN), on_show(door)) == ("unknown_card", None)


@pytest.mark.parametrize("is_exit", [False, True])
def test_a_readers_tamper_switch_raises_the_alarm(door, is_exit):
    door.desk.handle(Read(is_exit, time.monotonic(), is_tamper=True))
    assert [alarm.kind for alarm in door.store.alarms.active()] == ["tamper"]


@pytest.mark.parametrize("pin", ["0483167", "00483167"])
def test_a_long_pin_that_lost_its_leading_zeros_is_not_put_on_show(door, pin):
    set_pin(door.store, door.store.people.by_card(BENS), pin, CONTROLLER)
    assert (door.card(int(pin)), on_show(door)) == ("unknown_card", None)


def test_an_unknown_card_reads_only_those_who_have_a_pin(door, monkeypatch):
    asked, pin_hash = set(), door.store.people.pin_hash
    monkeypatch.setattr(door.store.people, "pin_hash", lambda key: asked.add(key) or pin_hash(key))
    assert (door.card(NOBODYS), on_show(door)) == ("unknown_card", NOBODYS)
    assert door.store.people.by_card(BENS).id not in asked

"""A restore neither makes up an erasure nor forgets one."""

import pytest

from pulsegate.door.switches import confirm_roster
from pulsegate.events import CONTROLLER
from pulsegate.people.identity import erase
from pulsegate.people.terms import amend
from pulsegate.site import field_enrolments, membership


@pytest.fixture
def kiosk(site):
    kiosk = site.add_door(is_carried=True, may_enrol=True)
    deliver(site, kiosk)
    return kiosk


@pytest.fixture
def merge(site, kiosk, monkeypatch):
    """Carries the kiosk's file to the station, and gives the names of those who are merged."""
    monkeypatch.setattr(field_enrolments, "_check_samples", lambda *_: None)

    def merge():
        site.take_in(site.station, site.export(kiosk))
        settings = site.station.home.settings
        return field_enrolments.merge(site.store, settings, lambda _: None, CONTROLLER).added

    return merge


def deliver(site, kiosk):
    site.take_in(kiosk, site.export(site.station, "Lab"))


@pytest.mark.parametrize("is_merged_in_the_backup", [False, True])
@pytest.mark.parametrize("has_left", [False, True])
def test_a_restored_kiosk_erases_nobody_whom_it_only_lost(
    site, kiosk, merge, is_merged_in_the_backup, has_left
):
    ada = site.enrol("Ada", at=kiosk)
    assert merge() == ["Ada"]
    if is_merged_in_the_backup:
        deliver(site, kiosk)
    backup = kiosk.back_up()
    if has_left:
        membership.leave(kiosk.store, CONTROLLER, discard=True)
    else:
        amend(site.store, ada, {"groups": ["guards"]}, CONTROLLER), deliver(site, kiosk)
    kiosk.restore(backup), confirm_roster(kiosk.store, CONTROLLER), merge()
    assert (kiosk.names(), site.station.names()) == ([], ["Ada"])


def test_a_restored_kiosk_still_tells_of_its_own_erasure(site, kiosk, merge):
    ada = site.enrol("Ada", at=kiosk)
    assert merge() == ["Ada"]
    backup = kiosk.back_up()
    erase(kiosk.store, ada, CONTROLLER)
    kiosk.restore(backup), merge()
    assert (kiosk.names(), site.station.names()) == ([], [])


@pytest.mark.parametrize("waits_in_the_backup", [False, True])
def test_a_restored_station_merges_nobody_who_was_erased_since(
    site, kiosk, merge, waits_in_the_backup
):
    ada = site.enrol("Ada", at=kiosk)
    if waits_in_the_backup:
        site.take_in(site.station, site.export(kiosk))
    backup = site.station.back_up()
    assert merge() == ["Ada"]
    erase(site.store, ada, CONTROLLER)
    site.clock.advance(1), site.station.restore(backup).start()
    assert site.store.site.field_enrolments.waiting() == []
    confirm_roster(site.store, CONTROLLER)
    assert merge() == []
    deliver(site, kiosk)
    assert kiosk.names() == []

"""A kiosk with no network, and people who are enrolled there."""

import sys
import zipfile

import pytest

from pulsegate import cli
from pulsegate.access.switches import confirm_roster
from pulsegate.controller.attestation import public_key
from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER
from pulsegate.people.identity import erase
from pulsegate.site.doors import remove_door


def round_trip(site, kiosk):
    assert site.take_in(kiosk, site.export(site.station, "Lab")).is_complete
    assert site.take_in(site.station, site.export(kiosk)).is_complete


def test_people_go_out_and_events_come_back_once(site):
    ada, ben, kiosk = site.enrol("Adalbert"), site.enrol("Ben"), site.add_door(is_carried=True)
    site.take_in(kiosk, first := site.export(site.station, "Lab"))
    assert (kiosk.admits(ada), public_key(kiosk.store) != public_key(site.store)) == (True, True)
    site.clock.advance(days=3)
    site.take_in(site.station, back := site.export(kiosk))
    assert (site.standing().in_step, site.standing().notes) == (True, ["its roster is 3 days old"])
    assert not any(b"Adalbert" in each.read_bytes() for each in (first, back))

    erase(site.store, ben, CONTROLLER)
    assert not site.standing().in_step
    round_trip(site, kiosk)
    with pytest.raises(InputError, match="older than this door's roster"):
        site.take_in(kiosk, first)
    assert site.take_in(site.station, back).text == "0 new events from Lab"
    assert (kiosk.names(), site.standing().in_step) == (["Adalbert"], True)
    assert (site.station.events("Lab"), site.station.alarms()) == (kiosk.events(), [])

    remove_door(site.store, "Lab", CONTROLLER)
    round_trip(site, kiosk)
    assert (kiosk.names(), site.standing()) == ([], None)


def test_a_roster_that_is_too_old_admits_nobody_and_an_old_file_does_not_renew_it(site):
    ada = site.enrol("Ada")
    kiosk = site.add_door(settings="[site]\nmax_roster_hours = 48", is_carried=True)
    stick = site.export(site.station, "Lab")
    site.clock.advance(days=1)
    site.take_in(kiosk, stick)
    assert kiosk.admits(ada)
    site.clock.advance(days=1.1)
    site.take_in(kiosk, stick)
    assert not kiosk.admits(ada)
    site.take_in(kiosk, site.export(site.station, "Lab"))
    assert kiosk.admits(ada)


def test_a_file_from_a_station_that_went_back_only_revokes(site):
    ben, cy, kiosk = site.enrol("Ben"), site.enrol("Cy"), site.add_door(is_carried=True)
    round_trip(site, kiosk)
    image = site.station.copy()
    erase(site.store, cy, CONTROLLER), round_trip(site, kiosk)
    site.clock.advance(1)
    site.station.put_back(image), erase(site.store, ben, CONTROLLER)
    assert not site.take_in(kiosk, site.export(site.station, "Lab")).is_complete
    assert kiosk.names() == []
    site.take_in(site.station, site.export(kiosk))
    assert site.station.alarms() == [("station went back in time", "")]
    confirm_roster(site.store, CONTROLLER), round_trip(site, kiosk)
    assert (kiosk.names(), site.station.events("Lab")) == (["Cy"], kiosk.events())


def test_a_wrong_or_damaged_file_changes_nothing(site):
    site.enrol("Ada")
    kiosk, _ = site.add_door(is_carried=True), site.add_door("Shed", is_carried=True)
    with pytest.raises(InputError, match="another door"):
        site.take_in(kiosk, site.export(site.station, "Shed"))
    with pytest.raises(InputError, match="another door"):
        site.take_in(site.station, site.export(site.station, "Shed"))
    stick = site.export(site.station, "Lab")
    with zipfile.ZipFile(stick, "a") as archive:
        archive.writestr(archive.namelist()[-1] + "0", b"junk")
    with pytest.raises(InputError, match="altered or damaged"):
        site.take_in(kiosk, stick)
    stick.write_bytes(stick.read_bytes()[:500])
    with pytest.raises(InputError, match="not a whole file"):
        site.take_in(kiosk, stick)
    assert kiosk.store.people.count() == 0


def test_field_enrolment_comes_back_and_a_duplicate_is_caught(
    enrolled, run, people, tmp_path, monkeypatch, capfd
):
    def at_kiosk(*arguments):
        line = ["pulsegate", "--home", *map(str, (tmp_path / "kiosk", *arguments))]
        monkeypatch.setattr(sys, "argv", line)
        with pytest.raises(SystemExit) as exited:
            cli.main()
        return exited.value.code, "".join(capfd.readouterr())

    stick, invitation = tmp_path / "stick", tmp_path / "invitation"
    run("terms", "Ada", "--groups", "camp")
    run("site", "add", "Tent", "--groups", "camp", "--offline", "--enrols", "--out", invitation)
    at_kiosk("site", "join", invitation)
    run("site", "export", "Tent", "--out", stick)
    assert at_kiosk("site", "import", stick) == (0, "the roster has 1 people\n")
    assert "make the change there" in at_kiosk("erase", "Ada")[1]
    for name, files in (("Cy", people[2]), ("Benjamin", people[1])):
        assert at_kiosk("enroll", name, "--consent", *files.enrolment())[0] == 0
    at_kiosk("site", "export", "--out", back := tmp_path / "back")
    taken = run("site", "import", back, "--json").json
    assert taken["added"] == ["Cy"]
    assert taken["refused"][0].endswith("belongs to 'Ben', who is already enrolled")
    run("site", "export", "Tent", "--out", stick)
    assert at_kiosk("site", "import", stick) == (0, "the roster has 2 people\n")
    assert at_kiosk("identify", *people[2].probe()) == (0, "granted: Cy\n")

    run("erase", "Cy")
    assert run("site", "import", back, "--json").json["added"] == []
    refused = run("lockdown", "on")
    refused.assert_refused("NOT confirmed by Tent (it needs a file")

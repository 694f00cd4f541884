"""A kiosk with no network, and people who are enrolled there."""

import sys
import zipfile
from functools import partial
from importlib.metadata import version
from unittest.mock import Mock

import pytest

from pulsegate import cli
from pulsegate.access.case import Whereabouts
from pulsegate.door.attestation import public_key
from pulsegate.door.switches import confirm_roster, set_lockdown
from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER
from pulsegate.people.cards import set_lost
from pulsegate.people.changes import RosterEvent
from pulsegate.people.groups import add_group, set_level
from pulsegate.people.identity import erase
from pulsegate.people.schedules import remove_schedule, set_schedule
from pulsegate.people.terms import amend
from pulsegate.recognition.gallery import Gallery
from pulsegate.site import carrying, digesting, field_enrolments, membership
from pulsegate.site.doors import add_door, change_door, remove_door, replace_door
from pulsegate.site.events import SiteEvent
from pulsegate.site.field_enrolments import merge
from pulsegate.site.protocol import supply
from pulsegate.site.protocol.messages import FROM_STATION, TemplateBatch, Update
from pulsegate.site.protocol.station import Station
from pulsegate.store.records import Person
from pulsegate.store.templates import StoredTemplate


def round_trip(site, kiosk):
    assert site.take_in(kiosk, site.export(site.station, "Lab")).is_complete
    assert site.take_in(site.station, site.export(kiosk)).is_complete


def test_people_go_out_and_events_come_back_once(site):
    ada, ben, kiosk = site.enrol("Adalbert"), site.enrol("Ben"), site.add_door(is_carried=True)
    site.take_in(kiosk, first := site.export(site.station, "Lab"))
    assert (kiosk.admits(ada), public_key(kiosk.store.sealer) != public_key(site.store.sealer)) == (
        True,
        True,
    )
    site.clock.advance(days=3)
    site.take_in(site.station, back := site.export(kiosk))
    assert (site.overview().in_step, site.overview().notes) == (True, ["its roster is 3 days old"])
    assert not any(b"Adalbert" in each.read_bytes() for each in (first, back))

    erase(site.store, ben, CONTROLLER)
    assert not site.overview().in_step
    round_trip(site, kiosk)
    with pytest.raises(InputError, match="older than this door's roster"):
        site.take_in(kiosk, first)
    assert site.take_in(site.station, back).text == "0 new events from Lab"
    assert (kiosk.names(), site.overview().in_step) == (["Adalbert"], True)
    assert (site.station.events("Lab"), site.station.alarms()) == (kiosk.events(), [])

    remove_door(site.store, "Lab", CONTROLLER)
    round_trip(site, kiosk)
    assert (kiosk.names(), site.overview()) == ([], None)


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
    assert site.station.events("Lab") == kiosk.events()
    assert (kiosk.names(), kiosk.admits(cy)) == (["Cy"], False)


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


def test_enrolments_that_come_by_the_broker_wait_and_lapse_with_their_door(site):
    lab, shed = site.add_door(may_enrol=True), site.add_door("Shed")
    site.settle()
    with pytest.raises(InputError, match="make the change there"):
        site.enrol("Eve", at=shed)
    person = Person.new("Cy")
    assert lab.store.site.claim_change(person.id)
    lab.store.people.put(person), site.add_template(lab.store, person)
    site.settle(seconds=2)
    assert (len(site.store.site.field_enrolments.waiting()), site.station.names()) == (1, [])
    assert (lab.names(), site.overview().in_step) == (["Cy"], True)
    remove_door(site.store, "Lab", CONTROLLER)
    assert merge(site.store, site.station.home.settings, None, CONTROLLER).lines == [
        "refused someone from Lab: that door may no longer enrol"
    ]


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


def test_a_first_roster_is_as_old_as_its_file(site):
    ada, kiosk = site.enrol("Ada"), site.node("Lab", "[site]\nmax_roster_hours = 48")
    invitation = add_door(site.station.home, site.store, "Lab", [], CONTROLLER, is_carried=True)
    stick = site.export(site.station, "Lab")
    site.clock.advance(days=3)
    membership.join(kiosk.store, invitation, False, CONTROLLER), site.take_in(kiosk, stick)
    assert (kiosk.names(), kiosk.admits(ada)) == (["Ada"], False)


def test_a_new_label_on_an_old_file_renews_nothing(site):
    ada = site.enrol("Ada")
    kiosk = site.add_door(settings="[site]\nmax_roster_hours = 48", is_carried=True)
    site.take_in(kiosk, old := site.export(site.station, "Lab"))
    site.clock.advance(days=3), erase(site.store, ada, CONTROLLER)
    new, mixed = site.export(site.station, "Lab"), site.folder / "mixed"
    with zipfile.ZipFile(mixed, "w") as out:
        for path, part in ((new, slice(1)), (old, slice(1, None))):
            with zipfile.ZipFile(path) as archive:
                for name in archive.namelist()[part]:
                    out.writestr(name, archive.read(name))
    assert (site.take_in(kiosk, mixed).is_complete, kiosk.admits(ada)) == (False, False)


def test_a_kiosk_that_becomes_another_door_admits_none_of_its_old_people(site):
    ada, _, kiosk = site.enrol("Ada"), site.enrol("Gus", ["guards"]), site.add_door(is_carried=True)
    round_trip(site, kiosk)
    vault = add_door(
        site.station.home, site.store, "Vault", ["guards"], CONTROLLER, is_carried=True
    )
    membership.join(kiosk.store, vault, False, CONTROLLER)
    assert not kiosk.admits(ada)
    assert site.take_in(kiosk, site.export(site.station, "Vault")).is_complete
    assert kiosk.names() == ["Gus"]


def test_a_kiosk_that_the_station_has_forgotten_is_still_a_kiosk_and_joins_a_lockdown(site):
    site.enrol("Ada")
    image = site.station.copy()
    round_trip(site, kiosk := site.add_door(is_carried=True))
    site.clock.advance(1), site.station.put_back(image), set_lockdown(site.store, True, CONTROLLER)
    site.take_in(site.station, site.export(kiosk))
    site.take_in(kiosk, site.export(site.station, "Lab"))
    assert (site.overview().is_carried, kiosk.store.door.read().lockdown) == (True, True)


@pytest.fixture
def field(site, pipeline):
    """Enrols someone at a door, with a trait that merging does not compare; and merges."""

    class Field:
        @staticmethod
        def enrol(door, name, **terms):
            person, store = Person.new(name), door.store
            with store.transaction():
                store.site.claim_change(person.id), store.people.put(person)
                site.add_template(store, person, kind=terms.pop("kind", "face"))
                amend(store, person, terms, CONTROLLER)
            return person

        @staticmethod
        def merge(**options):
            galleries = partial(Gallery, pipeline, site.store.templates)
            return merge(site.store, site.station.home.settings, galleries, CONTROLLER, **options)

    return Field


def test_what_a_door_does_to_its_enrolments_before_they_are_merged_holds(site, field):
    lab = site.add_door(may_enrol=True)
    site.settle()
    cy, di = field.enrol(lab, "Cy"), field.enrol(lab, "Di")
    site.settle(seconds=2)
    erase(lab.store, cy, CONTROLLER), amend(lab.store, di, {"suspended": True}, CONTROLLER)
    site.settle(seconds=2)
    assert field.merge().added == ["Di"]
    site.settle()
    assert (lab.names(), lab.admits(di), site.station.admits(di)) == (["Di"], False, False)


def test_a_kiosks_revocation_holds_though_it_crosses_the_merge(site, field):
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    cy, di = field.enrol(kiosk, "Cy"), field.enrol(kiosk, "Di")
    site.take_in(site.station, site.export(kiosk))
    assert len(field.merge().added) == 2
    erase(kiosk.store, cy, CONTROLLER), amend(kiosk.store, di, {"suspended": True}, CONTROLLER)
    site.take_in(site.station, site.export(kiosk)), round_trip(site, kiosk)
    assert (site.station.names(), kiosk.names(), kiosk.admits(di)) == (["Di"], ["Di"], False)


@pytest.mark.parametrize("station_speaks_first", [False, True])
def test_a_kiosks_restrictions_hold_across_the_merge_and_undo_none_of_the_stations(
    site, field, station_speaks_first
):
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    cy, di = field.enrol(kiosk, "Cy", card=7), field.enrol(kiosk, "Di")
    site.take_in(site.station, first := site.export(kiosk)), field.merge()
    set_lost(kiosk.store, 7, True, CONTROLLER), erase(kiosk.store, di, CONTROLLER)
    amend(kiosk.store, cy, {"valid_until": "2031-01-01"}, CONTROLLER)
    amend(site.store, cy, {"groups": ["staff", "guards"]}, CONTROLLER)
    if station_speaks_first:
        assert not site.take_in(kiosk, site.export(site.station, "Lab")).is_complete
        assert (kiosk.store.people.terms(cy.id).cards, kiosk.names()) == ((), ["Cy"])
    site.take_in(site.station, site.export(kiosk)), round_trip(site, kiosk)
    site.take_in(site.station, first)
    for home in (site.station, kiosk):
        terms = home.store.people.terms(cy.id)
        assert (terms.cards, terms.lost_cards, terms.valid_until.year) == ((), (7,), 2031)
        assert (terms.groups, home.names()) == (("staff", "guards"), ["Cy"])


def test_a_door_for_everyone_gives_its_enrolments_no_group(site, field):
    lab = site.add_door(groups=(), may_enrol=True)
    add_group(site.store, "cleaners", CONTROLLER)
    set_level(site.store, "cleaners", "Lab", None, CONTROLLER), site.settle()
    cy = field.enrol(lab, "Cy")
    site.settle(seconds=2), field.merge(), site.settle()
    assert (site.store.people.terms(cy.id).groups, site.overview().in_step) == ((), True)


def test_a_door_cannot_revoke_those_whom_it_did_not_enrol(site):
    ada, lab = site.enrol("Ada"), site.add_door(may_enrol=True)
    lab.store.log(RosterEvent.ENROLLED, ada, CONTROLLER, "in the field, at Lab")
    lab.store.log(RosterEvent.ERASED, ada, CONTROLLER), site.settle()
    assert site.station.admits(ada)


def test_someone_who_cannot_be_merged_yet_is_kept_and_holds_up_nobody(site, field):
    set_schedule(site.store, "Days", "mon 08:00-18:00", CONTROLLER)
    lab = site.add_door(may_enrol=True)
    site.settle()
    for name, how in (("Al", {"kind": "ecg"}), ("Bo", {"schedule": "Days"}), ("Cy", {})):
        field.enrol(lab, name, **how), site.settle(seconds=2)
    remove_schedule(site.store, "Days", CONTROLLER)
    merged = field.merge()
    assert (merged.added, merged.refused, len(merged.kept)) == (["Cy"], [], 2)
    set_schedule(site.store, "Days", "mon 08:00-18:00", CONTROLLER)
    assert field.merge().added == ["Bo"]


def test_a_file_holds_only_what_the_kiosk_lacks(site, field):
    def deliver():
        stick, invitation = site.export(site.station, "Lab"), kiosk.invitation
        assert site.take_in(kiosk, stick).is_complete
        with zipfile.ZipFile(stick) as archive:
            kinds = (carrying.Label, *FROM_STATION)
            sent = list(carrying._read(archive, invitation.line, kinds, invitation.station_key))
        entries = {e.person for each in sent if isinstance(each, Update) for e in each.entries}
        return entries, {p for each in sent if isinstance(each, TemplateBatch) for p in each.people}

    ada, ben, _ = (site.enrol(name) for name in ("Ada", "Ben", "Cy"))
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    assert deliver() == (set(), set())
    di, eve = site.enrol("Di"), field.enrol(kiosk, "Eve")
    site.take_in(site.station, site.export(kiosk)), field.merge()
    amend(site.store, ada, {"badge": "E-1"}, CONTROLLER)
    assert deliver() == ({ada.id, di.id, eve.id}, {di.id})

    # No file comes back between these, and the kiosk is still brought to the station's roster.
    site.take_in(site.station, site.export(kiosk))
    for changes in ({"groups": ["guards"]}, {"groups": ["staff"]}):
        amend(site.store, ben, changes, CONTROLLER), deliver()
    for changes in ({"valid_until": "2020-01-01"}, {"valid_until": None}):
        amend(site.store, ada, changes, CONTROLLER), deliver()
    assert (kiosk.names(), kiosk.admits(ada)) == (["Ada", "Ben", "Cy", "Di", "Eve"], True)


def test_one_folder_serves_all_kiosks_and_the_mode_goes_with_the_invitation(run, home, tmp_path):
    def at(kiosk, *arguments):
        return run("--home", tmp_path / kiosk, *arguments)

    for folder, settings in ((home, "fingerprint"), (tmp_path / "south", "border")):
        folder.mkdir(), (folder / "settings.toml").write_text(f'mode = "{settings}"')
    (stick := tmp_path / "stick").mkdir()
    modes = {}
    for kiosk, name in (("north", "Tent 1/a"), ("south", "Tent 1:a")):
        run("site", "add", name, "--everyone", "--offline", "--out", tmp_path / f"{kiosk}.invite")
        joined = at(kiosk, "site", "join", tmp_path / f"{kiosk}.invite", "--json")
        modes[kiosk] = (joined.json["mode"], "station's" in joined.err)
    assert modes == {"north": ("fingerprint", True), "south": ("border", True)}
    assert len(run("site", "export", "--out", stick, "--json").json["files"]) == 2
    for kiosk in modes:
        assert at(kiosk, "site", "import", stick).code == 0
        assert at(kiosk, "site", "export", "--out", stick).code == 0
    (stick / "from-a-bad-stick").write_text("junk")
    run("site", "import", stick).assert_refused("not a whole file")
    shown = run("site").out
    assert shown.count("as its last file said") == 2
    assert f"version {version('pulsegate')}, border mode" in shown


@pytest.mark.parametrize("ending", ["merged", "refused", "erased at the kiosk"])
def test_an_enrolment_that_crosses_the_end_of_enrolling_waits_for_an_operator(site, field, ending):
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    bob = field.enrol(kiosk, "Bob")
    change_door(site.store, "Lab", None, False, CONTROLLER), round_trip(site, kiosk)
    (kept,) = field.merge().kept
    assert kept.startswith("Bob from Lab: that door may not enrol")
    if ending == "merged":
        change_door(site.store, "Lab", None, True, CONTROLLER), field.merge()
    elif ending == "refused":
        field_enrolments.refuse_waiting(site.store, "lab", CONTROLLER)
    else:
        erase(kiosk.store, bob, CONTROLLER)
    round_trip(site, kiosk)
    assert site.station.names() == kiosk.names() == (["Bob"] if ending == "merged" else [])
    assert (site.store.site.field_enrolments.waiting(), site.station.alarms()) == ([], [])


@pytest.mark.parametrize("keeps_its_card", [False, True])
def test_enrolments_that_wait_outlast_the_replacement_of_their_door(site, field, keeps_its_card):
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    field.enrol(kiosk, "Bob"), site.take_in(site.station, site.export(kiosk))
    invitation = replace_door(site.station.home, site.store, "Lab", CONTROLLER)
    assert "has since been replaced" in field.merge().lines[0]
    if keeps_its_card:
        membership.join(kiosk.store, invitation, False, CONTROLLER), round_trip(site, kiosk)
    assert field.merge(may_widen=not keeps_its_card).lines == ["merged Bob"]


def test_the_enrolments_of_an_unknown_door_wait_for_its_adoption(site, field):
    image = site.station.copy()
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    field.enrol(kiosk, "Bob"), site.clock.advance(1), site.station.put_back(image)
    site.take_in(site.station, site.export(kiosk))
    assert len(field.merge().kept) == 1
    change_door(site.store, "Lab", ["staff"], True, CONTROLLER)
    assert field.merge().lines == ["merged Bob"]


@pytest.mark.parametrize("is_carried", [True, False])
def test_a_door_has_no_say_over_those_whom_the_station_has_taken_over(site, field, is_carried):
    def exchange():
        if is_carried:
            site.take_in(lab, site.export(site.station, "Lab")), site.enrol("Gus", ["guards"])
            site.take_in(site.station, site.export(lab))
        else:
            site.settle(seconds=2)

    lab = site.add_door(is_carried=is_carried, may_enrol=True)
    exchange()
    cy, di = field.enrol(lab, "Cy"), field.enrol(lab, "Di")
    exchange()
    before_the_merge = lab.copy()
    lab.is_cut_off = is_carried
    field.merge(), exchange()
    lab.put_back(before_the_merge)
    erase(lab.store, cy, CONTROLLER), amend(lab.store, di, {"suspended": True}, CONTROLLER)
    for _ in range(3):
        exchange()
    assert site.store.people.by_id(cy.id) == cy
    assert (lab.names(), lab.admits(di)) == (["Cy", "Di"], True)


def test_a_file_brings_back_the_whereabouts_of_a_whole_crowd(site):
    round_trip(site, kiosk := site.add_door(is_carried=True))
    with kiosk.store.transaction():
        for number in range(1001):
            kiosk.store.whereabouts.put(Whereabouts(person=f"p{number}", at=number))
    site.take_in(site.station, site.export(kiosk))
    assert len(site.store.whereabouts.after(0, 2000)) == 1001


def test_an_old_files_inventory_is_not_taken_though_the_station_logs_meanwhile(site, monkeypatch):
    def take_file_at_a_busy_station(station, door_id, status):
        site.store.log(SiteEvent.FILE_MADE, None, CONTROLLER)
        return take_file(station, door_id, status)

    round_trip(site, kiosk := site.add_door(is_carried=True))
    old, ada, take_file = site.export(kiosk), site.enrol("Ada"), Station.take_file
    round_trip(site, kiosk)
    monkeypatch.setattr(Station, "take_file", take_file_at_a_busy_station)
    site.take_in(site.station, old)
    assert list(site.store.site.inventories.of(kiosk.invitation.door)) == [ada.id]


def test_an_inventory_follows_its_kiosk_and_goes_with_it(site):
    ada, ben, kiosk = site.enrol("Ada"), site.enrol("Ben"), site.add_door(is_carried=True)
    inventory = partial(site.store.site.inventories.of, kiosk.invitation.door)
    round_trip(site, kiosk)
    first = inventory()
    site.add_template(site.store, ada), round_trip(site, kiosk)
    assert (inventory()[ada.id] != first[ada.id], inventory()[ben.id]) == (True, first[ben.id])
    remove_door(site.store, "Lab", CONTROLLER), site.take_in(site.station, site.export(kiosk))
    assert inventory() == {}


def test_a_door_cannot_erase_someone_who_was_merged_and_moved_elsewhere(site, field):
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    cy = field.enrol(kiosk, "Cy")
    site.take_in(site.station, site.export(kiosk)), field.merge()
    amend(site.store, cy, {"groups": ["guards"]}, CONTROLLER), round_trip(site, kiosk)
    kiosk.store.log(RosterEvent.ERASED, cy, CONTROLLER), round_trip(site, kiosk)
    assert site.station.names() == ["Cy"]


def test_templates_that_do_not_fit_follow_in_the_next_file(site, run, monkeypatch):
    def export():
        return run("--home", site.station.folder, "site", "export", "Lab", "--out", stick).err

    monkeypatch.setattr(supply, "TEMPLATE_BYTES", 1)
    monkeypatch.setattr(carrying, "_TEMPLATE_BUDGET_BYTES", 20_000)
    people = [site.enrol(name) for name in ("Ada", "Ben", "Cy")]
    for person in people:
        site.store.templates.add(person, StoredTemplate("face", "v1", "2027", bytes(10_000)))
    kiosk, stick = site.add_door(is_carried=True), site.folder / "stick"
    assert "the templates of 1 people follow" in export()
    taken = site.take_in(kiosk, stick)
    assert (taken.is_complete, len(kiosk.names())) == (False, 2)
    assert taken.text.startswith("the templates of 1 people are still to come")
    site.take_in(site.station, site.export(kiosk))
    assert (export(), site.take_in(kiosk, stick).is_complete, len(kiosk.names())) == ("", True, 3)


def test_a_first_file_is_read_twice_and_each_person_is_digested_once(site, monkeypatch):
    monkeypatch.setattr(supply, "TEMPLATE_BYTES", 1)
    people = [site.enrol(name) for name in ("Ada", "Ben", "Cy")]
    kiosk, stick = site.add_door(is_carried=True), site.export(site.station, "Lab")
    monkeypatch.setattr(carrying, "_read", read := Mock(wraps=carrying._read))
    monkeypatch.setattr(digesting, "entry_of", entry_of := Mock(wraps=digesting.entry_of))
    assert site.take_in(kiosk, stick).is_complete
    assert (read.call_count, entry_of.call_count) == (2, len(people))


@pytest.mark.parametrize(("mode", "count"), [("fingerprint", 1), ("parallel", 0)])
def test_a_mode_that_is_weaker_than_the_stations_is_a_trouble(site, mode, count):
    round_trip(site, site.add_door(settings=f'mode = "{mode}"', is_carried=True))
    trouble = "its fingerprint mode asks for less than the station's sequential mode"
    assert site.overview().troubles == count * [trouble]


def test_leaving_erases_no_unmerged_enrolment_unless_it_is_told_to(site, field, run):
    round_trip(site, kiosk := site.add_door(is_carried=True, may_enrol=True))
    field.enrol(kiosk, "Bob")
    run("--home", kiosk.folder, "site", "leave").assert_refused("not known to be merged")
    assert kiosk.names() == ["Bob"]
    assert run("--home", kiosk.folder, "site", "leave", "--discard").code == 0
    assert kiosk.names() == []

"""A sheet undoes nothing that was done by hand, and an unchanged row widens nothing."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from pulsegate.access.door_rules import HERE
from pulsegate.access.widening import widenings
from pulsegate.admin.backup import back_up, issue_recovery_key
from pulsegate.admin.restore import restore
from pulsegate.errors import InputError
from pulsegate.events import DOOR
from pulsegate.office.sheets.import_queue import apply_rows
from pulsegate.office.sheets.importing import apply_sheet
from pulsegate.people.cards import give_card, set_lost, take_back
from pulsegate.people.doors import change_rules
from pulsegate.people.groups import set_level
from pulsegate.people.identity import add_person, erase, rename
from pulsegate.people.schedules import set_schedule
from pulsegate.people.terms import amend
from pulsegate.people.widening import read_access
from pulsegate.settings import Settings
from pulsegate.store import opening
from pulsegate.store.home import Home
from pulsegate.store.imports import ImportRow

ADA = {
    "name": "Ada Lee",
    "badge": "B71",
    "card": "1",
    "groups": "Lab;Store",
    "schedule": "Day",
    "valid_from": "2026-01-01",
    "valid_until": "2029-12-31",
    "suspended": "no",
}
RESTRICTIONS = [
    {"suspended": True},
    {"groups": ["Lab"]},
    {"groups": ["Lab", "Store", "Mornings"]},
    {"schedule": "Morning"},
    {"valid_from": "2029-01-01"},
    {"valid_until": "2028-01-31"},
    {"card": None},
    {"card": 9},
]


def sheet(*others, **cells):
    rows = [ADA.keys(), (ADA | cells).values(), *others]
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.fixture
def ada(store, load):
    set_schedule(store, "Day", "mon-sun 06:00-20:00", DOOR)
    set_schedule(store, "Morning", "mon-sun 08:00-12:00", DOOR)
    load(sheet())
    load("name,groups\nSomeone Else,Mornings\n")
    set_level(store, "Mornings", HERE, "Morning", DOOR)
    change_rules(store, HERE, {"everyone": True}, DOOR)
    return store.people.by_badge("B71")


@pytest.fixture
def upgrade(store):
    """Takes away what this format added for sheets, and runs its migration again."""

    def upgrade():
        with store.transaction():
            store._db.run_script(
                "DROP TRIGGER sheet_memory_after_erasure;\nDROP TABLE sheet_memory;\n"
                "ALTER TABLE import_rows DROP expected;\nALTER TABLE import_rows DROP memory;\n"
            )
            script = Path(opening.__file__).with_name("formats") / "5" / "60-sheets.sql"
            store._db.run_script(script.read_text())

    return upgrade


@pytest.mark.parametrize("is_upgraded", [False, True])
@pytest.mark.parametrize("restriction", RESTRICTIONS)
def test_a_restriction_stands_until_an_override_is_confirmed(
    store, ada, load, preview, upgrade, restriction, is_upgraded
):
    from_the_sheet = store.people.terms(ada.id)
    restricted = amend(store, ada, restriction, DOOR).terms
    if is_upgraded:
        upgrade()
    for night in range(2):
        summary = load(sheet([f"Newcomer {night}"]))
        assert (summary.added, summary.changed, len(summary.withheld)) == (1, 0, 1)
        assert store.people.terms(ada.id) == restricted
    seen = preview(sheet(), override=True)
    with pytest.raises(InputError, match="previewed first"):
        apply_sheet(store, seen, DOOR)
    apply_sheet(store, seen, DOOR, seen.digest)
    assert store.people.terms(ada.id) == from_the_sheet


def test_a_changed_row_is_applied_and_listed(store, ada, load):
    load(sheet(suspended="yes"))
    amend(store, ada, {"valid_until": "2030-06-30"}, DOOR)
    summary = load(sheet(card="2", valid_until="2031-12-31"))
    terms = store.people.terms(ada.id)
    assert (terms.suspended, terms.cards, terms.valid_until.year) == (False, (2,), 2031)
    assert len(summary.widened) == 3 and "Ada Lee is no longer suspended" in summary.widened


def test_a_changed_row_keeps_restrictions_too(store, ada, load):
    amend(store, ada, {"groups": ["Lab"], "valid_until": "2028-01-31", "suspended": True}, DOOR)
    for suspended in ("yes", "no"):
        load(sheet(groups="Lab;Store;Yard", valid_until="2031-12-31", suspended=suspended))
    terms = store.people.terms(ada.id)
    assert (terms.groups, terms.valid_until.year, terms.suspended) == (("Lab", "Yard"), 2028, True)
    load(sheet(valid_until="2027-11-30"))
    assert store.people.terms(ada.id).valid_until.year == 2027


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_sheet_replaces_only_its_own_card(store, ada, load, upgrade, is_upgraded):
    give_card(store, ada, 2, DOOR)
    set_lost(store, 1, True, DOOR), set_lost(store, 1, False, DOOR)
    if is_upgraded:
        upgrade()
    assert (load(sheet()).changed, store.people.terms(ada.id).cards) == (0, (2, 1))
    load(sheet(card="3"))
    assert store.people.terms(ada.id).cards == (3, 2)


@pytest.mark.parametrize("upgraded", ["never", "before the erasure", "after the erasure"])
def test_an_erased_person_stays_erased(store, ada, load, preview, upgrade, upgraded):
    if upgraded == "before the erasure":
        upgrade()
    erase(store, ada, DOOR)
    if upgraded == "after the erasure":
        upgrade()
    for _ in range(2):
        summary = load(sheet())
        assert (summary.added, store.people.by_card(1)) == (0, None)
        assert "erased" in summary.withheld[0]
    assert load(sheet(["Ben Roe"], ["Ada Lee", "B72"])).added == 2
    left = str(store._db.query("SELECT * FROM sheet_memory WHERE person IS NULL"))
    assert not any(word in left for word in ("Ada", "B71", "Lab", ada.id))
    seen = preview(sheet(["Ada Lee", "B72"]), override=True)
    assert apply_sheet(store, seen, DOOR, seen.digest).added == 1


def test_an_erased_visitor_holds_up_no_newcomer_after_an_upgrade(store, ada, load, upgrade):
    today = store.time.now().utc.date()
    visitor = add_person(store, "Guest", {"host": ada.id, "valid_until": today}, DOOR)
    erase(store, visitor.person, DOOR)
    upgrade()
    assert load(sheet(["Ben Roe"])).added == 1


def test_an_erased_persons_row_gives_a_namesake_nothing(store, ada, load):
    namesake = rename(store, add_person(store, "Ada", {}, DOOR).person, "Ada Lee", DOOR)
    erase(store, ada, DOOR)
    load(sheet())
    assert store.people.terms(namesake.person.id) == namesake.terms


def test_a_new_badge_and_name_by_hand_make_no_twin(store, ada, load):
    terms = amend(store, ada, {"badge": "C5", "card": None, "suspended": True}, DOOR).terms
    rename(store, ada, "Adele Park", DOOR)
    summary = load(sheet())
    assert (summary.added, summary.changed, store.people.terms(ada.id)) == (0, 0, terms)


def test_an_override_does_not_reach_a_restriction_made_after_its_preview(store, ada, preview):
    amend(store, ada, {"groups": ["Lab"]}, DOOR)
    seen = preview(sheet(), override=True)
    amend(store, ada, {"suspended": True}, DOOR)
    with pytest.raises(InputError, match="changed since the preview"):
        apply_sheet(store, preview(sheet(), override=True), DOOR, seen.digest)


def test_a_restriction_made_while_a_row_waits_stands(store, ada):
    row = ImportRow(ada, False, {"valid_until": "2031-12-31"}, {"valid_until": "2029-12-31"})
    apply_rows(store, [row], DOOR, lambda: amend(store, ada, {"valid_until": "2028-01-31"}, DOOR))
    assert store.people.terms(ada.id).valid_until.year == 2028


@pytest.mark.parametrize("seed", range(6))
def test_an_unchanged_sheet_never_widens_access(store, ada, load, upgrade, seed):
    chance, cells = random.Random(seed), {}
    edits = {
        "card": "1234",
        "groups": ["Lab", "Store;Mornings", "Mornings", "none", ""],
        "schedule": ["Day", "Morning", ""],
        "valid_until": ["2029-06-30", "2032-01-01", ""],
        "suspended": ["yes", "no", "no", ""],
    }
    by_hand = [
        *[lambda: amend(store, ada, chance.choice(RESTRICTIONS), DOOR)] * 4,
        *[lambda: amend(store, ada, {"suspended": False, "schedule": None}, DOOR)] * 2,
        lambda: give_card(store, ada, chance.randint(1, 4), DOOR),
        lambda: set_lost(store, chance.randint(1, 4), chance.random() < 0.5, DOOR),
        lambda: take_back(store, chance.randint(1, 4), DOOR),
        upgrade,
    ]
    for _ in range(15):
        term = chance.choice(list(edits))
        cells[term] = chance.choice(edits[term])
        with suppress(InputError):  # The sheet's last day may be before a first day set by hand.
            load(sheet(**cells))
            for act in chance.choices(by_hand, k=3):
                with suppress(InputError):
                    act()
            before = read_access(store, Settings())
            load(sheet(**cells))
            assert widenings(before, read_access(store, Settings())) == []


def test_the_command_lists_what_it_left_out_and_overrides_after_a_preview(run, tmp_path):
    (path := tmp_path / "hr.csv").write_text("name,suspended\nAda,no\n")
    assert run("import", path, "--json").json["widened"] == ["Ada is added to the roster"]
    run("suspend", "Ada")
    assert "Ada stays suspended" in run("import", path).out
    run("import", path, "--override").assert_refused("previewed first")
    digest = run("import", path, "--override", "--preview", "--json").json["digest"]
    assert "no longer suspended" in run("import", path, "--override", "--expect", digest).out


@pytest.mark.parametrize("is_restored", [False, True])
def test_a_suspension_by_hand_outlasts_one_that_a_sheet_made_too(
    store, ada, load, clock, tmp_path, is_restored
):
    load(sheet(suspended="yes"))
    key, backup = issue_recovery_key(store, DOOR), tmp_path / "door.backup"
    back_up(Home(store.folder, clock), store, backup, DOOR)
    amend(store, ada, {"suspended": True}, DOOR)
    if is_restored:
        store.close(), restore(store.folder, backup, key, True, DOOR, clock)
    load(sheet(suspended="no"))
    assert store.people.terms(ada.id).suspended

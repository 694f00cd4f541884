import csv
import io
import random
from datetime import date, datetime

import openpyxl
import pytest

from pulsegate.errors import InputError
from pulsegate.events import DOOR
from pulsegate.office.sheets.importing import apply_sheet
from pulsegate.people.groups import add_group
from pulsegate.people.identity import add_person
from pulsegate.people.schedules import set_schedule
from pulsegate.people.terms import amend


def test_the_columns_of_the_last_release_need_no_answers(store, load, roster):
    set_schedule(store, "Office", "mon-fri 08:00-18:00", DOOR)
    summary = load(
        "name,id,card,groups,schedule,valid from,expires,suspended,"
        "Desk,Department,E-mail,Phone,Pet\n"
        'Ada,007,42:1,"lab, Lab; store",office,2027-01-01,03.04.2027,yes,'
        "1,Sales,a@b.org,5551234567,Rex\n"
        "Ben,,,,,,,,0,Sales,b@b.org,5551234568,Tom\n"
    )
    assert summary.ignored_columns == ["desk", "department", "e-mail", "phone", "pet"]
    ada = {"badge": "007", "card": 2752513, "groups": ["lab", "store"], "schedule": "Office"}
    ada |= {"valid_from": "2027-01-01", "valid_until": "2027-04-03", "suspended": True}
    assert roster() == [("Ada", ada), ("Ben", {})]
    assert load("name,badge,valid until,suspended\nada,,,\n").changed == 0
    load("name,suspended\nAda,no\n")
    assert "suspended" not in roster()[0][1]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Start Date", ["2019-03-01", ""]),
        ("expiry_datetime", ["2021-06-30 23:59:00", ""]),
        ("Päättyy", ["", "30.6.2021"]),
        ("Fin", ["30 juin 2021", ""]),
        ("期限", ["2021年6月30日", ""]),
        ("Q7", ["44377", "45000"]),
        ("Q8", ["1625097540", "1725097540"]),
        ("Q9", ["0", "1"]),
        ("Gone", ["x", ""]),
        ("Status", ["0", "1"]),
        ("Tila", ["Töissä", "Töissä", "Päättynyt"]),
        ("Notes", ["terminated in June", "likes tea"]),
        ("Notes", ["last seen 06/30/2021", "likes tea"]),
        ("Access level", ["Lab", "Store"]),
        ("", ["2021-06-30", ""]),
    ],
)
def test_a_column_that_may_limit_access_needs_an_answer(load, refused, heading, cells):
    sheet = f"name,{heading},badge\n" + "".join(f"P{n},{c},{n}\n" for n, c in enumerate(cells))
    refused(sheet, f"may limit access: '{heading or 'column 2'}'")
    assert load(sheet, columns={heading or "column 2": "ignore"}).added == len(cells)


@pytest.mark.parametrize(
    ("sheet", "terms"),
    [
        ("Full Name,Last day\nPat Example,12/31/2027", {"valid_until": "2027-12-31"}),
        ("name,expires\nPat Example,31/12/2027", {"valid_until": "2027-12-31"}),
        ("name,expires\nPat Example,1 Mar 2027", {"valid_until": "2027-03-01"}),
        ("name,expires\nPat Example,2027-03-01 17:30", {"valid_until": "2027-03-01T17:30:00"}),
        ("name,badge,card\nPat Example,1002.0,7.0", {"badge": "1002", "card": 7}),
        ("name,Job title\nPat Example,Activity leader", {}),
        ("name,Status\nPat Example,Terminated", {"suspended": True}),
        ("name,expires,last day\nPat Example,2028-01-01,2027-03-01", {"valid_until": "2027-03-01"}),
        (
            "name,valid from,valid until\nPat Example,2026-03-01 00:00:00.000,2027-06-30 23:59:00",
            {"valid_from": "2026-03-01", "valid_until": "2027-06-30"},
        ),
        (
            "name,valid from,valid until\nPat Example,03/04/2026,13/04/2027",
            {"valid_from": "2026-04-03", "valid_until": "2027-04-13"},
        ),
        (
            "First Name,Last Name,Expiry Date,Enabled\nPat,Example,2021-06-30,0",
            {"valid_until": "2021-06-30", "suspended": True},
        ),
        ("Name,Acme Ltd\nname,suspended\nPat Example,yes", {"suspended": True}),
        ("Name,Acme Ltd\n\nFull Name,Enabled\nPat Example,no", {"suspended": True}),
        (
            "name,suspended\nname,suspended\nPat\u200b Example,yes\nname,suspended",
            {"suspended": True},
        ),
    ],
)
def test_what_a_sheet_says_is_applied(store, load, roster, sheet, terms):
    add_person(store, "Pat Example", {}, DOOR)
    load(sheet)
    assert roster() == [("Pat Example", terms)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_csv_as_excel_saves_it(load, roster, encoding):
    load("sep=;\r\nName;Badge\r\nZoë Müller;7\r\n".encode(encoding))
    assert roster() == [("Zoë Müller", {"badge": "7"})]


def test_a_workbook(load, roster):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Staff list"])
    book.active.append(["Full name", "Badge", "Valid from", "Last day", "Enabled"])
    book.active.append(["Ada", 123456789012, date(2027, 3, 4), datetime(2027, 4, 3, 23, 59), False])
    book.save(file)
    load(file.getvalue())
    dates = {"valid_from": "2027-03-04", "valid_until": "2027-04-03"}
    assert roster() == [("Ada", {"badge": "123456789012", "suspended": True, **dates})]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Cy,1.23457E+11,", "line 3: .*a spreadsheet has rounded"),
        ("Cy,,03/04/2027", "line 3: cannot tell day"),
        ("Cy,,soon", "line 3: 'soon' is not a date"),
        ("Prepared by HR,,", "a footer"),
        ("Printed 4 Jan 2027,,", "a footer"),
        ("Full Name,Number,End", "line 3: "),
        (",5,", "line 3: a name needs"),
        ("Cy,b2,", "line 3: that badge is also on line 2"),
        ("BEN,,", "line 3: 'BEN' is also on line 2"),
        ("Cy,007,", "line 3: that badge already belongs to 'Ada Lee'"),
        ("Bob Lee,007,", "belongs to 'Ada Lee'"),
        ("Ada Lee,9,2021-01-01", "same person or a namesake"),
    ],
)
def test_one_wrong_row_stops_them_all(store, refused, rows, cause):
    add_person(store, "Ada Lee", {"badge": "007"}, DOOR)
    refused(f"name,badge,expires\nBen,B2,\n{rows}\n", cause)


def test_answers_are_remembered_for_sheets_with_those_headings(load, refused, roster):
    sheet = 'Employee_Name,EmpID,Left,State\n"Example, Pat",1,{},{}\n'
    columns = {"Employee_Name": "name", "empid": "staff_number", "Left": "valid_until"}
    first = sheet.format("06/16/16", "On leave")
    refused(first, "holds the name.*'Left'.*'State'")
    refused(first, "no column 'Stat'", columns={"Stat": "status"})
    refused(first, "'on leave'", columns=columns | {"State": "status"})
    load(first, columns=columns | {"State": "status"}, words={"On Leave": True})
    assert load(first).changed == 0
    load(sheet.format("", "Terminated"))
    pat = {"staff_number": "1", "valid_until": "2016-06-16", "suspended": True}
    assert roster() == [("Example, Pat", pat)]
    assert "until someone resumes them: Example, Pat" in load(sheet.format("", "Active")).notes[0]
    assert roster() == [("Example, Pat", pat)]
    wider = "Employee_Name,EmpID,Left,State,Until\nPat Example,1,,,2021-01-01\n"
    refused(wider, "^map or ignore each column that may limit access: 'Until'[^,]*$")
    refused("name,Left\nAda,2021-01-01\n", "'Left'")


def test_a_namesake_with_another_badge_is_another_person(load, refused, roster):
    load("name,badge,groups\nWei Zhang,1,lab\n")
    assert "same name" in load("name,badge,groups\nWei Zhang,2,store\n").notes[0]
    load("name,badge,suspended\nWei Zhang,2,yes\nWei Zhang,1,\n")
    assert [terms for _, terms in roster()] == [
        {"badge": "1", "groups": ["lab"]},
        {"badge": "2", "groups": ["store"], "suspended": True},
    ]
    refused("name,suspended\nWei Zhang,yes\n", "could be 2 people")


@pytest.mark.parametrize("name", ["Zoe O'Neil", "O'Neil Zoë", "Zoë ONeil", "Zoë O'Neil."])
def test_a_look_alike_name_is_asked_about_and_not_added(load, refused, roster, name):
    load("name\nZoë O'Neil\n")
    assert load("name,groups\nZoë O\u2019Neil,lab\n").changed == 1
    refused(f"name,suspended\n{name},yes\n", "line 2: .* may be .*who is on the roster")
    load(f"name,suspended\n{name},yes\n", match="name")
    assert roster() == [(name, {"groups": ["lab"], "suspended": True})]
    assert load("name\nZoë O'Neil\n", match="number").added == 1


def test_a_badge_that_was_handed_on_gives_its_old_holder_nothing(store, load, refused, sql):
    load("name,badge,groups,expires\nAda Lee,1,lab,2026-12-31\nBen Roe,2,lab,\n")
    refused("name,badge,expires\nAda Park,1,2028-01-01\n", "already belongs to 'Ada Lee'")
    sql("UPDATE people SET templates_revision = 1")
    refused("name,badge,groups\nBen Poe,2,vault\n", "already belongs to 'Ben Roe'")
    assert load("name,badge,groups\nBen Poe,2,Lab\n").notes == ["Renamed: Ben Roe to Ben Poe."]


def test_an_old_sheet_leaves_the_card_that_replaced_a_lost_one(store, load):
    ada = add_person(store, "Ada", {"card": 2, "lost_cards": [1]}, DOOR).person
    assert (load("name,card\nAda,1\n").changed, store.people.terms(ada.id).cards) == (0, (2,))


def test_someone_named_sum_is_no_row_of_totals(load, refused):
    assert load("Surname,First name,Badge\nSum,Dara,1\n").added == 1
    refused("Surname,First name,Badge\nLee,Ada,2\nSum,,1\n", "a row of totals")


def test_two_rows_never_toss_up_for_one_person(load, refused):
    load("name\nWei Zhang\n")
    refused("name,badge\nWei Zhang,1\nWei Zhang,2\n", "several rows could be")


def test_names_and_badges_change_and_the_person_stays(store, load, refused, roster):
    load("name,badge,staff number\nAda Lee,007,S1\n")
    people = store.people.all()
    assert load("name,badge\nAda Lee,7\n").changed == 0
    assert load("name,badge\nAda Park,007\n").notes == ["Renamed: Ada Lee to Ada Park."]
    load("name,badge,staff number\nA. Park,8,s1\n")
    refused("name,staff number\nBen Roe,S1\n", "staff number belongs to 'A. Park'")
    load("name,badge\nA. Park,9\n", match="name")
    load("name,badge\nAdele Roe,9\n", match="number")
    assert roster() == [("Adele Roe", {"badge": "9", "staff_number": "s1"})]
    assert store.people.all() == people


@pytest.mark.parametrize("seed", range(8))
def test_people_may_swap_badges_and_cards_in_any_order(store, load, roster, seed):
    def sheet(numbers):
        rows = [[f"Person {n}", f"B{number}", number] for n, number in enumerate(numbers)]
        csv.writer(text := io.StringIO()).writerows([["name", "badge", "card"], *rows])
        return text.getvalue()

    load(sheet(range(1, 6)))
    people = [(each.id, each.name) for each in store.people.all()]
    load(sheet(numbers := random.Random(seed).sample(range(1, 6), 5)))
    assert [terms for _, terms in roster()] == [{"badge": f"B{n}", "card": n} for n in numbers]
    assert [(each.id, each.name) for each in store.people.all()] == people


def test_a_card_is_not_taken_from_someone_who_keeps_it_or_has_lost_it(store, refused):
    add_person(store, "Ada", {"card": 1, "more_cards": [2], "lost_cards": [3]}, DOOR)
    for card in (1, 2, 3):
        refused(f"name,card\nBen,{card}\n", "line 2: that card already belongs to 'Ada'")


def test_groups_of_one_sheet_may_be_alike_but_a_typo_is_refused(store, load, refused, roster):
    load("name,groups\nAda,Lab\nBen,Labs\n")
    assert roster() == [("Ada", {"groups": ["Lab"]}), ("Ben", {"groups": ["Labs"]})]
    add_group(store, "Store", DOOR)
    refused("name,groups\nCy,Stroe\n", "line 2: .*did you mean 'Store'")


def test_a_full_list_suspends_leavers_unless_it_looks_cut_off(store, load, refused, roster):
    lines = ["name,badge,desk\n", *(f"P{n:02},{n},D{n}\n" for n in range(20))]
    load("".join(lines))
    visit = {"host": store.people.all()[0].id, "valid_until": "2027-02-01"}
    add_person(store, "Visitor", visit, DOOR)
    assert load("".join(lines[:-2])).suspended == 0
    refused("".join(lines[:6]), "15 of 20 people are not in the sheet", full_list=True)
    refused("".join(lines[:6]), "15 leavers", full_list=True, leavers=14)
    refused("".join(lines[:-1])[:-5], "last row is short", full_list=True)
    refused(lines[0], "no rows", full_list=True)
    assert load("".join(lines[:-2]), full_list=True).suspended == 2
    assert [name for name, terms in roster() if "suspended" in terms] == ["P18", "P19"]
    assert load("".join(lines[:6]), full_list=True, leavers=13).suspended == 13


def test_a_stale_preview_is_not_applied(store, preview, roster):
    ada = add_person(store, "Ada", {}, DOOR).person
    sheet = "name,suspended\nAda,no\nBen,\n"
    seen = preview(sheet)
    amend(store, ada, {"suspended": True}, DOOR)
    with pytest.raises(InputError, match="changed since the preview"):
        apply_sheet(store, preview(sheet), DOOR, seen.digest)
    with pytest.raises(InputError, match="changed while the sheet was being checked"):
        apply_sheet(store, seen, DOOR)
    assert (roster(), store.imports.is_waiting()) == ([("Ada", {"suspended": True})], False)
    seen = preview(sheet)
    add_person(store, "Someone else", {}, DOOR)
    assert apply_sheet(store, preview(sheet), DOOR, seen.digest).added == 1


@pytest.mark.parametrize(
    ("held", "given"), [("00417", "417"), ("417", "00417"), ("4,170", "4170"), ("4170", "4 170")]
)
def test_a_number_that_a_spreadsheet_respelt_is_the_same(store, load, roster, held, given):
    add_person(store, "Ada Lee", {"staff_number": held}, DOOR)
    load(f"name;staff number;last day\nAda Lee;{given};2026-05-01\n")
    assert [terms["valid_until"] for _, terms in roster()] == ["2026-05-01"]


@pytest.mark.parametrize("term", ["staff_number", "badge"])
@pytest.mark.parametrize(
    ("held", "given", "name"),
    [("E417", "417", "Ada Lee"), ("417", "E-417", "A. Lee"), ("00417", "417", "Adele Roe")],
)
def test_a_number_that_may_be_someones_is_asked_about(store, refused, term, held, given, name):
    add_person(store, "Ada Lee", {term: held}, DOOR)
    refused(f"name,{term}\n{name},{given}\n", f"may be 'Ada Lee', who is on the roster with {held}")


def test_the_answers_about_a_similar_number(load, refused, roster):
    load("name,staff number\nAda Lee,E417\nBen Roe,0052\n")
    assert load("name,staff number\nAda Lee,C417\nCy Poe,E52\n").added == 2
    assert load("name,staff number,suspended\nBob Ash,52,yes\n", match="number").suspended == 1
    assert ("Bob Ash", {"staff_number": "0052", "suspended": True}) in roster()
    load("name,staff number\nCy Poe,9\n", match="name")
    assert ("Cy Poe", {"staff_number": "9"}) in roster()
    twins = "name,staff number\nDi Fox,E8\nDi Fox,8\n"
    refused(twins, "line 3: .* may be the person on line 2")
    assert load(twins, match="number").added == 2


@pytest.mark.parametrize("number", ["100.200", "100 200", "1.100.200", "100.00"])
def test_dots_and_spaces_in_a_persons_numbers_are_kept(load, roster, number):
    load(f"name,badge,staff number\nAda,{number},{number}\n")
    assert roster() == [("Ada", {"badge": number, "staff_number": number})]


@pytest.mark.parametrize("badge", ["2,305", "2'305", "2,305.00", "2305.0", "\uff12305"])
def test_a_badge_has_no_thousands_marks(load, roster, badge):
    load(f"name;badge\nAda;{badge}\n")
    assert roster() == [("Ada", {"badge": "2305"})]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *(("card", cell) for cell in ("0", "000", "0:0", "0.0", "None", "-")),
        *(("badge", cell) for cell in ("n/a", "NULL", "\u2014")),
        *(("last day", cell) for cell in ("0000-00-00 00:00:00", "00.00.0000", "Never", "N/A")),
        ("valid from", "1899-12-30"),
        ("schedule", "-"),
        ("groups", "none"),
    ],
)
def test_ways_of_writing_none(load, roster, heading, cell):
    load(f"name,{heading}\nAda,{cell}\nBen,{cell}\n")
    assert roster() == [("Ada", {}), ("Ben", {})]


def test_none_takes_groups_away_and_an_error_is_not_none(load, refused, roster):
    load("name,groups\nAda,Lab\n")
    load("name,groups\nAda,None\n")
    assert roster() == [("Ada", {})]
    refused("name,badge\nAda,#N/A\n", "a spreadsheet's error")
    refused("name,last day\nAda,#N/A\n", "not a date")
    refused("name,valid from\nAda,never\n", "not a date")


@pytest.mark.parametrize("card", ["42,123", "42.123", "42 123", "42'123", "\uff142,123"])
def test_a_card_that_may_hold_its_facility_is_refused(refused, card):
    refused(f"name;card\nAda;{card}\n", "line 2: .* write 42:123 .* or 42123")
    refused(f"name;facility code;card\nAda;042;{card}\n", "write 42:123")


def test_a_card_whose_marks_can_only_part_thousands_is_read(load, roster):
    load("name;card\nAda;2,764,857\nBen;2.764.858\nCy;42,123.00\n")
    load("name;facility code;card\nDi;7;42,123\n")
    assert [terms["card"] for _, terms in roster()] == [2764857, 2764858, 42123, 7 * 65536 + 42123]


def test_a_sheet_may_have_150_000_rows(preview):
    assert "more than 150,000 rows" in str(preview("name\n" + "Ada\n" * 150_001).problem)


def test_a_facility_code_in_its_own_column(load, refused, roster):
    header = "name,Facility code,card\n"
    load(f"{header}Ada,7,301\nBen,8,301\nCy,7,0\nDi,7,7:5\nEd,,9:5\n")
    cards = [terms.get("card") for _, terms in roster()]
    assert cards == [7 * 65536 + 301, 8 * 65536 + 301, None, 7 * 65536 + 5, 9 * 65536 + 5]
    refused(f"{header}Fay,,6\n", "line 2: the card 6 has no facility code")
    refused(f"{header}Fay,7,8:6\n", "not of facility 7")
    refused(f"{header}Fay,7,70000\n", "not of facility 7")
    refused("name,Site code,card\nFay,7,6\n", "may hold the facility code")


@pytest.mark.parametrize("cell", ["", "0000-00-00"])
def test_a_sheet_that_withdraws_a_last_day_or_a_card_says_so(load, roster, cell):
    load("name,last day,card\nAda,2027-06-30,5\n")
    last_day, card = load(f"name,last day,card\nAda,{cell},\n").notes
    assert "gives no last day" in last_day and "Ada (2027-06-30)" in last_day
    assert "no longer gives a card" in card
    assert roster() == [("Ada", {"card": 5, "valid_until": "2027-06-30"})]
    assert load("name\nAda\n").notes == []


def test_a_preview_tells_namesakes_apart(load, preview):
    load("name,staff number\nWei Zhang,1\nWei Zhang,2\nAda,3\n")
    changes = preview(
        "name,staff number,groups\nWei Zhang,2,Lab\nAda,3,Lab\n", full_list=True
    ).plan.changes
    labels = ["Wei Zhang (staff number 1)", "Wei Zhang (staff number 2)", "Ada"]
    assert [each.label for each in changes] == labels


def test_the_command(run, tmp_path):
    (sheet := tmp_path / "hr.csv").write_text("name,End,Hired\nAda,03/04/2027,01/01/2020\n")
    run("import", sheet).assert_refused("use --map HEADING=MEANING or --ignore")
    answers = ("--map", "End=valid until", "--ignore", "hired")
    run("import", sheet, *answers).assert_refused("use --dates")
    seen = run("import", sheet, *answers, "--dates", "mdy", "--preview", "--json").json
    assert seen["changes"][0]["after"] == {"valid_until": "2027-03-04"}
    assert run("people", "--json").json == []
    expect = ("--expect", seen["digest"])
    run("import", sheet, *answers, "--dates", "dmy", *expect).assert_refused("since the preview")
    assert "1 row: 1 new" in run("import", sheet, *answers, "--dates", "mdy", *expect).out
    assert "(was 2027-03-04)" in run("import", sheet, "--dates", "dmy", "--preview").out

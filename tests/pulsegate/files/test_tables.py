import io
import tracemalloc
import zipfile
from contextlib import suppress
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsegate.errors import InputError
from pulsegate.files.tables import MAX_ROWS, Table, csv_lines, read_table, write_table
from pulsegate.files.text import Source, read_text
from pulsegate.files.typed import identifier


def parse_table(data, name, columns, max_rows=MAX_ROWS):
    return Table.of(Source.of_bytes(data, name), columns).rows(max_rows)


@pytest.mark.parametrize(
    "text",
    [
        "claim,eye\nAda,a.png\n,b.png\n",
        "\ufeffClaim;Eye\r\nAda;a.png\r\n;b.png\r\n;\r\n",
        "Monday's trials\n\nclaim\teye\nAda\ta.png\n\n\tb.png",
        '"claim", "eye",\n"Ada", "a.png" ,\n, b.png\n',
    ],
)
def test_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, "utf-8")
    rows = read_table(tmp_path / "t.csv", ["claim", "eye"])
    assert rows == [{"claim": "Ada", "eye": "a.png"}, {"claim": "", "eye": "b.png"}]
    assert parse_table(text.encode(), "upload", ["claim", "eye"]) == rows


def test_rows_know_their_line_and_headings_lose_their_spaces():
    data = 'Staff\nName;Valid until\n"A\nB";x\n\nAda\xa0L;y\n'.encode()
    rows = parse_table(data, "upload", ["name"])
    assert [(row.line, row["valid_until"]) for row in rows] == [(3, "x"), (6, "y")]
    assert rows[1]["name"] == "Ada L"


CELLS = st.text('ab=+-@,;"\n李 ', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5))
def test_what_is_written_is_read_back(rows):
    data = "".join(csv_lines(["x", "y"], rows)).encode()
    assert [(row["x"], row["y"]) for row in parse_table(data, "upload", ["x", "y"])] == rows


@given(st.binary(max_size=30) | st.text('ab,;\t"\r\n ', max_size=30).map(str.encode))
def test_any_bytes_are_read_or_refused(body):
    with suppress(InputError):
        assert all(set(row) == {"a", "b"} for row in parse_table(b"a,b\n" + body, "upload", "ab"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,eye\na,b", "claim,eye"),
        ("claim,eye\na,b,c", "line 2"),
        ("claim,eye,eye\na,b,c", "two"),
        ('claim,eye\na,b\n"c,d\ne,f\n', "quote on line 3"),
        ("claim,eye\na\0,b", "NUL"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv", ["claim", "eye"])


def test_text_never_becomes_a_formula(tmp_path):
    write_table(tmp_path / "o.csv", ["a", "b"], [["=1+1", -1.5]])
    assert (tmp_path / "o.csv").read_text() == "a,b\n'=1+1,-1.5\n"


def test_a_failed_run_leaves_the_earlier_file(tmp_path):
    (tmp_path / "o.csv").write_text("earlier")
    with pytest.raises(ZeroDivisionError):
        write_table(tmp_path / "o.csv", ["a"], ([1 / n] for n in (1, 0)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def roster(text):
    return parse_table(text.encode(), "upload", ["name"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "names", [["Zoë"], ["José Núñez", "Søren Ærø", "Renée Weiß"], ["O\u2019Neil", "Šimon"]]
)
@pytest.mark.parametrize("plain_rows", [0, 700])
def test_encodings(encoding, names, plain_rows):
    text = "\r\n".join(["name", *["Ada" * 33] * plain_rows, *names])
    data = ("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding)
    assert [row["name"] for row in parse_table(data, "upload", ["name"])][plain_rows:] == names


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"name\n" + "Иван Петров".encode("cp1251"), "save it as UTF-8"),
        ("name\nZoë\n".encode() + b"Ada\n" * 40_000 + b"Zo\xeb\n", "mixes encodings"),
        (b"%PDF-1.7\nname\n", "is a PDF file"),
        (b"\x1f\x8b\x08\0\0\0", "is a GZ file"),
        (b'[{"name": "Ada"}]', "is a JSON file"),
        (b"<html><table><tr><td>name", "is an HTML page"),
        (b"PK\x03\x04\0 cut short", "not a whole .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_table(data, "upload", ["name"])


def test_a_heading_may_start_as_another_format_does():
    assert roster("BMI,name\n22,Ada\n") == [{"bmi": "22", "name": "Ada"}]


BODY = "Name,Suspended\nAda,yes\nBen,no\n"


@pytest.mark.parametrize(
    "text",
    [
        "Name,Acme Ltd\n" + BODY,
        "Name,Acme Ltd\n\n" + BODY,
        'Name:,"Acme\n' + BODY,
        "Name,Acme Ltd\nStaff list\n" + BODY.replace(",", ";"),
        BODY.replace("Ben", "NAME,suspended\nBen"),
        "Name,Acme Ltd\n" + BODY.replace("Ben", "\nName,Acme Ltd\nName,Suspended\nBen"),
        BODY.replace("Ada", "A\u200bda\u200d").replace("Sus", "\ufeffSus\xad"),
    ],
)
def test_titles_repeated_headers_and_invisible_characters(text):
    assert [(row["name"], row["suspended"]) for row in roster(text)] == [
        ("Ada", "yes"),
        ("Ben", "no"),
    ]


def test_joiners_that_spell_a_name_stay():
    name = "علی\u200cرضا"  # noqa: RUF001
    assert roster(f"name\n{name}\n") == [{"name": name}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BODY + "Total,2\n", "line 4 .*footer"),
        (BODY + "Page 1 of 2\nCy,no\n", "line 4 .*footer"),
        (BODY + "Generated on 2027-01-02 by HR\n", "line 4 .*footer"),
        (BODY + "\nAcme Ltd Personalabteilung\n", "line 5 .*footer"),
        (BODY + "Suspended,Name\nyes,Cy\n", "line 4 .*second header"),
        (BODY + "Name,Badge\nCy,7\n", "line 4 .*second header"),
        ("Name,Acme Ltd\nDate,2027-01-02\n" + BODY, "line 3 .*second header"),
        ("Name,Acme Ltd,\nEmployee,Badge,Suspended\nAda,1,yes\n", "line 1; delete"),
    ],
)
def test_what_is_not_a_row_is_refused_by_its_line(text, cause):
    with pytest.raises(InputError, match=cause):
        roster(text)


def test_names_that_start_as_footers_do():
    names = ["Page Turner", "Sum Ying", "Count Basie", "Totaro"]
    assert [row["name"] for row in roster("\n".join(["name", *names]))] == names


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "title", ["", "Staff, January\n\n", "Name|Acme Ltd\nRun|2027-01-02|Page\n", "Leavers||\n"]
)
def test_a_header_whose_headings_are_not_known(separator, title):
    text = title + 'Employee_Name|"Last\nDay"|Status\n"Example, Pat"||Active\nAda|1/2/27|Left\n'
    table = Table.of(Source.of_bytes(text.replace("|", separator).encode(), "upload"))
    assert table.headings == ["Employee_Name", "Last Day", "Status"]
    assert [row["employee_name"] for row in table.rows()] == ["Example, Pat", "Ada"]


@pytest.mark.parametrize("help", [{"likely": ["status"]}, {"header_line": 2}])
def test_a_title_as_wide_as_the_table(help):
    table = Table("Company,Acme\nWho,Status\nAda,Left\n", "upload", **help)
    assert (table.header_line, table.rows()) == (2, [{"who": "Ada", "status": "Left"}])


def test_a_rounded_badge_is_refused():
    assert identifier("12E45") == "12E45"
    with pytest.raises(InputError, match="rounded"):
        identifier("1.23457E+11")


def workbook(rows, **cells):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Name"])
    sheet = book.create_sheet()
    book.active.sheet_state, book.active = "hidden", 1
    for line, row in enumerate(rows, 3):
        for column, value in enumerate(row, 2):
            sheet.cell(line, column, value)
    for place, value in cells.items():
        sheet[place] = value
    book.save(file)
    return file.getvalue()


def test_a_workbook_gives_its_cells_as_text():
    cells = {
        "Zoë": (123456789012, "123456789012"),
        "A": (1e-7, "0.0000001"),
        "B": (date(2027, 3, 1), "2027-03-01"),
        "C": (datetime(2027, 6, 30, 23, 59), "2027-06-30 23:59:00"),
        "D": (False, "false"),
        "E": ("007", "007"),
        "F": ("#N/A", "#N/A"),
        "G": (None, ""),
    }
    data = workbook([["Name", "Value"], *([name, value] for name, (value, _) in cells.items())])
    rows = parse_table(data, "upload", ["name"])
    assert rows == [{"name": name, "value": text} for name, (_, text) in cells.items()]
    assert rows[0].line == 4


@pytest.mark.parametrize("corner", ["Z1000000", "XFD1000000"])
def test_a_small_workbook_that_asks_for_gigabytes_is_refused(corner):
    with pytest.raises(InputError, match="too large"):
        parse_table(workbook([["Name"], ["Ada"]], **{corner: "x"}), "upload", ["name"])


def test_another_archive_is_not_a_workbook():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("staff.csv", BODY)
    with pytest.raises(InputError, match=r"ZIP file.*\.xlsx"):
        parse_table(file.getvalue(), "upload", ["name"])


def test_a_long_roster_is_refused_before_it_is_held(tmp_path):
    (tmp_path / "t.csv").write_text("name,badge\n" + "Ada,1\n" * 1_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="more than 100 rows"):
            read_table(tmp_path / "t.csv", ["name"], max_rows=100)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_an_endless_row_is_refused():
    with pytest.raises(InputError, match="line 2 is too long"):
        roster("name\n" + ('"' + "a" * 999 + '\n",') * 1100)


def test_text_that_is_parsed_whole_has_a_small_limit(tmp_path):
    (tmp_path / "settings.toml").write_text("a = 1\n" * 200_000)
    with pytest.raises(InputError, match="larger than 1 MB"):
        read_text(tmp_path / "settings.toml")

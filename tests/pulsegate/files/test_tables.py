from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsegate.errors import InputError
from pulsegate.files.tables import csv_lines, parse_table, read_table, write_table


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
    data = "".join(csv_lines(["a", "b"], rows)).encode()
    assert [(row["a"], row["b"]) for row in parse_table(data, "upload", ["a", "b"])] == rows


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

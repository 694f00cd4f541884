import pytest

from pulsegate.errors import InputError
from pulsegate.files.tables import read_table, write_table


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


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,eye\na,b", "claim,eye"),
        ("claim,eye\na,b,c", "line 2"),
        ("claim,eye,eye\na,b,c", "two"),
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

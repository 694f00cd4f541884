from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsegate.errors import InputError
from pulsegate.files.ecg import read_ecg
from pulsegate.files.ecg_text import parse_ecg_text

VALUES = [0.125, -0.5, 1.25, 0.0, 0.75]


def lines(row):
    return "".join(row(index, value) + "\n" for index, value in enumerate(VALUES))


PLAIN = "time_s,mv\n" + lines(lambda i, v: f"{i / 250},{v}")
FORMS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "no header": PLAIN.split("\n", 1)[1],
    "title and blank rows": "Door 3, Monday\n\n" + PLAIN.upper() + ",\n\n",
    "tabs": PLAIN.replace(",", "\t"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "milliseconds": "time (ms),mv\n" + lines(lambda i, v: f"{4 * i},{v}"),
    "swapped columns": "mv,time_s\n" + lines(lambda i, v: f"{v},{i / 250}"),
    "microseconds": "time_us,mv\n" + lines(lambda i, v: f"{4000 * i},{v}"),
    "milliseconds with no header": lines(lambda i, v: f"{9000 + 4 * i} {v}"),
    "comments": "# lead I\n// gain 1100\n" + PLAIN.replace("0.008", "# moved\n0.008"),
    "metadata": "Name,Ada\nRate,250\nDate,2024-05-06 10:00:00\n\n" + PLAIN,
    "header in a comment": "# mv,time_ms\n" + lines(lambda i, v: f"{v},{4 * i}"),
    "a line of units": "'Elapsed','I'\n'ms','mV'\n" + lines(lambda i, v: f"{4 * i},{v}"),
    "times of day": "time,mv\n" + lines(lambda i, v: f"10:59:59.{4 * i:03},{v}"),
    "dates": "time,mv\n" + lines(lambda i, v: f"2024-05-06T10:00:00.{4 * i:03}Z,{v}"),
    "quoted decimal commas": lines(lambda i, v: f'"{i / 250}"|"{v}"')
    .replace(".", ",")
    .replace("|", ","),
    "a column of notes": "time_s,mv,note\n" + lines(lambda i, v: f"{i / 250},{v},{'ok' * (i % 2)}"),
    "row numbers": ",time_s,mv\n" + lines(lambda i, v: f"{i},{i / 250},{v}"),
    "old Mac line breaks": PLAIN.replace("\n", "\r"),
    "cut off at both ends": "5\n" + PLAIN.split("\n", 1)[1] + "0.0",
}
UNTIMED = {
    "bare": lines(lambda i, v: f"{v}"),
    "decimal commas": "mV\n" + lines(lambda i, v: f"{v}").replace(".", ","),
    "monitor's stamps": lines(lambda i, v: f"10:15:02.117 -> {v}"),
    "a date on top": "2024-05-06T10:00:00\n" + lines(lambda i, v: f"{v}"),
    "a title": "ECG log, door 3\n" + lines(lambda i, v: f"{v}"),
    "sample numbers": lines(lambda i, v: f"{i},{v}"),
}
WIDE = "time_s,resp,Lead I,note\n" + lines(lambda i, v: f"{i / 250},{i % 2},{v},at rest")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_recording(tmp_path, form):
    (tmp_path / "a.csv").write_text(FORMS[form], "utf-8")
    recording = read_ecg(tmp_path / "a.csv")
    assert (recording.samples.tolist(), recording.rate) == (VALUES, 250)


@pytest.mark.parametrize("form", UNTIMED)
def test_each_form_without_times(form):
    assert parse_ecg_text(UNTIMED[form], 250).samples.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "rate", "column"),
    [
        (WIDE, None, "lead i"),
        (WIDE, None, "3"),
        (WIDE.split("\n", 1)[1], None, "3"),
        (lines(lambda i, v: f"{-i},{v},0"), 250, "2"),
        (lines(lambda i, v: f"{v};{i % 2}"), 250, "1"),
    ],
)
def test_a_column_by_name_or_number(text, rate, column):
    recording = parse_ecg_text(text, rate, column)
    assert (recording.samples.tolist(), recording.rate) == (VALUES, 250)


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (None, "--column.*resp, Lead I"),
        ("II", "no column 'II'.*Lead I"),
        ("0", "1 to 4"),
        ("1", "holds the times"),
        ("note", "line 2 has 'at rest'"),
    ],
)
def test_a_wrong_column_names_the_cause(column, cause):
    with pytest.raises(InputError, match=cause):
        parse_ecg_text(WIDE, None, column)


@pytest.mark.parametrize("mark", [",", ".", "\N{NO-BREAK SPACE}"])
def test_thousands_in_counts(mark):
    recording = parse_ecg_text(f"ms;adc\n996;980\n1{mark}000;1{mark}023\n1{mark}004;512\n", None)
    assert (recording.samples.tolist(), recording.rate) == ([980, 1023, 512], 250)


def test_leads_that_are_off_for_most_of_a_log():
    text = "".join(f"{4 * i},{500 if i < 100 else '!'}\n" for i in range(1000))
    samples = parse_ecg_text(text, None).samples
    assert (len(samples), np.isfinite(samples).sum()) == (1000, 100)


def test_counts_with_leads_off():
    recording = parse_ecg_text("512\n!\n514\n", 200)
    np.testing.assert_array_equal(recording.samples, [512, np.nan, 514])
    assert recording.rate == 200


def test_dropped_rows_keep_their_time():
    recording = parse_ecg_text("0,1\n0.004,2\n0.008,3\n0.02,4\n0.024,5\n", None)
    np.testing.assert_array_equal(recording.samples, [1, 2, 3, np.nan, np.nan, 4, 5])


def test_times_rounded_to_a_millisecond():
    text = "time_s,mv\n" + "".join(f"{i / 360:.3f},{i % 7}\n" for i in range(3600))
    recording = parse_ecg_text(text, None)
    assert (len(recording.samples), round(recording.rate)) == (3600, 360)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("time_s,mv\n", "no ECG samples"),
        ("1\n2\n3\n", "--rate"),
        ("0,5\n1,6\n2,7\n", "samples or ms"),
        ("0,1\n0.01,2\n0.02,3\n", "100 Hz"),
        ("0,1\n0.004,2\nboot\n", "line 3"),
        ("time_s,mv\nn/a,1\n0.004,2\n0.008,3\n", "line 2"),
        ("0.004,1\n0,2\n", "do not rise"),
        ("0,1,2\n0.004,2,3\n", "3 columns"),
        ("mv\n#N/A\n1\n2\n", "line 2"),
        ("0,1\n#DIV/0!,2\n0.008,3\n", "line 2"),
        ("time,mv\n0 s,1\n0.004 s,2\n", "'time' does not hold plain numbers"),
        ("time_s,mv\n0,1 mV\n0.004,2 mV\n", "no other column holds plain numbers"),
        ("0,1\n0.004,2\n".encode("utf-16-le").decode(), "UTF-8"),
    ],
)
def test_an_unusable_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_ecg(tmp_path / "a.csv")


PIECES = [*'0159.,;:\t -!"#e', *"\n" * 4, "nan", "inf", "time", "mv", "0.004", "1e-320", "1:00"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.sampled_from([None, 250]),
    st.sampled_from([None, "1", "2", "mv"]),
)
def test_any_text_is_read_or_refused(text, rate, column):
    with suppress(InputError):
        assert parse_ecg_text(text, rate, column).samples.ndim == 1


@given(
    st.lists(st.integers(-2000, 2000), min_size=5, max_size=30),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(["", "Door 3\n", "# a comment\n", "Gain: 1100\n\n"]),
    st.booleans(),
)
def test_what_a_logger_writes_comes_back(values, separator, title, has_header):
    rows = [("time_ms", "adc")] * has_header + [(4 * i, v) for i, v in enumerate(values)]
    recording = parse_ecg_text(title + "".join(f"{a}{separator}{b}\n" for a, b in rows), None)
    assert (recording.samples.tolist(), recording.rate) == (values, 250)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(InputError, match="larger than 64 MB"):
        read_ecg(tmp_path / "a.csv")


def test_a_wfdb_channel_by_name_or_number(tmp_path):
    signals = "".join(f"r.dat 16 200/mV 12 0 0 0 0 {name}\n" for name in ("MLII", "V5"))
    (tmp_path / "r.hea").write_text(f"r 2 500 5\n{signals}")
    (np.c_[np.zeros(5), VALUES] * 200).astype("<i2").tofile(tmp_path / "r.dat")
    assert not read_ecg(tmp_path / "r").samples.any()
    for column in ("v5", "2"):
        assert read_ecg(tmp_path / "r", column=column).samples.tolist() == VALUES
    with pytest.raises(InputError, match="MLII, V5"):
        read_ecg(tmp_path / "r", column="3")


@pytest.mark.parametrize("name", ["r", "r.hea", "r.dat"])
def test_a_wfdb_record_by_any_of_its_names(tmp_path, name):
    (tmp_path / "r.hea").write_text("r 1 500 5\nr.dat 16 200/mV 12 0 25 0 0 I\n")
    (np.array(VALUES) * 200).astype("<i2").tofile(tmp_path / "r.dat")
    recording = read_ecg(tmp_path / name)
    assert (recording.samples.tolist(), recording.rate) == (VALUES, 500)
    (tmp_path / "r.dat").write_bytes(b"\0\0")
    with pytest.raises(InputError, match="WFDB record"):
        read_ecg(tmp_path / name)

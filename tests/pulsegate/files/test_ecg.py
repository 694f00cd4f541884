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
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_recording(tmp_path, form):
    (tmp_path / "a.csv").write_text(FORMS[form], "utf-8")
    recording = read_ecg(tmp_path / "a.csv")
    assert (recording.samples.tolist(), recording.rate) == (VALUES, 250)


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
    ],
)
def test_an_unusable_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_ecg(tmp_path / "a.csv")


@given(st.text('0123456789.,;\t\n -!e"nainf', max_size=60), st.sampled_from([None, 250]))
def test_any_text_is_read_or_refused(text, rate):
    with suppress(InputError):
        assert parse_ecg_text(text, rate).samples.ndim == 1


@pytest.mark.parametrize("name", ["r", "r.hea", "r.dat"])
def test_a_wfdb_record_by_any_of_its_names(tmp_path, name):
    (tmp_path / "r.hea").write_text("r 1 500 5\nr.dat 16 200/mV 12 0 25 0 0 I\n")
    (np.array(VALUES) * 200).astype("<i2").tofile(tmp_path / "r.dat")
    recording = read_ecg(tmp_path / name)
    assert (recording.samples.tolist(), recording.rate) == (VALUES, 500)
    (tmp_path / "r.dat").write_bytes(b"\0\0")
    with pytest.raises(InputError, match="WFDB record"):
        read_ecg(tmp_path / name)

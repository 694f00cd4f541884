from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsegate.errors import InputError
from pulsegate.files.dates import DateError, DateOrder, OpenOrderError, read_date, read_dates

MARCH = date(2027, 3, 1)


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("12/31/2027", date(2027, 12, 31)),
        ("31/12/2027", date(2027, 12, 31)),
        ("31.12.27", date(2027, 12, 31)),
        ("06/16/16", date(2016, 6, 16)),
        ("3/3/2027", date(2027, 3, 3)),
        ("1 Mar 2027", MARCH),
        ("01-MAR-27", MARCH),
        ("Monday, March 1st, 2027", MARCH),
        ("2027/3/1", MARCH),
        ("20270301", MARCH),
        ("2027-06-30 23:59:00", datetime(2027, 6, 30, 23, 59)),
        ("2026-03-01 00:00:00.000", datetime(2026, 3, 1)),
        ("6/30/2027 12:05 AM", datetime(2027, 6, 30, 0, 5)),
        ("6/30/2027 1:05 PM", datetime(2027, 6, 30, 13, 5)),
        ("2027-06-30T23:59:00+02:00", datetime(2027, 6, 30, 21, 59, tzinfo=UTC)),
        (" ", None),
    ],
)
def test_a_cell_that_speaks_for_itself(cell, meant):
    assert read_dates([cell]) == [meant]


def test_any_cell_settles_the_column():
    assert read_dates(["01/03/2027", "", "31/12/2027"])[0] == MARCH
    assert read_dates(["03/01/2027", "2027-01-02", "12/31/2027"])[0] == MARCH


@pytest.mark.parametrize("cell", ["01/03/2027", "27-03-01"])
def test_an_open_order_is_asked_for(cell):
    with pytest.raises(OpenOrderError, match=r"2027-03-01.*state the date order") as raised:
        read_dates(["2027-12-31", "13 Mar 2027", cell])
    assert raised.value.index == 2


@pytest.mark.parametrize(
    ("cell", "order"), [("01/03/2027", "dmy"), ("03/01/2027", "mdy"), ("27/03/01", "ymd")]
)
def test_a_stated_order(cell, order):
    assert read_dates([cell, "2027-03-01", "1 Mar 2027"], DateOrder(order)) == [MARCH] * 3


def test_a_cell_against_the_order_is_refused():
    with pytest.raises(DateError, match=r"'12/31/2027'.*'31/12/2027'"):
        read_dates(["31/12/2027", "12/31/2027"])
    with pytest.raises(DateError, match="stated order"):
        read_dates(["12/31/2027"], DateOrder.DAY_FIRST)


@pytest.mark.parametrize(
    "cell", ["never", "46387", "Mar 2027", "1/2", "30/02/2027", "2027-13-01", "2027-03-01 25:00"]
)
def test_nothing_is_filled_in_or_swapped(cell):
    with pytest.raises(DateError, match="is not a date"):
        read_dates([cell])


@given(
    st.lists(st.dates(date(1970, 1, 1), date(2068, 1, 1)), max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y-%m-%d", "%d %b %Y"]),
)
def test_a_column_is_read_rightly_or_asked_about(days, form):
    with suppress(OpenOrderError):
        assert read_dates(day.strftime(form) for day in days) == days


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("3.4.2027", "2027-04-03"),
        ("2027/3/4", "2027-03-04"),
        ("31/12/2027", "2027-12-31"),
        ("2027-03-01T09:00", "2027-03-01 09:00:00"),
        ("1 Mar 2027 9:00+02:00", "2027-03-01 09:00:00+02:00"),
    ],
)
def test_a_typed_date(text, meant):
    assert str(read_date(text)) == meant


@pytest.mark.parametrize("text", ["03/04/2027", "27-12-31", "31.12.27", "2027-02-30", "", " 9:00"])
def test_a_typed_date_is_never_guessed(text):
    with pytest.raises(InputError, match="cannot tell day"):
        read_date(text)


def test_dots_put_the_day_first_unless_another_cell_says_otherwise():
    assert str(read_dates(["03.04.2027"])[0]) == "2027-04-03"
    assert str(read_dates(["03.04.2027", "12.31.2027"])[0]) == "2027-03-04"

from contextlib import suppress
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsegate.access.schedule import DAYS, Schedule
from pulsegate.errors import InputError

HOURS = Schedule.parse("Mon-Thu 8:00-12:00, 13:00-18:00\nfri,sun 22:00-06:00; holiday 10:00-11:00")


@pytest.mark.parametrize(
    ("day", "time", "allowed"),
    [
        (4, "07:59", False),
        (4, "08:00", True),
        (4, "12:30", False),
        (4, "18:00", False),
        (4, "05:59", True),  # Sunday's night shift
        (6, "09:00", False),  # a holiday
        (6, "10:30", True),
        (9, "05:59", True),
        (9, "23:00", False),
    ],
)
def test_the_hours_of_a_week_in_january(day, time, allowed):
    local = datetime.fromisoformat(f"2027-01-{day:02} {time}")
    assert bool(HOURS.period_start(local, [date(2027, 1, 6)])) is allowed


@given(st.integers(0, 6), st.integers(0, 6), st.datetimes(datetime(2020, 1, 1)))
def test_a_run_of_whole_days_may_wrap_round_the_week(first, last, local):
    schedule, day = Schedule.parse(f"{DAYS[first]}-{DAYS[last]} 00:00-24:00"), local.weekday()
    assert bool(schedule.period_start(local, [])) == (
        first <= day <= last if first <= last else not last < day < first
    )
    assert not schedule.period_start(local, [local.date()])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "mon",
        "funday 1:00-2:00",
        "mon 8-18",
        "mon 09:00-09:00",
        "mon 08:00-25:00",
        "sun-holiday 1:00-2:00",
    ],
)
def test_what_is_not_hours_is_refused(text):
    with pytest.raises(InputError):
        Schedule.parse(text)


@given(st.text("monfrisu holiday-,;:0129\n٣", max_size=40))
def test_any_text_is_hours_or_a_clear_error(text):
    with suppress(InputError):
        assert all(0 <= each.start < each.end for each in Schedule.parse(text).periods)

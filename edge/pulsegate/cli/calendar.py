"""Commands for schedules, holidays and the clock."""

from datetime import datetime

import click

from pulsegate.cli.common import home, json_option, origin, say, settings, store
from pulsegate.cli.widening import widen_option
from pulsegate.errors import InputError

_remove_option = click.option("--remove", is_flag=True)


@click.command()
@click.argument("name", required=False)
@click.argument("hours", required=False)
@_remove_option
@json_option
@widen_option
def schedule(name: str | None, hours: str | None, remove: bool, widen: bool) -> None:
    """List the schedules, or set one: schedule Office "mon-fri 08:00-18:00; sat 09:00-13:00"."""
    from pulsegate.people.schedules import remove_schedule, set_schedule
    from pulsegate.people.widening import editing_calendar

    if remove:
        remove_schedule(store(), name or "", origin())
    elif name is not None:
        with editing_calendar(store(), settings(), widen):
            set_schedule(store(), name, hours or "", origin())
    schedules = store().calendar.schedules()
    say(schedules, "\n".join(map("\t".join, schedules.items())) or "there are no schedules")


@click.command()
@click.argument("dates", nargs=-1)
@_remove_option
@json_option
@widen_option
def holiday(dates: tuple[str, ...], remove: bool, widen: bool) -> None:
    """List the holidays, after adding or removing any DATES."""
    from pulsegate.people.schedules import add_holiday, remove_holiday
    from pulsegate.people.terms import parse_date
    from pulsegate.people.widening import editing_calendar

    held = store()
    change = remove_holiday if remove else add_holiday
    with held.transaction() if remove else editing_calendar(held, settings(), widen):
        for day in map(parse_date, dates):
            change(held, day, origin())
    days = list(map(str, held.calendar.holidays()))
    say(days, "\n".join(days) or "there are no holidays")


@click.command()
@click.argument("action", type=click.Choice(["set", "confirm"]), required=False)
@click.argument("time", required=False)
@json_option
def clock(action: str | None, time: str | None) -> None:
    """Show the door's time, set it (clock set "2027-03-01 14:30"), or confirm that it is right."""
    from pulsegate.admin.clock import confirm_clock, parse_time, set_clock

    held, zone = store(), home().settings.clock.tzinfo
    if (action == "set") != (time is not None):
        raise InputError("`clock set` takes the local time, and `clock confirm` takes none")
    if time is not None:
        set_clock(held, parse_time(time, zone), origin())
    elif action:
        confirm_clock(held, origin())
    now = held.time.now()
    local: datetime = now.utc.astimezone(zone)
    trust = f"from {now.source}" if now.source else "not trusted"
    text = f"{local:%Y-%m-%d %H:%M:%S %Z}, {trust}"
    if now.jumped:
        text += "; it has jumped; if it is right, run `pulsegate clock confirm`"
    say({"time": local.isoformat(), "time_from": now.source, "time_jumped": now.jumped}, text)

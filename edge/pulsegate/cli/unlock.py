"""The commands that release the lock, and end its open hours."""

import click

from pulsegate.cli.common import json_option, origin, say, store
from pulsegate.cli.devices import ask_controller, on_sensors
from pulsegate.errors import InputError


@click.command()
@click.option("--for", "duration", metavar="TIME", help="Leave it unlocked so long: 90s, 45m, 2h.")
@json_option
def unlock(duration: str | None) -> None:
    """Release the lock for its set time, or for longer."""
    from pulsegate.access.durations import parse_seconds

    if duration is None:
        result = on_sensors(action="unlock")
    elif held := ask_controller(action="unlock", hold_seconds=parse_seconds(duration)):
        result = held
    else:
        raise InputError("only `pulsegate run` can keep the door unlocked, and it is not running")
    say(result, f"unlocked for {result['unlocked_for']:g} s")


@click.command()
@json_option
def lock() -> None:
    """End an `unlock --for`, or the open hours until their next period begins."""
    from pulsegate.access.admission import end_open_hours

    if ask_controller(action="lock") is None:
        end_open_hours(store(), origin())
    say({"locked": True}, "locked")

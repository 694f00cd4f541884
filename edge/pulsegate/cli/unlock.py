"""The command that releases the lock."""

import click

from pulsegate.cli.common import json_option, say
from pulsegate.cli.devices import on_sensors


@click.command()
@json_option
def unlock() -> None:
    """Release the lock for its set time."""
    result = on_sensors(action="unlock")
    say(result, f"unlocked for {result['unlocked_for']:g} s")

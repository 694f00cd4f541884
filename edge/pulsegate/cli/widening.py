"""The option with which a command confirms a change that widens access as a side effect."""

from collections.abc import Callable
from functools import wraps

import click

from pulsegate.errors import InputError


def widen_option(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `widen` to the command, and names the option if a change is refused without it."""

    @click.option("--widen", is_flag=True, help="Go ahead even if a side effect widens access.")
    @wraps(command)
    def advising(**arguments: object) -> None:
        from pulsegate.people.widening import WideningError

        try:
            command(**arguments)
        except WideningError as error:
            raise InputError(f"{error}. Nothing was changed; --widen confirms it") from error

    return advising

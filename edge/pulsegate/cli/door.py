"""Commands that look at the door, and work it."""

from dataclasses import asdict
from typing import Any

import click

from pulsegate.cli.common import home, json_option, origin, say, store
from pulsegate.cli.devices import ask_controller


@click.command()
@json_option
def status() -> None:
    """Show the state of the door, its sensors and its clock."""
    from pulsegate.admin.status import stored_status

    live = ask_controller(action="status") or {"running": False}
    state = stored_status(store(), home().settings) | live
    lines = [f"{name.replace('_', ' ')}: {_words(value)}" for name, value in state.items()]
    say(state, "\n".join(lines))


@click.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@json_option
def lockdown(state: str) -> None:
    """Let nobody in, or end that. Leaving is not affected."""
    from pulsegate.access.switches import set_lockdown

    set_lockdown(store(), state == "on", origin())
    say({"lockdown": state == "on"}, f"lockdown is {state}")


@click.command()
@click.option("--clear", type=click.IntRange(1, 2**62), multiple=True, metavar="ID")
@json_option
def alarms(clear: tuple[int, ...]) -> None:
    """List the alarms that stand, after clearing any that are named."""
    held = store()
    for number in clear:
        held.alarms.clear(number, origin())
    standing = held.alarms.standing()
    cells = ((each.id, each.at, each.kind, each.person, each.door) for each in standing)
    lines = ["\t".join(str(cell or "-") for cell in row) for row in cells]
    say([asdict(each) for each in standing], "\n".join(lines) or "no alarm is standing")


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name} {each}" for name, each in value.items() if each) or "none"
    if isinstance(value, list):
        return "".join(f"\n  {_words(each)}" for each in value) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value)

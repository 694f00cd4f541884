"""Commands that look at the door, and work it."""

from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from pulsegate.cli.common import home, home_folder, json_option, origin, say, store, tell
from pulsegate.cli.devices import ask_controller, on_sensors
from pulsegate.cli.site import say_confirmed, wait_option
from pulsegate.errors import InputError, PulsegateError, StoreError

if TYPE_CHECKING:
    from pulsegate.site.commands import Confirmation
    from pulsegate.store.unstored_orders import ShutKind

_LEFT_IN_THE_HOME = "not stored yet, as the home cannot be opened; it holds all the same"


@click.command()
@json_option
def status() -> None:
    """Show the state of the door, its sensors and its clock."""
    from pulsegate.admin.status import stored_status
    from pulsegate.door.warnings import unstored_warnings
    from pulsegate.store.unstored_orders import UnstoredOrders

    live = ask_controller(action="status") or {"running": False}
    try:
        state = stored_status(store(), home().settings) | live
    except StoreError as fault:
        unstored = UnstoredOrders(home_folder())
        if not (live["running"] or unstored.all()):
            raise
        state = {"lockdown": unstored.has_lockdown() or None} | live
        state["warnings"] = unstored_warnings(unstored)
        state["faults"] = {"database": str(fault)} | live.get("faults", {})
    lines = [f"{name.replace('_', ' ')}: {_words(value)}" for name, value in state.items()]
    say(state, "\n".join(lines))


@click.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@click.option("--door", "doors", multiple=True, metavar="NAME", help="At a station: only this one.")
@click.option(
    "--overrule", is_flag=True, help="At a door: end the station's lockdown, and raise an alarm."
)
@wait_option
@json_option
def lockdown(state: str, doors: tuple[str, ...], overrule: bool, wait: float) -> None:
    """Let nobody in, or end that; at a station, at every door. Leaving is not affected."""
    from pulsegate.site.commands import lock_down

    if state == "on":
        ordered = _begin_lockdown(doors, wait)
    else:
        ordered = lock_down(store(), False, origin(), doors, wait, overrule=overrule)
    say_confirmed({"lockdown": state == "on"} | _if_unstored(ordered.is_stored), ordered)


def _begin_lockdown(doors: tuple[str, ...], wait: float) -> "Confirmation":
    from pulsegate.site.commands import Confirmation, await_lockdown, lock_down
    from pulsegate.store.unstored_orders import ShutKind

    if answer := _ask_to_shut(action="lockdown", doors=doors):
        ordered = Confirmation(**answer)
        if ordered.is_stored and ordered.unconfirmed:
            with suppress(PulsegateError):  # Only the controller may be able to open the database.
                return await_lockdown(store(), True, doors, wait)
        return ordered
    if doors or _opens_or_leaves_order(ShutKind.LOCKDOWN):
        return lock_down(store(), True, origin(), doors, wait)
    return Confirmation(f"lockdown is on here, but {_LEFT_IN_THE_HOME}", [], {}, is_stored=False)


def _ask_to_shut(**asked: Any) -> dict[str, Any] | None:
    """The controller's answer, or None if there is none, whatever the cause."""
    try:
        return ask_controller(**asked)
    except TimeoutError:
        tell("the controller did not answer; check that the door has locked")
    except (PulsegateError, OSError):
        pass
    return None


def _opens_or_leaves_order(kind: "ShutKind") -> bool:
    """Whether the home opens. If it does not, the order is left there for whoever opens it next."""
    from pulsegate.store.unstored_orders import ShutOrder, UnstoredOrders

    try:
        store()
    except PulsegateError as fault:
        tell(str(fault))
        UnstoredOrders(home_folder()).write_down(ShutOrder(kind))
        return False
    return True


def _if_unstored(is_stored: bool) -> dict[str, object]:
    return {} if is_stored else {"stored": False}


@click.command()
@click.option("--clear", type=click.IntRange(1, 2**62), multiple=True, metavar="ID")
@wait_option
@json_option
def alarms(clear: tuple[int, ...], wait: float) -> None:
    """List the alarms that stand, after clearing any that are named, here and at their doors."""
    held = store()
    if clear:
        from pulsegate.site.commands import clear_alarms

        confirmation = clear_alarms(held, clear, origin(), wait)
        confirmation.require()
        if confirmation.confirmed:
            tell(confirmation.text)
    active = held.alarms.active()
    cells = ((each.id, each.at, each.kind, each.person, each.door) for each in active)
    lines = ["\t".join(str(cell or "-") for cell in row) for row in cells]
    say([asdict(each) for each in active], "\n".join(lines) or "no alarm is active")


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name} {each}" for name, each in value.items() if each) or "none"
    if isinstance(value, list):
        return "".join(f"\n  {_words(each)}" for each in value) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value)


@click.command()
@click.option("--for", "duration", metavar="TIME", help="Leave it unlocked so long: 90s, 45m, 2h.")
@json_option
def unlock(duration: str | None) -> None:
    """Release the lock for its set time, or for longer."""
    from pulsegate.access.schedule import parse_seconds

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
    from pulsegate.door.shutting import NOT_STORED, shut
    from pulsegate.store.unstored_orders import ShutKind, ShutOrder

    if answer := _ask_to_shut(action="lock"):
        is_stored, if_not = answer["is_stored"], NOT_STORED
    elif _opens_or_leaves_order(ShutKind.LOCK):
        is_stored, if_not = shut(store(), None, ShutOrder(ShutKind.LOCK), origin()), NOT_STORED
    else:
        is_stored, if_not = False, _LEFT_IN_THE_HOME
    text = "locked" if is_stored else f"locked, but that is {if_not}"
    say({"locked": True} | _if_unstored(is_stored), text)

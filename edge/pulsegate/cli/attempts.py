"""Commands for one attempt."""

from pathlib import Path
from typing import Any

import click

from pulsegate.access.terms import parse_card
from pulsegate.cli import common
from pulsegate.cli.common import DENIED, UNUSABLE, mode_option, sample_options, say, tell
from pulsegate.cli.devices import ask_controller, on_sensors
from pulsegate.errors import InputError
from pulsegate.recognition.traits.catalogue import TRAITS

_pin_option = click.option("--pin", default="", help="Their PIN; below `high` it replaces a trait.")


@click.command()
@click.argument("name")
@_pin_option
@mode_option
@sample_options
def verify(name: str, pin: str, mode: str | None, **options: Any) -> None:
    """One attempt as NAME. With files, the lock stays still."""
    _attempt(name, pin, mode, options)


@click.command()
@_pin_option
@mode_option
@sample_options
def identify(pin: str, mode: str | None, **options: Any) -> None:
    """One attempt as anyone enrolled. With files, the lock stays still."""
    _attempt(None, pin, mode, options)


@click.command()
@click.option("--card", metavar="NUMBER", help="The card that they show first, such as 42:12345.")
@click.option("--exit", "is_leaving", is_flag=True, help="They show it to the exit reader.")
@click.option("--claim", metavar="NAME", help="The ID that they type first.")
@click.option(
    "--distance",
    type=click.FloatRange(5, 100),
    metavar="CM",
    help="Show --eye through the camera's lens, from this far.",
)
@_pin_option
@sample_options
def visit(
    card: str | None,
    is_leaving: bool,
    claim: str | None,
    distance: float | None,
    pin: str,
    **options: Any,
) -> None:
    """Play one visitor to `pulsegate run --simulate`, once its sensors are free.

    With no --claim they type --pin when the door offers to take it. With --pin alone, they type
    a visitor's code at the card reader.
    """
    files, reading = _split(options)
    if any(len(paths) > 1 for paths in files.values()):
        raise InputError("a visit takes one file of each trait")
    sent = {trait: paths[0].absolute() for trait, paths in files.items()}
    asked = {"name": claim, "pin": pin, "files": sent, "reading": reading, "distance_cm": distance}
    number = None if card is None else parse_card(card)
    report = ask_controller(action="visit", card=number, is_leaving=is_leaving, **asked)
    if report is None:
        raise InputError("no service is running on this home; start `pulsegate run --simulate`")
    _exit_with(report, f" in {report['seconds']:.2f} s")


def _split(options: dict[str, Any]) -> tuple[dict[str, tuple[Path, ...]], dict[str, Any]]:
    """The files of each trait that has any, and how to read them."""
    files = {trait: options[trait] for trait in TRAITS if options[trait]}
    return files, {name: value for name, value in options.items() if name not in TRAITS}


def _attempt(name: str | None, pin: str, mode: str | None, options: dict[str, Any]) -> None:
    files, reading = _split(options)
    if not files:
        _exit_with(on_sensors(mode, action="attempt", name=name, pin=pin))
        return
    from pulsegate.evaluation.trials.running import running
    from pulsegate.library.roster import Roster

    if trial := running(common.store(), common.home().settings):
        tell(f"pulsegate: the trial {trial.name!r} does not record attempts on files")
    samples: dict[str, Any] = {TRAITS[trait].option: paths for trait, paths in files.items()}
    with Roster(common.home_folder(), mode=mode, **reading) as roster:
        if name is None:
            result = roster.identify(pin=pin, **samples)
        else:
            result = roster.verify(name, pin=pin, **samples)
    _exit_with(dict(result.report))


def _exit_with(report: dict[str, Any], note: str = "") -> None:
    context = click.get_current_context()
    if report["outcome_code"] == "fault":
        tell(f"pulsegate: {report['reason']}")
        if common.wants_json():
            say(report, "")
        context.exit(UNUSABLE)
    say(report, (f"granted: {report['person']}" if report["person"] else report["reason"]) + note)
    context.exit(0 if report["granted"] else DENIED)

"""Commands for one attempt."""

from pathlib import Path
from typing import Any

import click

from pulsegate.cli import common
from pulsegate.cli.common import DENIED, UNUSABLE, mode_option, sample_options, say, store, tell
from pulsegate.cli.devices import ask_controller, on_sensors
from pulsegate.errors import InputError
from pulsegate.events import FILES
from pulsegate.recognition.traits.catalogue import HEART, TRAITS

_pin_option = click.option("--pin", default="", help="Their PIN, which stands in for one trait.")


@click.command()
@click.argument("name")
@_pin_option
@mode_option
@sample_options
def verify(name: str, pin: str, mode: str | None, **options: Any) -> None:
    """One attempt as NAME. With files, the lock stays still."""
    _attempt(name, pin, mode, options)


@click.command()
@mode_option
@sample_options
def identify(mode: str | None, **options: Any) -> None:
    """One attempt as anyone enrolled. With files, the lock stays still."""
    _attempt(None, "", mode, options)


@click.command()
@click.option("--card", type=click.IntRange(0, 2**32 - 1), help="The card that they show first.")
@click.option("--claim", metavar="NAME", help="The ID that they type first.")
@_pin_option
@sample_options
def visit(card: int | None, claim: str | None, pin: str, **options: Any) -> None:
    """Play one visitor to `pulsegate run --simulate`, once its sensors are free."""
    files, reading = _split(options)
    if any(len(paths) > 1 for paths in files.values()):
        raise InputError("a visit takes one file of each trait")
    sent = {trait: paths[0].absolute() for trait, paths in files.items()}
    asked = {"name": claim, "pin": pin, "card": card, "files": sent, "reading": reading}
    report = ask_controller(action="visit", **asked)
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
    from pulsegate.access.on_files import attempt_on_files
    from pulsegate.files.samples import SampleReader
    from pulsegate.people.pins import claim_of

    if len(files.get(HEART, ())) > 1:
        raise InputError("an attempt takes one --ecg")
    settings, reader = common.settings(mode), SampleReader(**reading)
    claim = None if name is None else claim_of(store(), common.person(name), pin)
    samples = {
        trait: [reader.read(trait, path) for path in paths] for trait, paths in files.items()
    }
    origin = common.origin(FILES.source)
    decision = attempt_on_files(store(), settings, common.pipeline(mode), samples, claim, origin)
    _exit_with(decision.report(settings.mode, settings.liveness_gate, FILES.source))


def _exit_with(report: dict[str, Any], note: str = "") -> None:
    context = click.get_current_context()
    if report["outcome_code"] == "fault":
        tell(f"pulsegate: {report['reason']}")
        if common.wants_json():
            say(report, "")
        context.exit(UNUSABLE)
    say(report, (f"granted: {report['person']}" if report["granted"] else report["reason"]) + note)
    context.exit(0 if report["granted"] else DENIED)

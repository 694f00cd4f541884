"""The command that enrols."""

import sys
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from pulsegate.cli import common
from pulsegate.cli.common import FILE, mode_option, models_option, progress, sample_options, say
from pulsegate.cli.devices import on_sensors
from pulsegate.cli.people import counts
from pulsegate.errors import InputError
from pulsegate.recognition.traits.catalogue import DURESS, TRAITS

if TYPE_CHECKING:
    from pulsegate.people.application import Application

_KINDS = {trait.option: trait.name for trait in TRAITS.values()} | {DURESS: DURESS}
_WAIVABLE = [trait.option for trait in TRAITS.values() if trait.can_be_waived]


@click.command()
@click.argument("name", required=False)
@click.option("--from", "sheet", type=FILE, help="A sheet of many people, in place of NAME.")
@click.option("--widen", is_flag=True, help="The sheet may add groups, and bring back the erased.")
@click.option("--out", type=FILE, help="With --from: a CSV file for the rows that failed.")
@click.option("--consent", is_flag=True, help="The person has agreed to be enrolled.")
@click.option("--badge", help="The ID that they type at a kiosk.")
@click.option("--groups", default="", help="Groups that they join, with commas between.")
@click.option("--new", "is_new", is_flag=True, help="They are not the NAME who is on the roster.")
@click.option("--add", "is_vouched_for", is_flag=True, help="These are NAME's, though none match.")
@click.option("--waive", type=click.Choice(_WAIVABLE), help="They cannot give this trait.")
@click.option("--pin", default="", help="The PIN that they choose. A terminal asks for one.")
@click.option("--only", type=click.Choice(list(_KINDS)), multiple=True, help="From the sensors.")
@click.option(f"--{DURESS}", type=FILE, multiple=True, help="An image of their duress finger.")
@mode_option
@models_option
@sample_options
def enroll(
    name: str | None, waive: str | None, only: tuple[str, ...], mode: str | None, **options: Any
) -> None:
    """Enrol NAME, or add samples to them: from files, or else from the sensors."""
    from pulsegate.people.application import Application
    from pulsegate.people.terms import parse_groups

    options["groups"] = parse_groups(options["groups"])
    files: dict[str, Any] = {option: options.pop(kind) for option, kind in _KINDS.items()}
    reading = {option: options.pop(option) for option in ("dpi", "rate", "column", "models")}
    sheet, out, widen = (options.pop(option) for option in ("sheet", "out", "widen"))
    if sheet and not any((name, waive, only, *files.values(), *options.values())):
        from pulsegate.cli.enrol_sheet import enrol_sheet

        enrol_sheet(sheet, out, widen, mode, **reading)
        return
    if name is None or sheet or out or widen:
        raise InputError("give NAME and its options, or else --from a sheet that holds them all")
    waived = _KINDS[waive] if waive else None
    asked = Application(name, origin=common.origin(), waived=waived, **options)
    if any(files.values()) and only:
        raise InputError("--only is for the sensors; with files, give just those to add")
    if any(files.values()):
        report = _from_files(asked, files, mode=mode, **reading)
    elif reading["models"]:
        raise InputError("--models is for files; the sensors use the shipped models")
    else:
        if sys.stdin.isatty() and not (only or options["pin"]):
            options["pin"] = _ask_for_pin()
        kinds = [_KINDS[each] for each in only]
        report = on_sensors(mode, action="enrol", name=name, waived=waived, only=kinds, **options)
    lines = [f"enrolled {report['person']}: {counts(report['added'])}"]
    if "verified" in report:
        lines.append(
            "A fresh attempt " + ("passed." if report["verified"] else "failed; add more.")
        )
    if "waiver" in report:
        lines.append(report["waiver"]["advice"])
    elif not report["has_pin"]:
        lines.append(
            "They have no PIN for a day when a trait fails. Set one with `pulsegate pin`,"
            " unless their doors ask for high assurance."
        )
    if not report["has_a_door"]:
        lines.append(
            "They can pass nowhere yet. Put them in a group with `pulsegate terms NAME --groups`,"
            " or give theirs a door with `pulsegate group allow`."
        )
    lines += [report[note] for note in ("ecg_advice", "duress_alarm") if note in report]
    say(report, "\n".join(lines))


def _ask_for_pin() -> str:
    words = "A PIN of 6 to 12 digits, chosen by them (Enter skips this)"
    how: dict[str, Any] = {"default": "", "show_default": False, "hide_input": True, "err": True}
    pin: str = click.prompt(words, **how).strip()
    if pin and pin != click.prompt("The same again", **how).strip():
        raise InputError("the two PINs differ")
    return pin


def _from_files(asked: "Application", files: dict[str, Any], **how: Any) -> Mapping[str, Any]:
    from pulsegate.library.roster import Roster

    with Roster(common.home_folder(), **how) as roster:
        return roster.enrol(
            asked.name,
            consent=asked.consent,
            badge=asked.badge,
            waive=asked.waived,
            new=asked.is_new,
            add=asked.is_vouched_for,
            pin=asked.pin,
            groups=asked.groups,
            progress=partial(progress, what="samples"),
            **files,
        ).report

"""Commands that check a door, back it up and bring it back."""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from pulsegate.cli.common import (
    FILE,
    UNUSABLE,
    home,
    home_folder,
    json_option,
    origin,
    say,
    store,
    tell,
    wants_json,
)
from pulsegate.cli.devices import IF_NOT_FITTED, ask_controller
from pulsegate.errors import InputError

_DEVICES = ("reader", "ecg", "camera", "iris_camera", "card_reader", "exit_reader", "lock")


@click.command()
@click.option("--fast-reader", is_flag=True, help="Set the fingerprint reader to 115200 baud.")
@click.option("--device", type=click.Choice(_DEVICES), help="Check only this one.")
@click.option("--forget-tightening", is_flag=True, help="After mending a sensor, check afresh.")
@json_option
def doctor(fast_reader: bool, device: str | None, forget_tightening: bool) -> None:
    """Check everything, and name the next step for each fault."""
    from pulsegate.admin.doctor.board import Board
    from pulsegate.admin.doctor.calibration import check_afresh
    from pulsegate.admin.doctor.finding import Finding
    from pulsegate.admin.doctor.home import examine_home, examine_lock
    from pulsegate.admin.doctor.sensors import examine_sensors
    from pulsegate.devices.cameras import open_picamera2
    from pulsegate.devices.sensors import Sensors

    if fast_reader and device not in (None, "reader"):
        raise InputError("--fast-reader is for --device reader")
    door, service = home(), ask_controller(action="status")
    is_simulated = bool(service and service["simulated"])
    if forget_tightening:
        check_afresh(door, origin())
    found = [] if device else examine_home(door)
    if device in (None, "lock"):
        found.append(examine_lock(door, is_simulated))
    if not (device or is_simulated):
        found += Board(door.settings).examine()
    if device != "lock":
        if answer := ask_controller(action="examine", fast_reader=fast_reader, device=device):
            found += [Finding(**each) for each in answer["findings"]]
        else:
            with closing(Sensors(door.settings, open_picamera2)) as sensors:
                found += examine_sensors(sensors, door.settings, fast_reader, device)
    faults = [each.part for each in found if each.state == "fault"]
    lines = [f"{each.state:7}{each.part}: {each.text}" for each in found]
    say({"ok": not faults, "findings": [asdict(each) for each in found]}, "\n".join(lines))
    if faults:
        hint = f"; {IF_NOT_FITTED}" if any(map(_may_be_left_out, faults)) else ""
        tell(f"pulsegate: not working: {', '.join(faults)}{hint}")
        click.get_current_context().exit(UNUSABLE)


def _may_be_left_out(part: str) -> bool:
    return part.endswith(("camera", "front end"))


@click.command()
@click.argument("file", type=FILE, required=False)
@json_option
def backup(file: Path | None) -> None:
    """Write an encrypted backup to FILE, or else to the folder in the settings."""
    from pulsegate.admin.backup import back_up, back_up_to_folder

    if file:
        made = back_up(home(), store(), file, origin())
    else:
        made = back_up_to_folder(home(), store(), origin())
    for flaw in made.flaws:
        tell(f"pulsegate: the backup can be restored, but it holds damage: {flaw}")
    say({"backup": str(made.path), "flaws": made.flaws}, f"wrote {made.path}, and read it back")


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--recovery-key", envvar="PULSEGATE_RECOVERY_KEY", help="Asked for if it is not given."
)
@click.option("--replace", is_flag=True, help="Set this home's own roster aside.")
@click.option("--as-it-was", is_flag=True, help="Also undo erasures and restrictions made since.")
@click.option("--widen", is_flag=True, help="Go ahead even if it widens anyone's access.")
@json_option
def restore(
    file: Path, recovery_key: str | None, replace: bool, as_it_was: bool, widen: bool
) -> None:
    """Bring back the people, log and settings in the backup FILE.

    Restrictions made in this home since are kept. Whatever else widens access must be confirmed.
    """
    from pulsegate.admin.restore import UnconfirmedRestoreError
    from pulsegate.admin.restore import restore as restore_home
    from pulsegate.door.process import sole_controller

    folder = home_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with sole_controller(folder):
        key = recovery_key or click.prompt("Recovery key", err=True)
        attempt = partial(restore_home, folder, file, key, replace, origin(), as_it_was=as_it_was)
        try:
            result = attempt(widen=widen)
        except UnconfirmedRestoreError as error:
            if wants_json() or not sys.stdin.isatty():
                advice = f"{error.loss} Nothing was changed; --widen confirms it".lstrip()
                raise InputError(f"{error}. {advice}") from error
            if error.loss:
                tell(error.loss)
            tell("\n".join(f"  {each.sentence}" for each in error.found))
            if not click.confirm("The restore widens access like this. Go ahead?", err=True):
                raise InputError("nothing was restored") from error
            result = attempt(widen=error.digest)
    say(result, "\n".join(_describe_restore(result, as_it_was)))


def _describe_restore(result: dict[str, Any], as_it_was: bool) -> Iterator[str]:
    from pulsegate.admin.backup import SET_ASIDE_DAYS
    from pulsegate.admin.restore import DROPPED

    doubt = "" if result["age_is_certain"] else " by a clock that is not trusted"
    yield f"Restored a backup of {result['made_at']}, {result['age_days']} days old{doubt}."
    yield from (f"  {name}" for name in result["people"])
    if not result["compared"]:
        yield (
            "Nothing here tells what was restricted since. Check who has left, lost cards,"
            " groups, schedules and `pulsegate rules`."
        )
    yield from (f"Widened: {sentence}." for sentence in result["widened"])
    yield "Nobody is let in until you run `pulsegate confirm-roster`."
    to_free = "For each who still has their role, run `pulsegate operator NAME --confirm`."
    if result["confirming_frees_the_operator"]:
        to_free = (
            "`confirm-roster` brings back the password of the backup. If that has changed hands"
            " since, first run `pulsegate setup --reset-password`."
        )
    kept = {
        "revoked_since": "These were erased or suspended since, and stay so: {}.",
        "changed_since": "These have the stricter of their terms then and since: {}.",
    }
    lists = {
        **({} if as_it_was else kept),
        "dropped": DROPPED,
        "not_compared": "These could not be read, so check what was restricted since: {}.",
        "tokens": "These API tokens will work again; revoke any that should not: {}.",
        "operators_on_hold": "These operators cannot sign in yet: {}. " + to_free,
        "doors": "Its doors are {}; remove any that has gone since.",
    }
    for key, sentence in lists.items():
        if result[key]:
            yield sentence.format(", ".join(result[key]))
    if result["joined_as"]:
        yield f"It is still the door {result['joined_as']!r} of its site."
    if result["lockdown"]:
        yield "The door is in lockdown, until `pulsegate lockdown off`."
    if aside := result.get("set_aside"):
        yield (
            f"The earlier home is the backup {aside}, which the same recovery key opens."
            f" It is deleted after {SET_ASIDE_DAYS} days."
        )


@click.command("confirm-roster")
@json_option
def confirm_roster() -> None:
    """After a restore: everyone on the roster may still come in."""
    from pulsegate.admin.restore import confirm_at_the_device

    confirm_at_the_device(store(), origin())
    say({"confirmed": True}, "the roster is confirmed")

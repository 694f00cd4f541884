"""Commands that set a door up, check it, back it up and bring it back."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import click

from pulsegate.cli.common import FILE, UNUSABLE, home, home_folder, json_option, say, store, tell
from pulsegate.cli.devices import ask_controller
from pulsegate.sources import COMMAND_LINE


@click.command()
@click.option("--new-recovery-key", is_flag=True, help="For later backups; the old one is lost.")
@click.option("--reset-password", is_flag=True, help="Forget the password of the pages.")
@json_option
def setup(new_recovery_key: bool, reset_password: bool) -> None:
    """Issue the recovery key for backups, and the code for the pages. Safe to run again."""
    from pulsegate.operations.backup import RECOVERY, issue_recovery_key
    from pulsegate.operations.password import issue_setup_code, password_hash

    door, held = home(), store()
    result: dict[str, object] = {"home": str(door.folder), "recovery_key": None, "setup_code": None}
    lines = [f"The settings are in {door.folder / 'settings.toml'}"]
    if new_recovery_key or not held.db.fact(RECOVERY):
        result["recovery_key"] = key = issue_recovery_key(door, held, COMMAND_LINE)
        lines.append(f"Recovery key: {key}")
        lines.append(
            "It is shown only now, and no backup opens without it. Keep it off this device."
        )
    if reset_password or not password_hash(held):
        result["setup_code"] = code = issue_setup_code(held, COMMAND_LINE)
        lines.append(f"Set-up code, to choose a password for the pages: {code}")
    say(result, "\n".join(lines))


@click.command()
@click.option("--fast-reader", is_flag=True, help="Set the fingerprint reader to 115200 baud.")
@json_option
def doctor(fast_reader: bool) -> None:
    """Check the settings, the store and each device, and name the next step for each fault."""
    from pulsegate.admin.doctor.board import Board
    from pulsegate.admin.doctor.finding import Finding
    from pulsegate.admin.doctor.home import examine_home
    from pulsegate.admin.doctor.sensors import examine_sensors
    from pulsegate.devices.cameras import open_picamera2
    from pulsegate.devices.sensors import Sensors

    door = home()
    found = [*examine_home(door), *Board(door.settings).examine()]
    if answer := ask_controller(action="examine", fast_reader=fast_reader):
        found += [Finding(**each) for each in answer["findings"]]
    else:
        with closing(Sensors(door.settings, open_picamera2)) as sensors:
            found += examine_sensors(sensors, door.settings, fast_reader)
    faults = [each.part for each in found if each.state == "fault"]
    lines = [f"{each.state:7}{each.part}: {each.text}" for each in found]
    say({"ok": not faults, "findings": [asdict(each) for each in found]}, "\n".join(lines))
    if faults:
        tell(f"pulsegate: not working: {', '.join(faults)}")
        click.get_current_context().exit(UNUSABLE)


@click.command()
@click.argument("file", type=FILE, required=False)
@json_option
def backup(file: Path | None) -> None:
    """Write an encrypted backup to FILE, or else to the folder in the settings."""
    from pulsegate.operations.backup import back_up, back_up_to_folder

    if file:
        back_up(home(), store(), file, COMMAND_LINE)
    written = file or back_up_to_folder(home(), store(), COMMAND_LINE)
    say({"backup": str(written)}, f"wrote {written}")


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--recovery-key", envvar="PULSEGATE_RECOVERY_KEY", help="Asked for if it is not given."
)
@click.option("--replace", is_flag=True, help="Set this home's own roster aside.")
@json_option
def restore(file: Path, recovery_key: str | None, replace: bool) -> None:
    """Bring back the people, log and settings in the backup FILE."""
    from pulsegate.controller.requests import sole_controller
    from pulsegate.operations.restore import restore as restore_home

    (folder := home_folder()).mkdir(mode=0o700, parents=True, exist_ok=True)
    with sole_controller(folder):
        key = recovery_key or click.prompt("Recovery key", err=True)
        result = restore_home(folder, file, key, replace)
    doubt = "" if result["age_is_certain"] else " by a clock that is not trusted"
    lines = [
        f"Restored a backup of {result['made_at']}, {result['age_days']} days old{doubt}.",
        *(f"  {name}" for name in result["people"]),
        "Nobody is let in yet. Erase or suspend anyone who was revoked since,"
        " then run `pulsegate confirm-roster`.",
    ]
    if aside := result.get("set_aside"):
        lines.append(f"The earlier files are in {aside}. Delete it once they are not needed.")
    say(result, "\n".join(lines))


@click.command("confirm-roster")
@json_option
def confirm_roster() -> None:
    """After a restore: everyone on the roster may still come in."""
    from pulsegate.operations.switches import confirm_roster as confirm

    confirm(store(), COMMAND_LINE)
    say({"confirmed": True}, "the roster is confirmed")

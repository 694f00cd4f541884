"""Commands for a site of many doors."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pulsegate.cli.common import (
    FILE,
    F,
    home,
    json_option,
    origin,
    pipeline,
    say,
    store,
    tell,
    wants_json,
)
from pulsegate.cli.widening import widen_option
from pulsegate.errors import InputError

if TYPE_CHECKING:
    from pulsegate.site.commands import Confirmation
    from pulsegate.site.field_enrolments import Merged
    from pulsegate.site.overview import DoorOverview
    from pulsegate.site.wire import Invitation

wait_option = click.option(
    "--wait",
    type=click.FloatRange(0, 3600),
    default=5.0,
    show_default=True,
    metavar="SECONDS",
    help="For the doors to confirm.",
)
_invitation_option = click.option(
    "--out", type=FILE, required=True, help="The invitation, which is a secret."
)


def _audience_options(command: F) -> F:
    groups = click.option("--groups", default="", help="Whose people may enter, with commas.")
    everyone = click.option("--everyone", is_flag=True, help="All on the roster may enter.")
    return groups(everyone(command))


def say_confirmed(data: dict[str, object], confirmation: "Confirmation") -> None:
    """Prints which doors have confirmed a change.

    It fails unless every door has confirmed. With --json, the result is printed either way.
    """
    doors = {"confirmed": confirmation.confirmed, "unconfirmed": confirmation.unconfirmed}
    if wants_json() or not confirmation.unconfirmed:
        say(data | doors if any(doors.values()) else data, confirmation.text)
    confirmation.require()


@click.group(invoke_without_command=True)
@json_option
def site() -> None:
    """Show each door of this station, or add, join, change or remove one."""
    if click.get_current_context().invoked_subcommand:
        return
    from pulsegate.people.roster_age import roster_age_seconds
    from pulsegate.site.overview import site_overview, span

    held = store()
    doors, name, age = site_overview(held), held.site.door_name(), roster_age_seconds(held)
    lines = [line for door in doors for line in _describe(door)]
    if waiting := len(held.site.field_enrolments.waiting()):
        lines.append(f"{waiting} enrolled in the field wait for `pulsegate site merge`")
    if age is not None:
        lines.append(f"this is the door {name} of a site; its roster is {span(age)} old")
    data = {"doors": list(map(asdict, doors)), "joined_as": name, "waiting_to_merge": waiting}
    say(data, "\n".join(lines) or "this door stands alone")


@site.command("add")
@click.argument("name")
@_audience_options
@click.option("--offline", is_flag=True, help="It has no network; files carry its messages.")
@click.option("--enrols", is_flag=True, help="People may be enrolled there, to be merged here.")
@_invitation_option
@json_option
def _add(name: str, groups: str, everyone: bool, offline: bool, enrols: bool, out: Path) -> None:
    """At the station: invite the door NAME."""
    from pulsegate.access.door_rules import HERE
    from pulsegate.site.doors import add_door

    here = store().door_rules.of(HERE)
    add = partial(add_door, home(), store(), name, _groups(groups, everyone), origin())
    _invite(partial(add, is_carried=offline, may_enrol=enrols), out, {"added": name})
    if here != store().door_rules.of(HERE):
        tell(
            f"the station's own door now admits {', '.join(here.levels) or 'nobody'}; give a group"
            " a level `here`, or let in the whole site with `pulsegate rules --everyone`"
        )


@site.command("replace")
@click.argument("name")
@_invitation_option
@json_option
def _replace(name: str, out: Path) -> None:
    """At the station: invite a new card or device to be the door NAME, and shut out the old."""
    from pulsegate.site.doors import replace_door

    _invite(partial(replace_door, home(), store(), name, origin()), out, {"replaced": name})


@site.command("set")
@click.argument("name")
@_audience_options
@click.option("--enrols/--no-enrols", default=None, help="Whether people may be enrolled there.")
@wait_option
@json_option
@widen_option
def _set(
    name: str, groups: str, everyone: bool, enrols: bool | None, wait: float, widen: bool
) -> None:
    """At the station: change the groups of the door NAME, or adopt it if it is unknown."""
    from pulsegate.people.widening import editing_door_groups
    from pulsegate.site.commands import await_roster
    from pulsegate.site.doors import change_door, find_door

    held, keeps_its_groups = store(), enrols is not None and not (groups or everyone)
    new_groups = None if keeps_its_groups else _groups(groups, everyone)
    with editing_door_groups(held, home().settings, widen):
        change_door(held, name, new_groups, enrols, origin())
    door = find_door(held.site, name)
    say_confirmed({"changed": door.name}, await_roster(held, "changed here", [door.id], wait))


@site.command("wait")
@wait_option
@json_option
def _wait(wait: float) -> None:
    """At the station: succeed once every door has proved that it holds the present roster."""
    from pulsegate.site.commands import await_roster

    if not store().site.has_doors():
        raise InputError("this is not a station with doors")
    say_confirmed({}, await_roster(store(), "the roster is given out", wait=wait))


@site.command("unlock")
@click.argument("name")
@json_option
def _unlock(name: str) -> None:
    """At the station: release the lock of the door NAME, now or not at all."""
    from pulsegate.site.commands import unlock_door

    say_confirmed({}, unlock_door(store(), name, origin()))


@site.command("join")
@click.argument("invitation", type=FILE)
@click.option("--replace", is_flag=True, help="Erase this door's own roster.")
@json_option
def _join(invitation: Path, replace: bool) -> None:
    """At a door: take the roster from the station that made INVITATION."""
    from pulsegate.files.text import read_text
    from pulsegate.site.membership import join, take_mode
    from pulsegate.site.wire import Invitation
    from pulsegate.validation import validated

    text = read_text(invitation).encode()
    try:
        invited = validated(Invitation, text)
    except InputError as error:
        raise InputError(f"{invitation} is not an invitation: {error}") from error
    join(store(), invited, replace, origin())
    if note := take_mode(home(), invited.mode):
        tell(note)
    joined = {"joined_as": invited.name, "mode": home().settings.mode}
    say(joined, f"joined as {invited.name}; now delete {invitation}")


@site.command("remove")
@click.argument("name")
@click.option("--forget", is_flag=True, help="Take it off the list, though it has not confirmed.")
@wait_option
@json_option
def _remove(name: str, forget: bool, wait: float) -> None:
    """At the station: remove the door NAME, which erases its roster when it hears."""
    from pulsegate.site.commands import await_removal
    from pulsegate.site.doors import remove_door

    door = remove_door(store(), name, origin(), forget)
    if forget:
        say({"removed": name}, f"forgot {door.name}, which may still admit people until it hears")
    else:
        say_confirmed({"removed": name}, await_removal(store(), door.name, door.id, wait))


@site.command("leave")
@click.option("--discard", is_flag=True, help="Also those enrolled here who are not merged yet.")
@json_option
def _leave(discard: bool) -> None:
    """At a door: leave the site and erase its roster, without the station."""
    from pulsegate.site.membership import leave

    leave(store(), origin(), discard=discard)
    say({"left": True}, "left the site")


@site.command("export")
@click.argument("name", required=False)
@click.option("--out", type=FILE, required=True, help="The file to carry, or a folder for it.")
@json_option
def _export(name: str | None, out: Path) -> None:
    """Write a file for the door NAME, or for each offline door; at a door, for its station."""
    from pulsegate.site.carrying import export_for_door, export_for_kiosks, export_for_station

    held, settings = store(), home().settings
    if name:
        files, where = [export_for_door(held, settings, name, out, origin())], name
    elif held.site.has_doors():
        files, where = export_for_kiosks(held, settings, out, origin()), "each kiosk"
    else:
        files, where = [export_for_station(held, settings, out, origin())], "the station"
    for each in files:
        if each.people_left:
            tell(
                f"{each.path} is full, so the templates of {each.people_left} people follow in the"
                " next; import it there, bring a file back, and export again"
            )
    written = {"out": str(out), "files": [str(each.path) for each in files]}
    say(written, f"at {where}, run `pulsegate site import {out.name or out}`")


@site.command("import")
@click.argument("file", type=FILE)
@json_option
def _import(file: Path) -> None:
    """Take in a FILE from `site export`, or all in a folder that are for here.

    A station also merges those who were enrolled in the field.
    """
    from pulsegate.site.carrying import files_for_here, take_in

    lines, reports, has_failed = list[str](), list[dict[str, object]](), False
    for path in files_for_here(store(), file) if file.is_dir() else [file]:
        try:
            taken = take_in(store(), home().settings, path, origin())
        except InputError as error:  # One kiosk's bad file must not hold up the others'.
            lines.append(str(error))
            has_failed = True
            continue
        merged = _merge_waiting(taken.door_id)
        lines += [taken.text, *merged.lines]
        reports.append({"door": taken.door_id, **asdict(merged)})
        has_failed |= bool(merged.kept) or not taken.is_complete
    if has_failed:
        raise InputError("; ".join(lines))
    say(reports if file.is_dir() else reports[0], "\n".join(lines))


@site.command("merge")
@click.option("--widen", is_flag=True, help="Also those who may pass where their kiosk has no say.")
@click.option("--refuse", metavar="DOOR", help="Merge nobody, and erase all who wait from DOOR.")
@json_option
def _merge(widen: bool, refuse: str | None) -> None:
    """At the station: add those who were enrolled at doors, unless they are duplicates."""
    from pulsegate.site.field_enrolments import refuse_waiting

    if refuse is None:
        merged = _merge_waiting(may_widen=widen)
    else:
        merged = refuse_waiting(store(), refuse, origin())
    if merged.kept:
        raise InputError("; ".join(merged.lines))
    say(asdict(merged), "\n".join(merged.lines) or "nobody is waiting")


def _merge_waiting(door_id: str | None = None, may_widen: bool = False) -> "Merged":
    from pulsegate.site.field_enrolments import Merged, merge

    if not store().site.field_enrolments.waiting(door_id):
        return Merged()
    from pulsegate.recognition.gallery import Gallery

    galleries = partial(Gallery, pipeline(), store().templates)
    return merge(store(), home().settings, galleries, origin(), door_id, may_widen)


def _groups(groups: str, everyone: bool) -> tuple[str, ...]:
    from pulsegate.people.terms import parse_groups

    listed = parse_groups(groups)
    if (listed and everyone) or not (listed or everyone):
        raise InputError("give either --groups or --everyone")
    return listed


def _invite(make: Callable[[], "Invitation"], out: Path, data: dict[str, str]) -> None:
    """Nothing changes at the station unless the invitation is written."""
    from pulsegate.files.durable import write_whole

    if out.exists():
        raise InputError(f"{out} exists already")
    with store().transaction():
        write_whole(out, make().model_dump_json().encode())
    say(data | {"out": str(out)}, f"at that door, run `pulsegate site join {out.name}`")


def _describe(door: "DoorOverview") -> list[str]:
    cells = (door.name, door.link, door.roster, door.audience, door.runs)
    return ["\t".join(cells).rstrip(), *(f"  {line}" for line in (*door.troubles, *door.notes))]

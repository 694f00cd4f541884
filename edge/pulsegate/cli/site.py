"""Commands for a site of many doors."""

from pathlib import Path

import click

from pulsegate.cli.common import FILE, home, json_option, origin, say, store
from pulsegate.errors import InputError


@click.group(invoke_without_command=True)
@json_option
def site() -> None:
    """Show each door of this station, or add, join or remove one."""
    if click.get_current_context().invoked_subcommand:
        return
    from pulsegate.site.doors import site_standing
    from pulsegate.site.replica import membership

    doors, joined = site_standing(held := store()), membership(held)
    lines = [
        f"{door['name']}\t{'online' if door['online'] else 'offline'}\t"
        + ("in step" if door["in_step"] else f"{door['enrolments_behind']} changes behind")
        + f"\t{', '.join(door['groups']) or 'everyone'}"
        for door in doors
    ]
    alone = f"this is the door {joined.name} of a site" if joined else "this door stands alone"
    say({"doors": doors, "joined_as": joined and joined.name}, "\n".join(lines) or alone)


@site.command("add")
@click.argument("name")
@click.option("--groups", default="", help="Those whose people may enter, with commas between.")
@click.option("--everyone", is_flag=True, help="All on the roster may enter.")
@click.option("--out", type=FILE, required=True, help="The invitation, which is a secret.")
@json_option
def _add(name: str, groups: str, everyone: bool, out: Path) -> None:
    """At the station: invite the door NAME."""
    from pulsegate.durable import write_whole
    from pulsegate.people.terms import parse_groups
    from pulsegate.site.doors import add_door

    if bool(listed := parse_groups(groups)) == everyone:
        raise InputError("give either --groups or --everyone")
    if out.exists():
        raise InputError(f"{out} exists already")
    with (held := store()).transaction():
        write_whole(out, add_door(home(), held, name, listed, origin()).model_dump_json().encode())
    say({"added": name, "out": str(out)}, f"at that door, run `pulsegate site join {out.name}`")


@site.command("join")
@click.argument("invitation", type=FILE)
@click.option("--replace", is_flag=True, help="Erase this door's own roster.")
@json_option
def _join(invitation: Path, replace: bool) -> None:
    """At a door: take the roster from the station that made INVITATION."""
    from pulsegate.files.text import read_text
    from pulsegate.site.messages import Invitation
    from pulsegate.site.replica import join
    from pulsegate.validation import validated

    text = read_text(invitation).encode()
    try:
        invited = validated(Invitation, text)
    except InputError as error:
        raise InputError(f"{invitation} is not an invitation: {error}") from error
    join(store(), invited, replace, origin())
    say({"joined_as": invited.name}, f"joined as {invited.name}; now delete {invitation}")


@site.command("remove")
@click.argument("name")
@json_option
def _remove(name: str) -> None:
    """At the station: remove the door NAME, which erases its roster when it hears."""
    from pulsegate.site.doors import remove_door

    remove_door(store(), name, origin())
    say({"removed": name}, f"removed {name}")


@site.command("leave")
@json_option
def _leave() -> None:
    """At a door: leave the site and erase its roster, without the station."""
    from pulsegate.site.replica import leave

    leave(store(), origin())
    say({"left": True}, "left the site")

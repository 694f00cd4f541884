"""Commands for the roster."""

import json
import sys
from typing import TYPE_CHECKING

import click

from pulsegate.cli.common import json_option, origin, person, say, say_each, settings, store
from pulsegate.cli.widening import widen_option

if TYPE_CHECKING:
    from pulsegate.store.records import Listing


@click.command()
@click.option("--due", is_flag=True, help="Only those who are idle and due for erasure.")
@click.option("--not-enrolled", is_flag=True, help="Only those who have yet to give samples.")
@json_option
def people(due: bool, not_enrolled: bool) -> None:
    """List the roster."""
    from pulsegate.people.retention import due_for_erasure

    idle = set(due_for_erasure(store(), settings()))
    roster = store().people.page(only_unenrolled=not_enrolled)
    listed = [each for each in roster if not due or each.person in idle]
    reports = (each.report() | {"due_for_erasure": each.person in idle} for each in listed)
    lines = (_line(each) + ("\tdue for erasure" if each.person in idle else "") for each in listed)
    state = "due" if due else "waiting to be enrolled" if not_enrolled else "enrolled"
    say_each(zip(reports, lines, strict=True), f"nobody is {state}")


@click.command()
@click.argument("name")
@click.option("--badge", help="The ID that they type at a kiosk.")
@click.option("--staff-number", help="As an HR sheet has it.")
@click.option("--card", help="Their main card, such as 42:12345. An access panel is sent it.")
@click.option("--groups", help="With commas between them.")
@click.option("--schedule", help="The name of their weekly hours.")
@click.option(
    "--from", "valid_from", metavar="DATE", help='Their first day, or "2027-03-01 08:00".'
)
@click.option(
    "--until", "valid_until", metavar="DATE", help='Their last day, or "2027-03-01 17:30".'
)
@json_option
@widen_option
def terms(name: str, widen: bool, **typed: str | None) -> None:
    """Show or change the terms on which NAME may pass. An empty value clears one."""
    from pulsegate.people.terms import amend, from_text
    from pulsegate.people.widening import editing_person

    who = person(name)
    changes = from_text({term: text for term, text in typed.items() if text is not None})
    with editing_person(store(), settings(), widen, who.id):
        listing = amend(store(), who, changes, origin())
    say(listing.report(), _line(listing))


@click.command()
@click.argument("name")
@json_option
def suspend(name: str) -> None:
    """Keep NAME out, but keep their templates."""
    _set_suspended(name, True)


@click.command()
@click.argument("name")
@json_option
def resume(name: str) -> None:
    """End NAME's suspension."""
    _set_suspended(name, False)


@click.command()
@click.argument("name")
@click.argument("new_name")
@json_option
def rename(name: str, new_name: str) -> None:
    """Give NAME another name. All else that is held on them stays."""
    from pulsegate.people import identity

    listing = identity.rename(store(), person(name), new_name, origin())
    say(listing.report(), _line(listing))


@click.command()
@click.argument("name")
@click.option("--remove", is_flag=True, help="Take their PIN away.")
@json_option
@widen_option
def pin(name: str, remove: bool, widen: bool) -> None:
    """Set NAME's PIN. It is asked for at a terminal, and otherwise read from standard input."""
    from pulsegate.people import pins
    from pulsegate.people.widening import editing_person

    holder = person(name)
    if remove:
        with editing_person(store(), settings(), widen, holder.id):
            pins.remove_pin(store(), holder, origin())
    elif sys.stdin.isatty():
        typed = click.prompt("PIN", hide_input=True, confirmation_prompt=True, err=True)
        pins.set_pin(store(), holder, typed.strip(), origin())
    else:
        pins.set_pin(store(), holder, sys.stdin.readline(100).strip(), origin())
    text = f"{holder.name} has no PIN" if remove else f"{holder.name}'s PIN is set"
    say({"person": holder.name, "has_pin": not remove}, text)


@click.command()
@click.argument("name")
@click.option("--drop", is_flag=True, help="Delete them. The supervised samples stay.")
@json_option
def learned(name: str, drop: bool) -> None:
    """List the samples that the door has learned of NAME."""
    from pulsegate.people.export import describe_template
    from pulsegate.people.learning import drop_learned, learned_templates

    if drop:
        count = drop_learned(store(), person(name), origin())
        say({"dropped": count}, f"dropped {count} learned samples")
        return
    found = learned_templates(store().templates, person(name))
    listed = ((describe_template(each), f"{each.created_at}\t{each.kind}") for each in found)
    say_each(listed, "nothing has been learned")


@click.command()
@click.argument("name")
@json_option
def reset(name: str) -> None:
    """Forget the failed attempts that count against NAME, and end their wait."""
    from pulsegate.door.switches import reset_failures

    who = person(name)
    reset_failures(store(), who, origin())
    say({"reset": who.name}, f"no failed attempts count against {who.name}")


@click.command()
@click.argument("name")
@json_option
def erase(name: str) -> None:
    """Remove NAME and their templates, and their name from the log."""
    from pulsegate.people import identity

    who = person(name)
    identity.erase(store(), who, origin())
    say({"erased": who.name}, f"erased {who.name}")


@click.command()
@click.argument("name")
@json_option
def export(name: str) -> None:
    """Print what is held on NAME, as JSON."""
    from pulsegate.people.export import export_person

    record = export_person(store(), person(name), origin())
    say(record, json.dumps(record, indent=1, ensure_ascii=False))


def counts(samples: dict[str, int]) -> str:
    return ", ".join(f"{count} {trait}" for trait, count in samples.items())


def _set_suspended(name: str, suspended: bool) -> None:
    from pulsegate.people.terms import amend

    listing = amend(store(), person(name), {"suspended": suspended}, origin())
    say(listing.report(), _line(listing))


def _line(listing: "Listing") -> str:
    held = counts(listing.samples) or "not enrolled yet"
    terms = listing.terms.model_dump(mode="json", exclude_defaults=True)
    extra = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in terms.items()]
    return "\t".join([listing.person.name, listing.consented_at or "-", held, *extra])

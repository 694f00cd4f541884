"""Commands for the roster."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pulsegate.cli.common import FILE, json_option, say, store
from pulsegate.sources import COMMAND_LINE

if TYPE_CHECKING:
    from pulsegate.store.records import Listing


@click.command()
@json_option
def people() -> None:
    """List the roster."""
    listed = store().directory.page()
    say([each.report() for each in listed], "\n".join(map(_line, listed)) or "nobody is enrolled")


@click.command()
@click.argument("name")
@click.option("--badge", help="The ID that they type at a kiosk.")
@click.option("--card", help="The number that an access panel is sent.")
@click.option("--groups", help="Of doors, with commas between them.")
@click.option("--schedule", help="The name of their weekly hours.")
@click.option("--from", "valid_from", metavar="DATE", help="Their first day.")
@click.option("--until", "valid_until", metavar="DATE", help="Their last day.")
@json_option
def terms(name: str, **typed: str | None) -> None:
    """Show or change the terms on which NAME may pass. An empty value clears one."""
    from pulsegate.operations.people import from_text

    _amend(name, from_text({term: text for term, text in typed.items() if text is not None}))


@click.command()
@click.argument("name")
@json_option
def suspend(name: str) -> None:
    """Keep NAME out, but keep their templates."""
    _amend(name, {"suspended": True})


@click.command()
@click.argument("name")
@json_option
def resume(name: str) -> None:
    """End NAME's suspension."""
    _amend(name, {"suspended": False})


@click.command()
@click.argument("name")
@json_option
def reset(name: str) -> None:
    """Forget the failed attempts that count against NAME, and end their wait."""
    from pulsegate.operations.switches import reset_failures

    held = store()
    reset_failures(held, person := held.person(name), COMMAND_LINE)
    say({"reset": person.name}, f"no failed attempts count against {person.name}")


@click.command()
@click.argument("name")
@json_option
def erase(name: str) -> None:
    """Remove NAME and their templates, and their name from the log."""
    held = store()
    held.erase(person := held.person(name), COMMAND_LINE)
    say({"erased": person.name}, f"erased {person.name}")


@click.command()
@click.argument("name")
@json_option
def export(name: str) -> None:
    """Print what is held on NAME, as JSON."""
    from pulsegate.operations.people import export_person

    held = store()
    record = export_person(held, held.person(name), COMMAND_LINE)
    say(record, json.dumps(record, indent=1, ensure_ascii=False))


@click.command("import")
@click.argument("roster", type=FILE)
@json_option
def import_(roster: Path) -> None:
    """Add people, or change their terms, from a CSV with a column `name`."""
    from pulsegate.files.tables import read_table
    from pulsegate.operations.people import describe_import, import_roster

    result = import_roster(store(), read_table(roster, ["name"]), COMMAND_LINE)
    say(result, describe_import(result))


def counts(samples: dict[str, int]) -> str:
    return ", ".join(f"{count} {trait}" for trait, count in samples.items())


def _amend(name: str, changes: dict[str, object]) -> None:
    from pulsegate.operations.people import amend

    held = store()
    entry = amend(held, held.person(name), changes, COMMAND_LINE)
    say(entry.report(), _line(entry))


def _line(entry: "Listing") -> str:
    held = counts(entry.samples) or "not enrolled yet"
    terms = entry.terms.model_dump(mode="json", exclude_defaults=True)
    extra = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in terms.items()]
    return "\t".join([entry.person.name, entry.consented_at or "-", held, *extra])

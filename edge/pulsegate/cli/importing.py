"""The command that imports a roster."""

from pathlib import Path

import click

from pulsegate.cli.common import FILE, json_option, origin, say, store


@click.command("import")
@click.argument("roster", type=FILE)
@json_option
def import_(roster: Path) -> None:
    """Add people, or change their terms, from a CSV with a column `name`."""
    from pulsegate.files.tables import read_table
    from pulsegate.people.importing import MAX_IMPORT, describe_import, import_roster

    result = import_roster(store(), read_table(roster, ["name"], max_rows=MAX_IMPORT), origin())
    say(result, describe_import(result))

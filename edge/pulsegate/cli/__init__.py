"""The `pulsegate` command. Commands import what they need when run, so that help is quick."""

import pkgutil
from importlib import import_module
from pathlib import Path

import click

from pulsegate.cli.common import json_option, run_commands


def _commands() -> list[click.Command]:
    """Each public command in a module of this package. Subcommands have private names."""
    modules = [import_module(each.name) for each in pkgutil.iter_modules(__path__, f"{__name__}.")]
    return [
        value
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, click.Command) and not name.startswith("_")
    ]


@click.group(context_settings={"max_content_width": 120}, commands=_commands())
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    default="~/.pulsegate",
    envvar="PULSEGATE_HOME",
    show_default=True,
    help="Holds the settings, key and database. Created on first use.",
)
@json_option
@click.version_option(package_name="pulsegate")
def pulsegate(home: Path) -> None:
    """A door controller that opens only for an enrolled person with a heartbeat.

    Where a command takes a person's NAME, their badge or id will do. Exit 0 is success or a grant,
    1 a denial, and 2 unusable input or a fault.
    """


def main() -> None:
    run_commands(pulsegate)

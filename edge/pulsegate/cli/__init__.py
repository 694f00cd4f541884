"""The `pulsegate` command. Commands import what they need when run, so that help is quick."""

from importlib import import_module
from pathlib import Path

import click

from pulsegate.cli.common import json_option, run_commands

_MODULES = "api attempts batches calendar door enrol log people reports service site trials upkeep"


@click.group(
    context_settings={"max_content_width": 120},
    commands=[
        each
        for module in _MODULES.split()
        for name, each in vars(import_module(f"{__name__}.{module}")).items()
        if isinstance(each, click.Command) and not name.startswith("_")
    ],
)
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

    Exit 0 is success or a grant, 1 a denial, 2 unusable input or a fault.
    """


def main() -> None:
    run_commands(pulsegate)

"""What the commands share: options, output, progress, and one-line errors."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from pulsegate.errors import PulsegateError

if TYPE_CHECKING:
    from pulsegate.home import Home
    from pulsegate.operations.recogniser import Recogniser

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
DENIED, UNUSABLE = 1, 2
FILE = click.Path(path_type=Path)


def _note_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    context.meta["json"] = wanted or context.meta.get("json", False)


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_note_json, help="Print only JSON."
)
rate_option = click.option(
    "--rate", type=click.FloatRange(1), metavar="HZ", help="Sample rate of ECG text without times."
)
dpi_option = click.option(
    "--dpi",
    type=click.FloatRange(200, 4000),
    default=500,
    metavar="DPI",
    help="Of fingerprint images.",
)


def sample_options(command: F) -> F:
    for name, what in (
        ("ecg", "An ECG file"),
        ("eye", "An eye image"),
        ("finger", "A fingerprint"),
    ):
        option = click.option(f"--{name}", type=FILE, multiple=True, help=f"{what}.")
        command = option(command)
    return dpi_option(rate_option(json_option(command)))


def say(data: object, text: str) -> None:
    """One result on standard output."""
    click.echo(json.dumps(data) if click.get_current_context().meta.get("json") else text)


def tell(text: str) -> None:
    """One line on standard error."""
    click.echo(" ".join(text.splitlines()), err=True)


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """A bar on a terminal, once the work has taken a moment."""
    from tqdm import tqdm

    return tqdm(items, what, total, leave=False, disable=None, delay=0.5)


def home() -> "Home":
    from pulsegate.home import Home

    return Home(click.get_current_context().find_root().params["home"].expanduser())


def recogniser() -> "Recogniser":
    from contextlib import closing

    from pulsegate.models import Models
    from pulsegate.operations.recogniser import Recogniser

    door = home()
    store = click.get_current_context().with_resource(closing(door.open_store()))
    return Recogniser(Models(), door.settings, store)


def run_commands(group: click.Group) -> None:
    """Exit 2 with one line for every failure, so that 1 always means a denial."""
    try:
        sys.exit(group.main(standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        tell(f"{group.name}: {error.format_message()}")
    except click.Abort:
        tell(f"{group.name}: interrupted")
    except (PulsegateError, OSError) as error:
        tell(f"{group.name}: {error}")
    except Exception as error:
        tell(f"{group.name}: unexpected {type(error).__name__}: {error}")
    sys.exit(UNUSABLE)

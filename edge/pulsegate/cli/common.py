"""What the commands share: options, output, progress, and one-line errors."""

import json
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from pulsegate.errors import PulsegateError
from pulsegate.recognition.fusion.modes import MODE_TRAITS, SAMPLE_NAMES

if TYPE_CHECKING:
    from pulsegate.home import Home
    from pulsegate.operations.recogniser import Recogniser
    from pulsegate.store.database import Store

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
DENIED, UNUSABLE = 1, 2
FILE = click.Path(path_type=Path)


def _note_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    context.meta["json"] = wanted or context.meta.get("json", False)


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_note_json, help="Print only JSON."
)
mode_option = click.option(
    "--mode",
    type=click.Choice(list(MODE_TRAITS)),
    help="In place of the mode in the settings; not for sensors.",
)


def ecg_options(command: F) -> F:
    rate = click.option(
        "--rate", type=click.FloatRange(1), metavar="HZ", help="Of ECG text without times."
    )
    column = click.option(
        "--column", help="The ECG's column or channel: a name, or a number from 1."
    )
    return rate(column(command))


def reader_options(command: F) -> F:
    """How to read files: the arguments of a SampleReader."""
    dpi = click.option(
        "--dpi",
        type=click.FloatRange(200, 4000),
        default=500,
        metavar="DPI",
        help="Of fingerprints.",
    )
    return dpi(ecg_options(command))


def sample_options(command: F) -> F:
    """Files of each trait, passed under the trait's name."""
    for trait, name in reversed(SAMPLE_NAMES.items()):
        what = "An ECG file." if trait == "ecg" else f"An image of the {name}."
        command = click.option(f"--{name}", trait, type=FILE, multiple=True, help=what)(command)
    return mode_option(reader_options(json_option(command)))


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


def home_folder() -> Path:
    return Path(click.get_current_context().find_root().params["home"]).expanduser()


def home() -> "Home":
    from pulsegate.home import Home

    return Home(home_folder())


def store() -> "Store":
    return click.get_current_context().with_resource(closing(home().open_store()))


def recogniser(mode: str | None = None) -> "Recogniser":
    from pulsegate.operations.recogniser import Recogniser
    from pulsegate.recognition.models import Models

    settings = home().settings
    return Recogniser(
        Models(), settings.model_copy(update={"mode": mode or settings.mode}), store()
    )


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

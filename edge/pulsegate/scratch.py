"""Working copies inside a home. Those that a crash leaves behind are swept away, and no others."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from pulsegate.durable import locked

_PREFIX = ".pulsegate-scratch-"


@contextmanager
def scratch_folder(home: Path) -> Iterator[Path]:
    """The folder is locked for as long as it is in use, and then removed."""
    # The lock on the home keeps a sweep from coming between making the folder and locking it.
    with locked(home):
        folder = Path(mkdtemp(prefix=_PREFIX, dir=home))
        in_use = locked(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        in_use.close()


def sweep_scratch(home: Path) -> None:
    with locked(home):
        for folder in home.glob(f"{_PREFIX}*"):
            with suppress(BlockingIOError, FileNotFoundError), locked(folder, wait=False):
                shutil.rmtree(folder)

"""Tells other processes whether a station is listening to its doors at this moment."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LOCK = "site.lock"


@contextmanager
def listening(folder: Path) -> Iterator[None]:
    with (folder / _LOCK).open("w") as claim:
        fcntl.flock(claim, fcntl.LOCK_EX)
        yield


def is_listening(folder: Path) -> bool:
    try:
        with (folder / _LOCK).open() as claim:
            fcntl.flock(claim, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False

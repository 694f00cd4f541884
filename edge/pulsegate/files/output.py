"""Writes a result so that an earlier file is replaced only once the new one is whole."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pulsegate.errors import InputError

_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")
_FOR_THE_OWNER, _FOR_ALL = 0o600, 0o666  # The umask then narrows each.


@contextmanager
def replacing(path: Path, public: bool = False) -> Iterator[BinaryIO]:
    """Gives a file to write, which replaces the one at `path` once the block ends.

    Most results name people, so only its owner may read it unless it is `public`. It is never
    open to more users than the one that it replaces.
    """
    try:
        if str(path).startswith(_STREAMS) or (path.exists() and not path.is_file()):
            with path.open("ab") as file:
                yield file
        else:
            with _draft_of(path.resolve(), _FOR_ALL if public else _FOR_THE_OWNER) as draft:
                yield draft
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def _draft_of(path: Path, mode: int) -> Iterator[BinaryIO]:
    if path.exists():
        mode &= stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f".pulsegate-{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

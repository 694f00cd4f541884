"""Writes a result so that an earlier file is replaced only once the new one is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pulsegate.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    in_place = path.is_symlink() or (path.exists() and not path.is_file())  # as /dev/stdout is
    draft = path if in_place else path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            yield file
        if not in_place:
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if not in_place and draft.exists():
            draft.unlink()

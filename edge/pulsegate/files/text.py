"""Reads a text file of bounded size."""

from pathlib import Path

from pulsegate.errors import InputError

MAX_BYTES = 64_000_000


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    try:
        check_size(path, path.stat().st_size, max_bytes)
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)  # a pipe or a device has no size to go by
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    check_size(path, len(data), max_bytes)
    return decode_text(data, str(path))


def check_size(path: Path, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(f"{path} is larger than {max_bytes // 1_000_000} MB")


def decode_text(data: bytes, name: str) -> str:
    """Every kind of line break becomes a line feed. Messages call the file `name`."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{name} has NUL characters; save it as UTF-8 text")
    if not text or text.isspace():
        raise InputError(f"{name} is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")

"""A backup file: a header that the recovery key opens, then files sealed a piece at a time."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from pulsegate.durable import whole_file
from pulsegate.errors import InputError, StoreError
from pulsegate.store.sealing import Sealer, new_spelt_secret

_MAGIC = b"Pulsegate backup 1\n"
_PIECE = 1 << 20
_SECRET_BYTES = 20
_LONGEST_HEADER = 1000
_LOOK_ALIKES = str.maketrans("018", "OIB", "- \t\r\n")
_WRONG_KEY = "that is not its recovery key, or its start is damaged"


def new_recovery_key(device_key: bytes) -> tuple[str, str]:
    """The key for the owner to keep, and the device's key sealed under it."""
    spelt = new_spelt_secret(_SECRET_BYTES)
    return spelt, seal_under(spelt, device_key)


def seal_under(recovery_key: str, key: bytes) -> str:
    return _recovery_sealer(recovery_key).seal(key, "device", "key").hex()


def write_archive(
    path: Path, sealer: Sealer, sealed_key: str, about: object, members: Mapping[str, Path]
) -> None:
    identity = os.urandom(16).hex()
    sizes = {name: member.stat().st_size for name, member in members.items()}
    with whole_file(path) as file:
        file.write(_MAGIC + f"{identity} {sealed_key}\n".encode())
        for number, piece in enumerate(_pieces({"about": about, "sizes": sizes}, members.values())):
            sealed = sealer.seal(piece, "backup", "file", identity, str(number))
            file.write(len(sealed).to_bytes(4) + sealed)


def read_archive(path: Path, recovery_key: str, into: Path) -> tuple[bytes, object]:
    """Writes its files. Returns the key that sealed them, and what the backup says of itself."""
    with path.open("rb") as file:
        _, sealed_key = _header(file)
    try:
        key = _recovery_sealer(recovery_key).open(sealed_key, "device", "key")
    except StoreError as error:
        raise InputError(_WRONG_KEY) from error
    return key, read_members(path, Sealer(key), into)


def read_members(path: Path, sealer: Sealer, into: Path) -> object:
    """The same, for a home that has the key itself."""
    with path.open("rb") as file:
        if hasattr(os, "posix_fadvise"):  # Read what the disk holds, and not the kernel's copy.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        identity, _ = _header(file)
        pieces = _opened(file, sealer, identity)
        contents = json.loads(next(pieces))
        for name, left in contents["sizes"].items():
            with whole_file(into / Path(name).name) as member:
                while left > 0:
                    left -= member.write(next(pieces))
    return contents["about"]


def _header(file: BinaryIO) -> tuple[str, bytes]:
    if file.read(len(_MAGIC)) != _MAGIC:
        raise InputError("it is not a backup that this release of Pulsegate knows")
    try:
        identity, sealed_key = file.readline(_LONGEST_HEADER).decode().split()
        return identity, bytes.fromhex(sealed_key)
    except ValueError as error:
        raise InputError(_WRONG_KEY) from error


def _pieces(contents: object, paths: Iterable[Path]) -> Iterator[bytes]:
    yield json.dumps(contents).encode()
    for path in paths:
        with path.open("rb") as member:
            while piece := member.read(_PIECE):
                yield piece


def _opened(file: BinaryIO, sealer: Sealer, identity: str) -> Iterator[bytes]:
    for number in itertools.count():
        sealed = file.read(min(int.from_bytes(file.read(4)), 2 * _PIECE))
        try:
            yield sealer.open(sealed, "backup", "file", identity, str(number))
        except StoreError as error:
            raise InputError("it is damaged or cut short") from error


def _recovery_sealer(spelt: str) -> Sealer:
    """160 random bits need no stretching."""
    return Sealer(hashlib.sha256(spelt.upper().translate(_LOOK_ALIKES).encode()).digest())

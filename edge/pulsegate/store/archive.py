"""A backup file: a header that the recovery key opens, then files sealed a piece at a time."""

import hashlib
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
_LOOK_ALIKES = str.maketrans("018", "OIB", "- \t\r\n")


def new_recovery_key(device_key: bytes) -> tuple[str, str]:
    """The key for the owner to keep, and the device's key sealed under it."""
    spelt = new_spelt_secret(_SECRET_BYTES)
    return spelt, _recovery_sealer(spelt).seal(device_key, "device", "key").hex()


def write_archive(
    file: BinaryIO, sealer: Sealer, sealed_key: str, about: object, members: Mapping[str, Path]
) -> None:
    identity = os.urandom(16).hex()
    sizes = {name: path.stat().st_size for name, path in members.items()}
    file.write(_MAGIC + f"{identity} {sealed_key}\n".encode())
    for number, piece in enumerate(_pieces({"about": about, "sizes": sizes}, members.values())):
        sealed = sealer.seal(piece, "backup", "file", identity, str(number))
        file.write(len(sealed).to_bytes(4) + sealed)


def read_archive(file: BinaryIO, recovery_key: str, into: Path) -> tuple[bytes, object, list[str]]:
    """The device's key, what the backup says of itself, and the files now written."""
    if file.read(len(_MAGIC)) != _MAGIC:
        raise InputError("it is not a backup that this release of Pulsegate knows")
    try:
        identity, sealed_key = file.readline(1000).decode().split()
        key = _recovery_sealer(recovery_key).open(bytes.fromhex(sealed_key), "device", "key")
    except (StoreError, ValueError) as error:
        raise InputError("that is not its recovery key, or its start is damaged") from error
    pieces = _opened(file, Sealer(key), identity)
    contents = json.loads(next(pieces))
    for name, left in contents["sizes"].items():
        with whole_file(into / Path(name).name) as member:
            while left > 0:
                left -= member.write(next(pieces))
    return key, contents["about"], list(contents["sizes"])


def _pieces(contents: object, paths: Iterable[Path]) -> Iterator[bytes]:
    yield json.dumps(contents).encode()
    for path in paths:
        with path.open("rb") as member:
            while piece := member.read(_PIECE):
                yield piece


def _opened(file: BinaryIO, sealer: Sealer, identity: str) -> Iterator[bytes]:
    for number in range(2**32):
        sealed = file.read(min(int.from_bytes(file.read(4)), 2 * _PIECE))
        try:
            yield sealer.open(sealed, "backup", "file", identity, str(number))
        except StoreError as error:
            raise InputError("it is damaged or cut short") from error


def _recovery_sealer(spelt: str) -> Sealer:
    """160 random bits need no stretching."""
    return Sealer(hashlib.sha256(spelt.upper().translate(_LOOK_ALIKES).encode()).digest())

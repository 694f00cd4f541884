"""A backup file: a header that the recovery key opens, then files sealed a piece at a time."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from pulsegate.errors import InputError, StoreError
from pulsegate.files.durable import whole_file
from pulsegate.store.sealing import Sealer, new_spelt_secret

_MAGIC = b"Pulsegate backup 1\n"
_PIECE_BYTES = 1 << 18  # A piece and its sealed copies stay in the processor's cache.
_LONGEST_SEALED_BYTES = 2 << 20  # Earlier releases wrote pieces of 1 MiB.
_SECRET_BYTES, _IDENTITY_BYTES, _LENGTH_BYTES = 20, 16, 4
_LONGEST_HEADER = 1000
# Base32 has no 0, 1 or 8, so whoever typed one meant the letter that looks like it.
_LOOK_ALIKES = str.maketrans("018", "OIB", "- \t\r\n")
_WRONG_KEY = "that is not its recovery key, or its start is damaged"


def new_recovery_key(backup_key: bytes) -> tuple[str, str]:
    """Makes a recovery key for the owner to keep. Returns it, and the backups' key sealed by it."""
    spelt = new_spelt_secret(_SECRET_BYTES)
    return spelt, seal_under(spelt, backup_key)


def seal_under(recovery_key: str, key: bytes) -> str:
    return _recovery_sealer(recovery_key).seal(key, "device", "key").hex()


def write_archive(
    path: Path, sealer: Sealer, sealed_key: str, about: object, members: Mapping[str, Path]
) -> None:
    """Writes a sealed backup file. `members` has each file by its path from the home."""
    identity = os.urandom(_IDENTITY_BYTES).hex()
    with whole_file(path) as file:
        file.write(_MAGIC + f"{identity} {sealed_key}\n".encode())
        for number, piece in enumerate(_pieces(about, members)):
            sealed = sealer.seal(piece, "backup", "file", identity, str(number))
            file.write(len(sealed).to_bytes(_LENGTH_BYTES) + sealed)


def check_archive(
    path: Path, sealer: Sealer, sealed_key: str, about: object, members: Mapping[str, Path]
) -> None:
    """Raises unless the disk gives back just what `write_archive` was given."""
    with path.open("rb") as file:
        if hasattr(os, "posix_fadvise"):  # Read what the disk holds, and not the kernel's copy.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        identity, found_key = _header(file)
        pairs = zip(_pieces(about, members), _opened(file, sealer, identity), strict=False)
        if found_key.hex() != sealed_key or any(given != found for given, found in pairs):
            raise InputError("it differs from what was written")


def read_archive(path: Path, recovery_key: str, into: Path) -> tuple[bytes, object]:
    """Unpacks a backup into a folder.

    It returns the key that sealed the files, and what the backup says of itself.
    """
    with path.open("rb") as file:
        identity, sealed_key = _header(file)
        try:
            key = _recovery_sealer(recovery_key).open(sealed_key, "device", "key")
        except StoreError as error:
            raise InputError(_WRONG_KEY) from error
        pieces = _opened(file, Sealer(key), identity)
        contents = json.loads(next(pieces))
        for name, bytes_left in contents["sizes"].items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError(f"it holds {name}, which is outside the home")
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            with whole_file(into / name) as member:
                while bytes_left > 0:
                    bytes_left -= member.write(next(pieces))
    return key, contents["about"]


def _header(file: BinaryIO) -> tuple[str, bytes]:
    if file.read(len(_MAGIC)) != _MAGIC:
        raise InputError("it is not a backup that this release of Pulsegate knows")
    try:
        identity, sealed_key = file.readline(_LONGEST_HEADER).decode().split()
        return identity, bytes.fromhex(sealed_key)
    except ValueError as error:
        raise InputError(_WRONG_KEY) from error


def _pieces(about: object, members: Mapping[str, Path]) -> Iterator[bytes]:
    sizes = {name: path.stat().st_size for name, path in members.items()}
    yield json.dumps({"about": about, "sizes": sizes}).encode()
    for path in members.values():
        with path.open("rb") as member:
            while piece := member.read(_PIECE_BYTES):
                yield piece


def _opened(file: BinaryIO, sealer: Sealer, identity: str) -> Iterator[bytes]:
    for number in itertools.count():
        length = int.from_bytes(file.read(_LENGTH_BYTES))
        # A damaged length must not fill memory.
        sealed = file.read(min(length, _LONGEST_SEALED_BYTES))
        try:
            yield sealer.open(sealed, "backup", "file", identity, str(number))
        except StoreError as error:
            raise InputError("it is damaged or cut short") from error


def _recovery_sealer(spelt: str) -> Sealer:
    """The sealer of a recovery key as it was typed. Its 160 random bits need no stretching."""
    return Sealer(hashlib.sha256(spelt.upper().translate(_LOOK_ALIKES).encode()).digest())

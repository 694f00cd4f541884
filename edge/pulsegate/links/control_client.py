"""What other processes may ask of the controller, and the client's side of its socket.

The client sends one JSON line. Back come any number of {"prompt"} lines, then one {"result"}
or {"error"} line.
"""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from pulsegate.errors import DeviceError, InputError
from pulsegate.events import Origin

_SILENCE_SECONDS = 300
_SHUTTING_SECONDS = 3  # After this, whoever gave an order to shut leaves it in the home instead.


class Command(BaseModel):
    action: Literal[
        "attempt",
        "enrol",
        "unlock",
        "lock",
        "lockdown",
        "status",
        "examine",
        "find_sensors",
        "capture",
        "visit",
    ]
    origin: Origin
    name: str | None = None
    pin: str = ""
    # These are for an enrolment.
    consent: bool = False
    only: list[str] = []
    waived: str | None = None
    badge: str | None = None
    groups: tuple[str, ...] = ()
    is_new: bool = False
    is_vouched_for: bool = False
    # These are for an examination, which is of every device unless it names one.
    fast_reader: bool = False
    device: str | None = None
    # These are for a visit: a file for each trait, and how to read them.
    files: dict[str, Path] = {}
    reading: dict[str, Any] = {}
    card: int | None = None
    is_leaving: bool = False
    distance_cm: float | None = None
    # This is for an unlock that is to last.
    hold_seconds: float = 0
    # This is for a lockdown at a station: the names of some of its doors, or none for all.
    doors: list[str] = []


@contextmanager
def short_address(path: Path) -> Iterator[str]:
    """A socket's address may be only 107 bytes long, so go by way of its open folder."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        by_folder = Path(f"/proc/self/fd/{folder}")
        yield str(by_folder / path.name if by_folder.exists() else path)
    finally:
        os.close(folder)


def ask_service(
    path: Path, command: Command, prompt: Callable[[str], None]
) -> dict[str, Any] | None:
    """Sends a command to the running controller. Gives None if there is none."""
    with socket.socket(socket.AF_UNIX) as connection:
        is_to_shut = command.action in ("lock", "lockdown")
        connection.settimeout(_SHUTTING_SECONDS if is_to_shut else _SILENCE_SECONDS)
        try:
            with short_address(path) as address:
                connection.connect(address)
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        connection.sendall(command.model_dump_json().encode() + b"\n")
        with connection.makefile("rb") as replies:
            for reply in map(json.loads, replies):
                if "result" in reply:
                    return dict(reply["result"])
                if "error" in reply:
                    raise InputError(reply["error"])
                prompt(reply["prompt"])
    raise DeviceError("the controller stopped before it answered")

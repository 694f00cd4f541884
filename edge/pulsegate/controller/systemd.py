"""Tells systemd that the service is ready, and still alive."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    """Never waits, and does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)

"""What clients may take of the door's time, memory and descriptors."""

from dataclasses import dataclass

BLOCK_BYTES = 65_536  # what is read from a client, or written to it, at a time


@dataclass(frozen=True)
class Limits:
    connections: int = 200  # a service has 1,024 descriptors unless its unit says otherwise
    threads: int = 8
    downloads: int = 4  # threads that may be waiting for a client to take more of a response
    header_bytes: int = 32_000
    body_bytes: int = 16_000_000
    buffered_bytes: int = 64_000_000  # bodies and responses, over all connections
    header_seconds: float = 10  # from connecting, or from the last response; includes TLS
    body_seconds: float = 60
    block_seconds: float = 30  # for a client to take one block of a response
    stop_seconds: float = 1  # for the application to finish its requests when the server stops

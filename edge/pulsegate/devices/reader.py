"""Driver for the R307 and R503 families. After a fault it reconnects on the next call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

from pulsegate.arrays import Array
from pulsegate.devices.port import open_port, port_errors, read_some
from pulsegate.devices.reader_protocol import (
    BAUD_REGISTER,
    IMAGE_SHAPES,
    Code,
    Command,
    Kind,
    Packet,
    PacketParser,
    unpack_image,
)
from pulsegate.errors import DeviceError
from pulsegate.settings import ReaderSettings

_BAUDS = (57_600, 115_200)  # the module keeps whichever it was last set to
_PACKET_SECONDS = 1.0
_FLASH_SECONDS = 0.25  # a module ignores commands while it saves a setting
_LONGEST_UPLOAD_SECONDS = 9.0


class FingerprintReader:
    def __init__(self, settings: ReaderSettings) -> None:
        self._settings = settings
        self._port: serial.Serial | None = None
        self._parser = PacketParser()
        self._bauds = list(_BAUDS)

    def capture(self) -> bool:
        """Whether a finger is on the glass. If so, the module now holds its image."""
        with self._connected() as port:
            code = self._command(port, Command.CAPTURE)
            if code not in (Code.OK, Code.NO_FINGER, Code.CAPTURE_FAILED):
                raise DeviceError(
                    f"the fingerprint reader failed to capture (code {code:#04x}); check its supply"
                )
            return code == Code.OK

    def upload(self) -> Array:
        """The image of the last capture."""
        with self._connected() as port:
            if (code := self._command(port, Command.UPLOAD)) != Code.OK:
                raise DeviceError(f"the fingerprint reader failed to upload (code {code:#04x})")
            data, deadline = bytearray(), time.monotonic() + _LONGEST_UPLOAD_SECONDS
            while len(data) <= max(IMAGE_SHAPES) and time.monotonic() < deadline:
                packet = self._receive(port, (Kind.DATA, Kind.LAST_DATA))
                data += packet.payload
                if packet.kind == Kind.LAST_DATA:
                    break
            return unpack_image(bytes(data))

    @property
    def baud(self) -> int:
        """The rate that last worked."""
        return self._bauds[0]

    def set_baud(self, baud: int) -> None:
        """The module keeps it, but may take it up only after its power has been off."""
        with self._connected() as port:
            code = self._command(port, Command.SET_PARAMETER, bytes([BAUD_REGISTER, baud // 9600]))
            if code != Code.OK:
                raise DeviceError(f"the fingerprint reader refused {baud} baud (code {code:#04x})")
        time.sleep(_FLASH_SECONDS)
        self.close()

    def close(self) -> None:
        if self._port:
            with suppress(OSError):
                self._port.close()
        self._port = None

    @contextmanager
    def _connected(self) -> Iterator[serial.Serial]:
        try:
            with port_errors("fingerprint reader", self._settings.port):
                if self._port is None:
                    self._port = open_port(self._settings.port, self._bauds[0])
                    self._greet(self._port)
                yield self._port
        except DeviceError:
            self.close()
            raise

    def _greet(self, port: serial.Serial) -> None:
        failures = []
        for baud in self._bauds:
            port.baudrate = baud
            _drain(port)
            try:
                code = self._command(
                    port, Command.VERIFY_PASSWORD, self._settings.password.to_bytes(4)
                )
            except DeviceError as failure:
                failures.append((self._parser.bytes_seen, failure))
                continue
            if code != Code.OK:
                raise DeviceError("the fingerprint reader refused the password in the settings")
            self._bauds.sort(key=lambda each: each != baud)
            return
        raise max(failures, key=lambda entry: entry[0])[1]

    def _command(self, port: serial.Serial, command: Command, arguments: bytes = b"") -> int:
        port.reset_input_buffer()
        self._parser = PacketParser()
        port.write(Packet(Kind.COMMAND, bytes([command]) + arguments).encode())
        return self._receive(port, (Kind.REPLY,)).payload[0]

    def _receive(self, port: serial.Serial, kinds: tuple[Kind, ...]) -> Packet:
        deadline = time.monotonic() + _PACKET_SECONDS
        while (packet := self._parser.next_packet()) is None:
            data = read_some(port) if time.monotonic() < deadline else b""
            if not data and time.monotonic() >= deadline:
                raise DeviceError(self._no_packet())
            self._parser.feed(data)
        if packet.kind not in kinds or not packet.payload:
            raise DeviceError("the fingerprint reader sent a packet out of turn")
        return packet

    def _no_packet(self) -> str:
        where = f"the fingerprint reader on {self._settings.port}"
        if self._parser.bytes_seen:
            return f"{where} sends noise or broke off; check its baud rate, wiring and supply"
        return f"{where} is silent; check its power, and that TX goes to RX"


def _drain(port: serial.Serial) -> None:
    """Wait out an upload that a fault left running: the module cannot be told to stop."""
    deadline = time.monotonic() + _LONGEST_UPLOAD_SECONDS
    while read_some(port) and time.monotonic() < deadline:
        pass

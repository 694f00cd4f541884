"""Driver for the R307 and R503 families. After a fault it reconnects on the next call."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import serial

from pulsegate.arrays import Array
from pulsegate.devices.port import open_port, port_errors, read_some
from pulsegate.devices.reader_image import MOST_PIXELS, ArrivingImage, Shape
from pulsegate.devices.reader_protocol import (
    BAUD_REGISTER,
    BAUD_STEP,
    FACTORY_BAUD,
    FASTEST_BAUD,
    LARGEST_PACKET_CODE,
    PACKET_SIZE_REGISTER,
    PARAMETERS,
    PRODUCT,
    Code,
    Instruction,
    Packet,
    PacketKind,
    PacketParser,
)
from pulsegate.errors import DeviceError
from pulsegate.settings import ReaderSettings

_USUAL_BAUDS = (FASTEST_BAUD, FACTORY_BAUD)
_BAUDS = range(BAUD_STEP, FASTEST_BAUD + 1, BAUD_STEP)  # the module keeps the last that was set
_PACKET_SECONDS = 1.0
_GREETING_SECONDS = 0.3  # at a usual baud rate, and for a command that a module may not know
_SEARCH_SECONDS = 0.1  # at each other baud rate
_FLASH_SECONDS = 0.25  # a module ignores commands while it saves a setting
_LONGEST_DRAIN_SECONDS = 9.0  # an R307's upload at the factory baud rate, with a margin


class UartReader:
    def __init__(self, settings: ReaderSettings) -> None:
        self._settings = settings
        self._port: serial.Serial | None = None
        self._parser = PacketParser()
        self.baud: int | None = None  # at which the module last answered
        self._shape: Shape | None = None
        self._holds_image = False
        self._has_set_packet_size = False
        self._turn = threading.RLock()

    @property
    def description(self) -> str:
        where = f"UART reader on {self._settings.port}"
        if self.baud is None:
            return f"{where}, not heard from yet"
        if self.is_slow:
            return f"{where} at {self.baud} baud, which is slow; run `doctor --fast-reader`"
        return f"{where} at {self.baud} baud"

    @property
    def is_slow(self) -> bool:
        return self.baud is not None and self.baud < FASTEST_BAUD

    def capture(self) -> bool:
        with self._connected() as port:
            code = self._command(port, Instruction.CAPTURE)[0]
            if code not in (Code.OK, Code.NO_FINGER, Code.CAPTURE_FAILED):
                raise DeviceError(
                    f"the fingerprint reader failed to capture (code {code:#04x}); check its supply"
                )
            self._holds_image = code == Code.OK
            return self._holds_image

    def upload(self, arrived: Callable[[Array, int], None] | None = None) -> Array:
        with self._connected() as port:
            # The module would send the last visitor's finger again, if asked.
            if not self._holds_image:
                raise DeviceError("the fingerprint reader holds no new image")
            self._holds_image = False
            if (code := self._command(port, Instruction.UPLOAD)[0]) != Code.OK:
                raise DeviceError(f"the fingerprint reader failed to upload (code {code:#04x})")
            image, skipped_before = ArrivingImage(self._shape), self._parser.bytes_skipped
            while True:
                packet = self._receive(
                    port, (PacketKind.DATA, PacketKind.LAST_DATA), _PACKET_SECONDS
                )
                # Packets have no numbers, so only this shows that one with a damaged start is lost.
                if self._parser.bytes_skipped > skipped_before:
                    raise DeviceError("the fingerprint reader lost a packet; check its wiring")
                image.add(packet.payload)
                if packet.kind == PacketKind.LAST_DATA:
                    break
                if arrived and (rows := image.rows()):
                    arrived(*rows)
            whole = image.whole()
            self._shape = whole.shape[0], whole.shape[1]
            return whole

    def speed_up(self) -> bool:
        with self._connected() as port:
            if self.is_slow:
                code = self._set(port, BAUD_REGISTER, FASTEST_BAUD // BAUD_STEP)
                if code != Code.OK:
                    raise DeviceError(
                        f"the fingerprint reader refused {FASTEST_BAUD} baud (code {code:#04x})"
                    )
                self._greet(port)
            return not self.is_slow

    def close(self) -> None:
        with self._turn:
            if self._port:
                with suppress(OSError):
                    self._port.close()
            self._port, self._holds_image = None, False

    @contextmanager
    def _connected(self) -> Iterator[serial.Serial]:
        with self._turn:
            try:
                with port_errors("fingerprint reader", self._settings.port):
                    if self._port is None:
                        self._port = open_port(self._settings.port, FASTEST_BAUD)
                        _drain(self._port)
                        self._greet(self._port)
                        self._shape = self._ask_shape(self._port)
                        self._use_largest_packets(self._port)
                    yield self._port
            except Exception:  # An upload may be running, which the next connection waits out.
                self.close()
                raise

    def _greet(self, port: serial.Serial) -> None:
        """Finds the module's baud rate, trying the likeliest first."""
        likely = [self.baud, *_USUAL_BAUDS] if self.baud else list(_USUAL_BAUDS)
        password, has_heard_noise = self._settings.password.to_bytes(4), False
        for baud in dict.fromkeys([*likely, *_BAUDS]):
            try:
                port.baudrate = baud
            except ValueError:
                continue  # the adapter cannot make this rate
            seconds = _GREETING_SECONDS if baud in likely else _SEARCH_SECONDS
            try:
                reply = self._command(port, Instruction.VERIFY_PASSWORD, password, seconds)
                if reply[0] == Code.BAD_PACKET:  # what came at other rates was still in its buffer
                    reply = self._command(port, Instruction.VERIFY_PASSWORD, password, seconds)
            except DeviceError:
                has_heard_noise = has_heard_noise or self._parser.bytes_seen > 0
                continue
            if reply[0] != Code.OK:
                raise DeviceError("the fingerprint reader refused the password in the settings")
            self.baud = baud
            return
        raise DeviceError(self._no_packet(has_heard_noise))

    def _ask_shape(self, port: serial.Serial) -> Shape | None:
        """Asks the module for the size of its image. An R503 states it, and an R307 does not."""
        if product := self._ask_optional(port, Instruction.READ_PRODUCT, PRODUCT.size):
            *_, width, height, _, _ = PRODUCT.unpack_from(product)
            if 0 < width * height <= MOST_PIXELS:
                return height, width
        return None

    def _use_largest_packets(self, port: serial.Serial) -> None:
        """Sets the module to its largest packets, which shorten an upload by 4%.

        The setting is in flash, so it is written once at most.
        """
        if self._has_set_packet_size:
            return
        if parameters := self._ask_optional(port, Instruction.READ_PARAMETERS, PARAMETERS.size):
            *_, size_code, _ = PARAMETERS.unpack_from(parameters)
            if size_code != LARGEST_PACKET_CODE:
                self._has_set_packet_size = True
                self._set(port, PACKET_SIZE_REGISTER, LARGEST_PACKET_CODE)

    def _ask_optional(self, port: serial.Serial, command: Instruction, length: int) -> bytes | None:
        """The reply to a command that a module may lack, or None if it refuses or is silent."""
        with suppress(DeviceError):
            reply = self._command(port, command, seconds=_GREETING_SECONDS)
            if reply[0] == Code.OK and len(reply) > length:
                return reply[1:]
        return None

    def _set(self, port: serial.Serial, register: int, value: int) -> int:
        code = self._command(port, Instruction.SET_PARAMETER, bytes([register, value]))[0]
        time.sleep(_FLASH_SECONDS)
        return code

    def _command(
        self,
        port: serial.Serial,
        command: Instruction,
        arguments: bytes = b"",
        seconds: float | None = None,
    ) -> bytes:
        """Sends a command and returns the reply, which starts with its code."""
        port.reset_input_buffer()
        self._parser = PacketParser()
        port.write(Packet(PacketKind.COMMAND, bytes([command]) + arguments).encode())
        return self._receive(port, (PacketKind.REPLY,), seconds or _PACKET_SECONDS).payload

    def _receive(
        self, port: serial.Serial, kinds: tuple[PacketKind, ...], seconds: float
    ) -> Packet:
        deadline = time.monotonic() + seconds
        is_late = False
        while (packet := self._parser.next_packet()) is None:
            if is_late:
                raise DeviceError(self._no_packet(self._parser.bytes_seen > 0))
            # One more read follows the deadline, in case this thread was the one held up.
            is_late = time.monotonic() >= deadline
            self._parser.feed(port.read(port.in_waiting) if is_late else read_some(port))
        if packet.kind not in kinds or not packet.payload:
            raise DeviceError("the fingerprint reader sent a packet out of turn")
        return packet

    def _no_packet(self, has_heard_noise: bool) -> str:
        where = f"the fingerprint reader on {self._settings.port}"
        if has_heard_noise:
            return f"{where} sends noise or broke off; check its wiring and supply"
        return f"{where} is silent; check its power, and that TX goes to RX"


def _drain(port: serial.Serial) -> None:
    """Waits out an upload that a fault or an earlier process left running."""
    deadline = time.monotonic() + _LONGEST_DRAIN_SECONDS
    while read_some(port) and time.monotonic() < deadline:
        pass

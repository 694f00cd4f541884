"""The bytes of the R307 and R503 fingerprint modules. No port and no clock."""

import struct
from dataclasses import dataclass
from enum import IntEnum

from pulsegate.errors import DeviceError

START = b"\xef\x01\xff\xff\xff\xff"  # the marker and the default address
BAUD_REGISTER, PACKET_SIZE_REGISTER = 4, 6
BAUD_STEP = 9600  # the baud register holds a multiple of this, from 1 to 12
FACTORY_BAUD, FASTEST_BAUD = 57_600, 115_200
BITS_PER_BYTE = 10  # with the start and stop bits
LARGEST_PACKET_CODE = 3  # a data packet carries 32 << code bytes
MAX_PAYLOAD = 32 << LARGEST_PACKET_CODE
# Status, system id, capacity, security level, address, packet size code and baud multiple.
PARAMETERS = struct.Struct(">4HI2H")
# Model, batch, serial number, version, sensor, width, height, template size and capacity.
PRODUCT = struct.Struct(">16s4s8s2s8s4H")
_HEADER = struct.Struct(">6sBH")


class PacketKind(IntEnum):
    COMMAND = 0x01
    DATA = 0x02
    REPLY = 0x07
    LAST_DATA = 0x08


class Instruction(IntEnum):
    CAPTURE = 0x01
    UPLOAD = 0x0A
    SET_PARAMETER = 0x0E
    READ_PARAMETERS = 0x0F
    VERIFY_PASSWORD = 0x13
    READ_PRODUCT = 0x3C


class Code(IntEnum):
    OK = 0x00
    BAD_PACKET = 0x01
    NO_FINGER = 0x02
    CAPTURE_FAILED = 0x03
    WRONG_PASSWORD = 0x13
    NO_IMAGE = 0x15
    BAD_REGISTER = 0x1A
    PASSWORD_NEEDED = 0x21
    UNSUPPORTED = 0xFC


@dataclass(frozen=True)
class Packet:
    kind: int
    payload: bytes

    def encode(self) -> bytes:
        head = _HEADER.pack(START, self.kind, len(self.payload) + 2)
        checksum = sum(head[len(START) :] + self.payload) & 0xFFFF
        return head + self.payload + checksum.to_bytes(2)


class PacketParser:
    """Splits the module's bytes into packets.

    It skips bytes between them, such as the lone 0x55 that an R503 sends as it boots.
    """

    def __init__(self) -> None:
        self._buffer = bytearray()
        self.bytes_seen = 0
        self.bytes_skipped = 0

    def feed(self, data: bytes) -> None:
        self._buffer += data
        self.bytes_seen += len(data)

    def next_packet(self) -> Packet | None:
        """The next whole packet, or None if there is none yet.

        A damaged one raises, and is dropped.
        """
        start, held = self._buffer.find(START), len(self._buffer)
        del self._buffer[: start if start >= 0 else 1 - len(START)]
        self.bytes_skipped += held - len(self._buffer)
        if len(self._buffer) < _HEADER.size:
            return None
        _, kind, length = _HEADER.unpack_from(self._buffer)
        if 2 <= length <= MAX_PAYLOAD + 2:
            frame = bytes(self._buffer[: _HEADER.size + length])
            if len(frame) < _HEADER.size + length:
                return None
            packet = Packet(kind, frame[_HEADER.size : -2])
            if packet.encode() == frame:
                del self._buffer[: len(frame)]
                return packet
        del self._buffer[: len(START)]
        raise DeviceError("the fingerprint reader sent a damaged packet; check its wiring")

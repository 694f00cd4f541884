"""A simulated R307 or R503, speaking its byte protocol at its baud rate."""

import struct
import time

import numpy as np

from pulsegate.arrays import Array
from pulsegate.devices.reader_protocol import (
    BAUD_REGISTER,
    Code,
    Command,
    Kind,
    Packet,
    PacketParser,
)
from pulsegate.errors import DeviceError
from pulsegate.sim.fingers import R307
from pulsegate.sim.impressions import sensor_view
from pulsegate.sim.serial_line import SerialDevice

_PACKET_SIZE_REGISTER = 6
_BITS_PER_BYTE = 10


class SimulatedReader(SerialDevice):
    def __init__(
        self,
        shape: tuple[int, int] = R307,
        baud: int = 115_200,
        password: int = 0,
        speed: float = 1,
    ) -> None:
        self.shape, self.baud = shape, baud
        self.packet_bytes = 128
        self._password, self._unlocked = password, password == 0
        self._glass: Array | None = None
        self._captured: Array | None = None
        self._registers = {BAUD_REGISTER: baud // 9600, 5: 3}
        super().__init__(speed)

    def press(self, image: Array) -> None:
        self._glass = sensor_view(image, self.shape)

    def lift(self) -> None:
        self._glass = None

    def cycle_power(self) -> None:
        self.baud = 9600 * self._registers[BAUD_REGISTER]

    def _run(self) -> None:
        parser = PacketParser()
        while not self._closing.is_set():
            data = self._receive()
            if self._host_uses(self.baud):
                parser.feed(data)
            try:
                while packet := parser.next_packet():
                    self._transmit(self._answer(packet))
            except DeviceError:
                self._transmit([_reply(Code.BAD_PACKET)])

    def _transmit(self, packets: list[Packet]) -> None:
        due = time.monotonic()
        for data in map(Packet.encode, packets):
            due += len(data) * _BITS_PER_BYTE / self.baud / self.speed
            if self._closing.wait(max(due - time.monotonic(), 0)):
                return
            self._send(data, patience=0.5)

    def _answer(self, packet: Packet) -> list[Packet]:
        if packet.kind != Kind.COMMAND or not packet.payload:
            return [_reply(Code.BAD_PACKET)]
        command, arguments = packet.payload[0], packet.payload[1:]
        if command == Command.VERIFY_PASSWORD:
            self._unlocked = arguments == self._password.to_bytes(4)
            return [_reply(Code.OK if self._unlocked else Code.WRONG_PASSWORD)]
        if not self._unlocked:
            return [_reply(Code.PASSWORD_NEEDED)]
        match command:
            case Command.CAPTURE:
                self._captured = self._glass
                return [_reply(Code.NO_FINGER if self._captured is None else Code.OK)]
            case Command.UPLOAD:
                return self._upload()
            case Command.READ_PARAMETERS:
                return [_reply(Code.OK, self._parameters())]
            case Command.SET_PARAMETER if len(arguments) == 2:
                return [_reply(self._set_parameter(*arguments))]
        return [_reply(Code.UNSUPPORTED)]

    def _upload(self) -> list[Packet]:
        if self._captured is None:
            return [_reply(Code.NO_IMAGE)]
        pixels, size = self._captured.ravel() >> 4, self.packet_bytes
        data = (pixels[::2] << 4 | pixels[1::2]).astype(np.uint8).tobytes()
        *body, last = (data[start : start + size] for start in range(0, len(data), size))
        packets = [Packet(Kind.DATA, chunk) for chunk in body]
        return [_reply(Code.OK), *packets, Packet(Kind.LAST_DATA, last)]

    def _parameters(self) -> bytes:
        size_code, baud_code = self.packet_bytes.bit_length() - 6, self._registers[BAUD_REGISTER]
        return struct.pack(
            ">4HI2H", 4, 0, 200, self._registers[5], 0xFFFFFFFF, size_code, baud_code
        )

    def _set_parameter(self, register: int, value: int) -> Code:
        """A new baud rate is only noted: a module takes it up after a power cycle."""
        if register == _PACKET_SIZE_REGISTER and value <= 3:
            self.packet_bytes = 32 << value
        elif register in self._registers:
            self._registers[register] = value
        else:
            return Code.BAD_REGISTER
        return Code.OK


def _reply(code: Code, data: bytes = b"") -> Packet:
    return Packet(Kind.REPLY, bytes([code]) + data)

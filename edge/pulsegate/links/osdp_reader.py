"""Stands on an access panel's bus as an OSDP reader, over the secure channel only."""

import queue
from collections.abc import Callable
from contextlib import suppress

import osdp
import serial
from osdp import commands, events

from pulsegate.devices.port import open_port, port_errors
from pulsegate.errors import DeviceError
from pulsegate.links.wiegand import wiegand
from pulsegate.settings import OsdpSettings

_DELIVERY_SECONDS = 2.0
_CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 0),
    (osdp.Capability.LEDControl, 1, 1),
    (osdp.Capability.AudibleControl, 1, 1),
]


class _Bus(osdp.Channel):
    """The library's thread must outlive an unplugged adapter."""

    def __init__(self, settings: OsdpSettings) -> None:
        self._settings, self.fault = settings, ""
        self._port: serial.Serial | None = None

    def read(self, max_bytes: int) -> bytes:
        return self._use(lambda port: port.read(min(port.in_waiting, max_bytes)))

    def write(self, buf: bytes) -> int:
        self._use(lambda port: bytes(port.write(buf) or 0))
        return len(buf)

    def flush(self) -> None:
        self.read(4096)

    def close(self) -> None:
        port, self._port = self._port, None
        with suppress(OSError):
            if port:
                port.close()

    def _use(self, work: Callable[[serial.Serial], bytes]) -> bytes:
        try:
            with port_errors("OSDP adapter", self._settings.port):
                self._port = self._port or open_port(self._settings.port, self._settings.baud)
                self.fault = ""
                return work(self._port)
        except DeviceError as fault:
            self.fault = str(fault)
            self.close()
            return b""


class OsdpReader:
    def __init__(self, settings: OsdpSettings, is_tampered: Callable[[], bool]) -> None:
        self._settings, self._is_tampered, self._bus = settings, is_tampered, _Bus(settings)
        self._settled: queue.SimpleQueue[osdp.CompletionStatus] = queue.SimpleQueue()
        info = osdp.PDInfo(
            settings.address,
            self._bus,
            scbk=bytes.fromhex(settings.key),
            flags=[osdp.LibFlag.EnforceSecure],
            baud_rate=settings.baud,
        )
        self._device = osdp.PeripheralDevice(
            info,
            osdp.PDCapabilities([*_CAPABILITIES]),
            osdp.LogLevel.Critical,
            self._answer,
            lambda _, status: self._settled.put(status),
        )
        self._device.start()

    @property
    def fault(self) -> str:
        if self._bus.fault or self._device.is_sc_active():
            return self._bus.fault
        return "the access panel has no secure channel; check the bus, the address and the key"

    def present(self, card: int) -> None:
        """A card that the panel does not fetch now is dropped: it must not open the door later."""
        if fault := self.fault:
            raise DeviceError(fault)
        bits = self._settings.card_bits
        self._settled = queue.SimpleQueue()
        read = events.CardRead(format=osdp.CardFormat.Wiegand, data=wiegand(card, bits), bits=bits)
        with suppress(queue.Empty):
            is_queued = self._device.submit_event(read)
            if (
                is_queued
                and self._settled.get(timeout=_DELIVERY_SECONDS) == osdp.CompletionStatus.Ok
            ):
                return
        self._device.flush_events()
        raise DeviceError("the access panel did not take the card number")

    def close(self) -> None:
        self._device.teardown()
        self._bus.close()

    def _answer(self, command: commands.Command) -> commands.Command | None:
        self._device.get_command(-1)  # the library keeps a copy of each, without limit
        match command:
            case commands.Status(type=osdp.enums.StatusReportType.Local):
                return commands.Status(type=command.type, report=bytes([self._is_tampered(), 0]))
            case commands.LED() | commands.Buzzer():
                return None
        raise osdp.NakError(osdp.NakCode.Record)  # a new key or address belongs in the settings

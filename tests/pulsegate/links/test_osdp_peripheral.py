"""The bus side of the OSDP link alone, against libosdp's own control panel over a pty."""

import binascii
import os
import struct
import time
from contextlib import closing

import osdp
import pytest

from pulsegate.devices.wiegand import card_frame
from pulsegate.errors import DeviceError
from pulsegate.links import osdp_peripheral
from pulsegate.links.osdp_peripheral import OsdpPeripheral
from pulsegate.settings import OsdpSettings
from tests.pulsegate.links.osdp_bus import ADDRESS, KEY, Bus, control_panel

pytestmark = pytest.mark.osdp
POLL, ACK, REPLY_BIT = 0x60, 0x40, 0x80


@pytest.fixture
def link():
    bus = Bus()
    settings = OsdpSettings(port=os.ttyname(bus.far), baud=38_400, address=ADDRESS, key=KEY.hex())
    with closing(OsdpPeripheral(settings, lambda: bus.is_tampered)) as reader:
        yield reader, bus
    os.close(bus.near), os.close(bus.far)


def packet(address, code):
    body = struct.pack("<BBHBB", 0x53, address, 8, 0x04, code)
    return b"\xff" + body + struct.pack("<H", binascii.crc_hqx(body, 0x1D0F))


def polls_of_others(count):
    return b"".join(packet(10 + n, POLL) + packet(10 + n | REPLY_BIT, ACK) for n in range(count))


def test_a_tamper_and_its_end_reach_a_panel_that_only_polls(link, until):
    reader, bus = link
    bus.is_tampered = True  # since before the panel came
    with control_panel(bus) as panel:
        until(lambda: not reader.fault)
        for is_tampered in (True, False, True):
            bus.is_tampered = is_tampered
            event = panel.get_event(ADDRESS, 3)
            assert (event.type, event.report[0]) == (osdp.enums.StatusReportType.Local, is_tampered)
        assert panel.get_event(ADDRESS, 0.2) is None
    with control_panel(bus) as restarted:
        assert restarted.get_event(ADDRESS, 10).report[0] == 1


def test_the_traffic_of_other_readers_does_not_hold_up_a_reply(link, until):
    """At one packet in 20 ms, these would take 1.2 s, and the panel gives up after 0.2 s."""
    reader, bus = link
    bus.other_traffic = polls_of_others(30)
    with control_panel(bus) as panel:
        until(lambda: not reader.fault, 15)
        reader.present(7)
        assert panel.get_event(ADDRESS, 5).data == card_frame(7, 26).to_bytes()


def test_a_card_that_the_panel_missed_is_never_sent_late_but_a_tamper_is(link, until, monkeypatch):
    reader, bus = link
    with control_panel(bus) as panel:
        until(lambda: not reader.fault)
        bus.is_cut = True
        time.sleep(0.1)
        bus.is_tampered = True
        with monkeypatch.context() as patch, pytest.raises(DeviceError):
            patch.setattr(osdp_peripheral, "_DELIVERY_SECONDS", 0.2)
            reader.present(1)
        bus.is_cut = False
        assert panel.get_event(ADDRESS, 30).report[0] == 1
        reader.present(2)
        assert panel.get_event(ADDRESS, 5).data == card_frame(2, 26).to_bytes()


@pytest.mark.parametrize("key", [None, bytes(range(16))], ids=["no key", "another key"])
def test_without_the_secure_channel_no_card_is_sent(link, until, key):
    reader, bus = link
    with control_panel(bus, key) as panel:
        until(lambda: bus.heard)
        assert not panel.sc_wait(ADDRESS, 1)
        with pytest.raises(DeviceError, match="no secure channel"):
            reader.present(1)


def test_a_missing_adapter_is_named(until):
    settings = OsdpSettings(port="/dev/no-such-adapter", key=KEY.hex())
    with closing(OsdpPeripheral(settings, lambda: False)) as reader:
        until(lambda: "no such port" in reader.fault)

"""Mutated bytes into each byte parser: it may refuse them, and nothing else."""

import random
import time
from contextlib import suppress

import pytest

from pulsegate.devices.ecg_protocol import SampleParser, is_untimed
from pulsegate.devices.reader_image import ArrivingImage
from pulsegate.devices.reader_protocol import START, Packet, PacketParser
from pulsegate.errors import DeviceError, InputError
from pulsegate.store.archive import new_recovery_key, read_archive, write_archive
from pulsegate.store.sealing import Sealer

TOKENS = (START, START + b"\x02\x01\x02", b"\r\n", b",", b"!", b"65535", b"9" * 40, b"\xff" * 4)


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 5, 20))):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        patch = rng.choice(
            (b"", rng.randbytes(rng.choice((1, 1, 9))), rng.choice(TOKENS), data[other:][:99])
        )
        data[at : at + rng.choice((0, 1, 1, 4, 300))] = patch
    return bytes(data)


def pieces(rng, data):
    size = rng.choice((1, 7, 64, 4096))
    return (data[start : start + size] for start in range(0, len(data), size))


def reader(rng, folder):
    packets = [Packet(2, rng.randbytes(size)) for size in (1, 32, 128, 256, 17)]

    def feed(data):
        parser, image = PacketParser(), b""
        for piece in pieces(rng, data):
            parser.feed(piece)
            for _ in range(len(data)):
                with suppress(DeviceError):
                    if not (packet := parser.next_packet()):
                        break
                    assert packet.encode() in data
                    image += packet.payload
            assert len(parser._buffer) < 270
        with suppress(DeviceError):
            arriving = ArrivingImage()
            arriving.add((image * 18_432)[:18_432])
            assert arriving.whole().shape == (192, 192)

    return b"".join(packet.encode() for packet in packets), feed


def front_end(rng, folder):
    def feed(data):
        parser = SampleParser()
        assert is_untimed(data) in (True, False)
        for piece in pieces(rng, data):
            with suppress(DeviceError):
                assert len(parser.feed(piece)) <= 26 * piece.count(b"\n")
            assert len(parser._partial or b"") <= 32

    return b"".join(
        b"%d,%d,%d\r\n" % (n % 65_536, n % 1024, n % 9 == 0) for n in range(65_520, 65_550)
    ), feed


def backup(rng, folder):
    (folder / "member").write_bytes(b"content")
    key, whole, mutated = rng.randbytes(32), folder / "whole", folder / "mutated"
    spelt, sealed = new_recovery_key(key)
    write_archive(whole, Sealer(key), sealed, "about", {"copy": folder / "member"})

    def feed(data):
        mutated.write_bytes(data)
        with suppress(InputError):
            assert read_archive(mutated, spelt, folder) == (key, "about")
            assert (folder / "copy").read_bytes() == b"content"

    return whole.read_bytes(), feed


@pytest.mark.parametrize("parser", [reader, front_end, backup])
def test_no_bytes_crash_a_parser(parser, request, tmp_path):
    rng, inputs = random.Random(0), 0
    sound, feed = parser(rng, tmp_path)
    ends = time.process_time() + 600 * request.config.getoption("--long")
    while inputs < 1000 or time.process_time() < ends:
        feed(mutated(rng, sound))
        inputs += 1
    print(f"{parser.__name__}: {inputs} inputs")

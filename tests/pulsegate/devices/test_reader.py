from contextlib import closing

import adafruit_fingerprint
import numpy as np
import pytest
import serial
from PIL import Image
from pyfingerprint.pyfingerprint import PyFingerprint

from pulsegate.devices.reader import FingerprintReader
from pulsegate.errors import DeviceError
from pulsegate.settings import ReaderSettings
from pulsegate.sim.fingers import R307, R503
from pulsegate.sim.reader import SimulatedReader


def pixels(shape):
    return np.random.default_rng(0).integers(0, 16, shape, np.uint8) * np.uint8(17)


def module(shape=R307, **options):
    return closing(SimulatedReader(shape, speed=50, **options))


def driver(simulated, **settings):
    return closing(FingerprintReader(ReaderSettings(port=simulated.port, **settings)))


@pytest.mark.parametrize(("shape", "baud", "size"), [(R307, 57_600, 32), (R503, 115_200, 256)])
def test_the_driver_finds_the_baud_rate_and_the_image_size(shape, baud, size):
    with module(shape, baud=baud, password=7) as simulated, driver(simulated, password=7) as reader:
        simulated.packet_bytes = size
        assert not reader.capture()
        simulated.press(pixels(shape))
        assert reader.capture()
        assert np.array_equal(reader.upload(), pixels(shape))


def test_each_fault_has_its_own_message_and_heals():
    with module(password=7) as simulated:
        with driver(simulated) as reader, pytest.raises(DeviceError, match="password"):
            reader.capture()
        with driver(simulated, password=7) as reader, driver(simulated, password=7) as rival:
            simulated.powered = False
            with pytest.raises(DeviceError, match="silent"):
                reader.capture()
            simulated.powered = True
            assert reader.capture() is False
            with pytest.raises(DeviceError, match="busy"):
                rival.capture()
    with pytest.raises(DeviceError, match="no such port"):
        FingerprintReader(ReaderSettings(port="/dev/no-such-reader")).capture()


def test_an_upload_that_loses_a_byte_is_discarded_and_the_next_is_whole():
    class Lossy(SimulatedReader):
        packets = 0

        def _send(self, data, patience=0):
            self.packets += 1
            super()._send(data[:20] + data[21:] if self.packets == 50 else data, patience)

    with closing(Lossy(speed=50)) as simulated, driver(simulated) as reader:
        simulated.press(pixels(R307))
        reader.capture()
        with pytest.raises(DeviceError, match="damaged"):
            reader.upload()
        assert reader.capture()
        assert np.array_equal(reader.upload(), pixels(R307))


@pytest.mark.parametrize("size", [32, 128, 256])
def test_pyfingerprint_reads_the_simulated_module(tmp_path, size):
    with module() as simulated:
        client = PyFingerprint(simulated.port, 115_200)
        assert client.verifyPassword()
        client.setMaxPacketSize(size)
        assert client.getMaxPacketSize() == size
        assert not client.readImage()
        simulated.press(pixels(R307))
        assert client.readImage()
        client.downloadImage(str(tmp_path / "print.bmp"))
    assert np.array_equal(Image.open(tmp_path / "print.bmp"), pixels(R307))


@pytest.mark.parametrize("shape", [R307, R503])
def test_adafruits_client_reads_the_simulated_module(shape):
    with module(shape) as simulated, serial.Serial(simulated.port, 115_200, timeout=2) as port:
        client = adafruit_fingerprint.Adafruit_Fingerprint(port)
        assert client.get_image() == adafruit_fingerprint.NOFINGER
        simulated.press(pixels(shape))
        assert client.get_image() == adafruit_fingerprint.OK
        packed = np.array(client.get_fpdata(sensorbuffer="image"))
    assert np.array_equal(np.c_[packed >> 4, packed & 15].reshape(shape) * 17, pixels(shape))

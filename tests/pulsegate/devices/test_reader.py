import itertools
from contextlib import closing

import adafruit_fingerprint
import numpy as np
import pytest
import serial
from PIL import Image
from pyfingerprint.pyfingerprint import PyFingerprint

from pulsegate.devices import reader as uart
from pulsegate.devices.readers import open_reader
from pulsegate.errors import DeviceError
from pulsegate.settings import ReaderSettings
from pulsegate.sim.fingers import R307, R503
from pulsegate.sim.people import GeneratedPerson
from pulsegate.sim.reader import SimulatedReader


@pytest.fixture(autouse=True)
def _quick_flash(monkeypatch):
    monkeypatch.setattr(uart, "_FLASH_SECONDS", 0)


def pixels(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 16, shape, np.uint8) * np.uint8(17)


def module(shape=R307, speed=50, **options):
    return closing(SimulatedReader(shape, speed=speed, **options))


def driver(simulated, **settings):
    return closing(open_reader(ReaderSettings(port=simulated.port, **settings)))


@pytest.mark.parametrize(
    ("shape", "baud", "size"),
    [
        (R307, 57_600, 32),
        (R503, 115_200, 256),
        (R503, 9600, 128),
        (R503, 38_400, 64),
        (R307, 28_800, 128),
    ],
)
def test_the_driver_finds_the_baud_rate_and_the_image_size(shape, baud, size):
    with module(shape, baud=baud, password=7) as simulated, driver(simulated, password=7) as reader:
        assert not reader.capture()
        assert f"{baud} baud" in reader.description
        assert ("slow" in reader.description) == (baud < 115_200)
        simulated.packet_bytes = size
        simulated.press(pixels(shape))
        assert reader.capture()
        assert np.array_equal(reader.upload(), pixels(shape))


@pytest.mark.parametrize(("shape", "states_size"), [(R307, False), (R503, True), (R503, False)])
def test_rows_are_handed_over_as_they_arrive_from_the_first_upload(shape, states_size):
    person, looks = GeneratedPerson.from_seed(1), []
    with module(shape) as simulated, driver(simulated) as reader:
        simulated.states_size = states_size
        simulated.press(person.finger.press(person.rng))
        assert reader.capture()
        image = reader.upload(lambda rows, height: looks.append((rows.copy(), height)))
        assert simulated.packet_bytes == 256
    assert len(looks[0][0]) <= (2 if states_size else 64)
    assert len(looks[-1][0]) >= shape[0] - 3
    for rows, height in looks:
        assert height == shape[0]
        assert np.array_equal(rows, image[: len(rows)])


def test_a_module_that_ignores_what_it_does_not_know_works():
    with module() as simulated, driver(simulated) as reader:
        simulated.spoil = lambda data: b"" if data[6:10] == b"\x07\x00\x03\xfc" else data
        simulated.press(pixels(R307))
        assert reader.capture()
        assert np.array_equal(reader.upload(), pixels(R307))


@pytest.mark.parametrize("place", [0, 1, 5, 6, 8, 100])
@pytest.mark.parametrize("instead", [b"\x55", b""], ids=["changed", "dropped"])
def test_no_row_is_handed_over_after_a_damaged_packet(place, instead):
    packets, looks = itertools.count(), []

    def spoil(data):
        is_hit = len(data) > 100 and next(packets) == 3
        return data[:place] + instead + data[place + 1 :] if is_hit else data

    with module(R503) as simulated, driver(simulated) as reader:
        simulated.press(pixels(R503))
        assert reader.capture()
        simulated.spoil = spoil
        with pytest.raises(DeviceError, match="check its wiring"):
            reader.upload(lambda rows, _: looks.append(rows))
    assert np.array_equal(looks[-1], pixels(R503)[: len(looks[-1])])


def test_after_an_abandoned_upload_the_next_image_is_the_next_fingers():
    def fail(rows, height):
        raise MemoryError

    with module(R503, speed=8) as simulated, driver(simulated) as reader:
        simulated.press(pixels(R503))
        assert reader.capture()
        with pytest.raises(MemoryError):
            reader.upload(fail)
        simulated.press(pixels(R503, seed=1))
        assert reader.capture()
        simulated.speed = 50
        assert np.array_equal(reader.upload(), pixels(R503, seed=1))


def test_an_image_is_uploaded_only_once():
    with module(R503) as simulated, driver(simulated) as reader:
        simulated.press(pixels(R503))
        assert reader.capture()
        reader.upload()
        with pytest.raises(DeviceError, match="no new image"):
            reader.upload()


def test_a_raised_baud_rate_is_found_once_the_power_has_been_off():
    with module(R503, baud=57_600) as simulated, driver(simulated) as reader:
        assert not reader.speed_up()
        assert reader.is_slow
        simulated.cycle_power()
        reader.close()
        assert reader.speed_up()
        assert (simulated.baud, reader.is_slow) == (115_200, False)


def test_a_module_that_takes_the_new_rate_at_once_is_followed():
    class Prompt(SimulatedReader):
        def _transmit(self, packets):
            super()._transmit(packets)
            self.cycle_power()

    with closing(Prompt(baud=57_600, speed=50)) as simulated, driver(simulated) as reader:
        assert reader.speed_up()
        assert (simulated.baud, reader.capture()) == (115_200, False)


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
        open_reader(ReaderSettings(port="/dev/no-such-reader")).capture()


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

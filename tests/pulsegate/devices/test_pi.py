import threading
from contextlib import closing

import cv2
import numpy as np
import pytest

from pulsegate.access.door import Inputs
from pulsegate.devices import camera as camera_module
from pulsegate.devices.camera import Camera
from pulsegate.devices.cameras import UsbCamera
from pulsegate.devices.pins import Pins
from pulsegate.errors import DeviceError
from pulsegate.settings import CameraSettings, Settings
from pulsegate.sim.pi import Scene, SimulatedGpio, SimulatedPicamera2

RED = np.full((4, 4, 3), (0, 0, 255), np.uint8)


@pytest.fixture
def pi_camera(tmp_path):
    scene, opened = Scene(tmp_path), []
    scene.show(RED)

    def picamera2(number):
        opened.append(SimulatedPicamera2(scene))
        return opened[-1]

    with closing(Camera(CameraSettings(focus_cm=10), picamera2)) as camera:
        yield camera, scene, opened


def test_the_camera_gives_blue_green_red_and_reopens_after_a_fault(pi_camera):
    camera, scene, opened = pi_camera
    assert np.array_equal(camera.frame(), RED)
    assert opened[0].controls == {"AfMode": 0, "LensPosition": 10}
    scene.unplug_camera()
    with pytest.raises(DeviceError, match="no frame came"):
        camera.frame()
    scene.show(RED)
    assert np.array_equal(camera.frame(), RED)
    assert len(opened) == 2


def test_a_camera_that_never_returns_is_given_up_and_reopened(pi_camera, monkeypatch):
    camera, _, opened = pi_camera
    camera.frame()
    monkeypatch.setattr(camera_module, "FRAME_SECONDS", 0)
    freed = threading.Event()
    opened[0].capture_array = lambda *arguments, **named: freed.wait()
    with pytest.raises(DeviceError, match="no frame came"):
        camera.frame()
    assert np.array_equal(camera.frame(), RED)
    freed.set()


def test_a_usb_camera_passes_over_frames_from_before_it_was_asked(tmp_path):
    """OpenCV reads a film as it does a device, and like some devices refuses fewer buffers."""
    film = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    for colour in [(255, 0, 0)] * 5 + [(0, 0, 255)]:
        film.write(np.full((48, 64, 3), colour, np.uint8))
    film.release()
    with closing(UsbCamera(CameraSettings.model_construct(device=str(tmp_path / "a.avi")))) as usb:
        assert usb.frame()[0, 0].argmax() == 2
    with pytest.raises(DeviceError, match="/dev/no-video failed: it cannot be opened"):
        Camera(CameraSettings(device="/dev/no-video"), None).frame()


@pytest.mark.parametrize(
    ("pin", "when", "levels"), [(17, "high", [0, 1, 0]), (4, "low", [1, 0, 1])]
)
def test_the_lock_starts_locked_in_either_polarity(tmp_path, pin, when, levels):
    gpio = SimulatedGpio(tmp_path)
    pins = Pins(Settings.model_validate({"lock": {"pin": pin, "released_when": when}}), gpio)
    pins.drive_lock(True)
    pins.drive_lock(False)
    assert [level for _, level in gpio.history(pin)] == levels


def test_a_spike_on_an_input_is_ignored_and_a_cut_loop_is_an_alarm(tmp_path):
    gpio = SimulatedGpio(tmp_path)
    pins = Pins(Settings.model_validate({"inputs": {"exit": 5, "tamper": 6}}), gpio)
    assert pins.read() == Inputs(tamper=True)
    pressed = []
    for closed in (True, False, True, True, False):
        gpio.switch(5, closed)
        pressed.append(pins.read().exit)
    assert pressed == [False, False, False, True, True]

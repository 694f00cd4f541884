import numpy as np
import pytest

from pulsegate.devices.camera import PiCamera
from pulsegate.devices.lock import LockPin
from pulsegate.errors import DeviceError
from pulsegate.settings import CameraSettings
from pulsegate.sim.pi import Scene, SimulatedGpio, SimulatedPicamera2

RED = np.full((4, 4, 3), (0, 0, 255), np.uint8)


def test_the_camera_gives_blue_green_red_and_reopens_after_a_fault(tmp_path):
    scene, opened = Scene(tmp_path), []
    camera = PiCamera(
        CameraSettings(focus_cm=10), lambda: opened.append(SimulatedPicamera2(scene)) or opened[-1]
    )
    scene.show(RED)
    assert np.array_equal(camera.frame(), RED)
    assert opened[0].controls == {"AfMode": 0, "LensPosition": 10}
    scene.unplug_camera()
    with pytest.raises(DeviceError, match="no frame came"):
        camera.frame()
    scene.show(RED)
    assert np.array_equal(camera.frame(), RED)
    assert len(opened) == 2


def test_the_lock_pin_starts_low(tmp_path):
    gpio = SimulatedGpio(tmp_path)
    pin = LockPin(17, gpio)
    pin.drive(True)
    pin.drive(False)
    assert [level for _, level in gpio.history(17)] == [0, 1, 0]

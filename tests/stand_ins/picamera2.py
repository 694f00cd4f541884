"""Lets `pulsegate run`, in another process, see the bench's scene."""

import os
from pathlib import Path

from pulsegate.sim.pi import Scene, SimulatedPicamera2


def scene_of(number):
    return Scene(Path(os.environ["BENCH_FOLDER"]), number)


class Picamera2(SimulatedPicamera2):
    def __init__(self, camera_num=0):
        super().__init__(scene_of(camera_num))

    @staticmethod
    def global_camera_info():
        return [{"Num": number} for number in (0, 1) if scene_of(number).has_camera]

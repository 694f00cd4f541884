"""Lets `pulsegate run`, in another process, see the bench's scene."""

import os
from pathlib import Path

from pulsegate.sim.pi import Scene, SimulatedPicamera2


def Picamera2(camera_num=0):
    return SimulatedPicamera2(Scene(Path(os.environ["BENCH_FOLDER"]), camera_num))

"""Lets `pulsegate run`, in another process, see the bench's scene."""

import os
from functools import partial
from pathlib import Path

from pulsegate.sim.pi import Scene, SimulatedPicamera2

Picamera2 = partial(SimulatedPicamera2, Scene(Path(os.environ["BENCH_FOLDER"])))

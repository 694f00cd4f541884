"""Lets `pulsegate run`, in another process, drive the bench's pins."""

import os
from pathlib import Path

from pulsegate.sim.pi import SimulatedGpio

GPIO = SimulatedGpio(Path(os.environ["BENCH_FOLDER"]))

"""The `pulsegate` command, with a bench's camera and pins: HOME ARGUMENT..."""

import sys
from pathlib import Path
from types import ModuleType

from pulsegate.cli import main
from pulsegate.sim.pi import Scene, SimulatedGpio, SimulatedPicamera2

home = Path(sys.argv[1])
for module, name, stand_in in (
    ("RPi", "GPIO", SimulatedGpio(home)),
    ("picamera2", "Picamera2", lambda number: SimulatedPicamera2(Scene(home, number))),
):
    sys.modules[module] = ModuleType(module)
    setattr(sys.modules[module], name, stand_in)
sys.argv[1:1] = ["--home"]
main()

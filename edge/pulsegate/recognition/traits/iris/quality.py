"""How well an iris is likely to match, and what to do about a poor one."""

import numpy as np

from pulsegate.recognition.traits.iris.segment import Segmented
from pulsegate.recognition.traits.iris.sheet import Sheet
from pulsegate.recognition.traits.quality import worst_flaw

NO_EYE = "bring one eye to the infrared camera"
CLOSER, WIDER, STILL = "come closer", "open the eye wider", "hold still, at the camera's distance"


def assess(eye: Segmented, sheet: Sheet) -> tuple[float, str]:
    clear = float(sheet.clear.mean())
    pattern = float(np.abs(sheet.detail).mean()) / (clear + 1e-6)
    return worst_flaw(
        {CLOSER: (eye.frame_radius - 15) / 45, WIDER: (clear - 0.1) / 0.7, STILL: pattern / 0.04}
    )

"""How well a face is likely to match, and what to do about a poor one."""

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.face.locate import Found
from pulsegate.recognition.traits.quality import worst_flaw

NO_FACE = "look at the camera"
CLOSER, LIGHT, STILL = "come closer", "step into the light", "hold still"


def assess(found: Found, aligned: Array) -> tuple[float, str]:
    inner = aligned[16:-6, 8:-8].astype(np.float32)
    fine, coarse = (cv2.Laplacian(cv2.GaussianBlur(inner, (0, 0), s), -1).std() for s in (0.8, 2))
    return worst_flaw(
        {
            NO_FACE: found.confidence,
            CLOSER: (found.size - 10) / 20,
            LIGHT: (inner.std() - 2) / 10,
            STILL: (fine / (coarse + 1e-6) - 1.8) / 1.5,
        }
    )

"""What the sensors see just now, for the enrolment page. None of it is stored."""

import base64
from collections.abc import Callable

import cv2
import numpy as np

from pulsegate.arrays import Array

_SECONDS, _WIDTH, _HEIGHT = 4, 500, 150
_PICTURE_WIDTH = 400


def camera_picture(frame: Array) -> str:
    """A data URL, mirrored so that a person can aim by it."""
    scale = _PICTURE_WIDTH / frame.shape[1]
    small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", cv2.flip(small, 1))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def ecg_trace(latest: Callable[[int], Array]) -> str:
    """An SVG path of the last seconds, broken where a lead was off."""
    samples = latest(_SECONDS)
    known = np.flatnonzero(np.isfinite(samples))
    if not len(known):
        return ""
    heights = (samples[known].max() - samples[known]) / (np.ptp(samples[known]) or 1)
    moves = np.where(np.diff(known, prepend=-2) > 1, "M", "L")
    points = zip(moves, known * _WIDTH / len(samples), 5 + (_HEIGHT - 10) * heights, strict=True)
    return "".join(f"{move}{x:.1f} {y:.0f}" for move, x, y in points)

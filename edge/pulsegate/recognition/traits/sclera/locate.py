"""Finds eyes in a frame and cuts each out at one size, with the mask of its sclera."""

from dataclasses import dataclass

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.models import Network
from pulsegate.recognition.traits.frames import maps_of, shrink

IRIS_RADIUS = 128  # pixels, in a cut-out
CUT_SIZE = (768, 448)
_SEARCH_SIDE = 256
_MASK_SHRINK = 4
_MAP_STEP = 2  # input pixels per pixel of the network's maps
_MAX_EYES = 2
SCLERA, IRIS = range(2)


@dataclass(frozen=True)
class Iris:
    centre: complex
    radius: float


@dataclass(frozen=True)
class CutOut:
    image: Array
    sclera: Array  # a mask of 0 and 1, at half the image's size
    iris: Iris  # within the image
    frame_radius: float  # of the iris, in the frame's pixels


def find_eyes(network: Network, frame: Array) -> list[CutOut]:
    scale = _SEARCH_SIDE / max(frame.shape[:2])
    irises = _irises(maps_of(network, shrink(frame, scale)), _MAP_STEP / scale)
    cut_outs = (_cut_out(network, frame, iris) for iris in irises)
    return [cut_out for cut_out in cut_outs if cut_out]


def _irises(maps: Array, step: float) -> list[Iris]:
    """The discs that have sclera beside them, those with most first, in units of `step`."""
    count, _, stats, centres = cv2.connectedComponentsWithStats((maps[IRIS] > 0.5).astype(np.uint8))
    found = []
    for (x, y), area in zip(centres[1:count], stats[1:count, cv2.CC_STAT_AREA], strict=True):
        radius = np.sqrt(area / np.pi)
        rows = slice(max(int(y - 1.5 * radius), 0), int(y + 1.5 * radius) + 1)
        columns = slice(max(int(x - 2.5 * radius), 0), int(x + 2.5 * radius) + 1)
        sclera = maps[SCLERA, rows, columns].sum()
        if radius > 1.5 and sclera > 0.1 * area:
            found.append((sclera, Iris(complex(x + 0.5, y + 0.5) * step, float(radius * step))))
    found.sort(key=lambda entry: -entry[0])
    return [iris for sclera, iris in found[:_MAX_EYES] if sclera > 0.25 * found[0][0]]


def _cut_out(network: Network, frame: Array, rough: Iris) -> CutOut | None:
    scale = IRIS_RADIUS / rough.radius
    reach = complex(*CUT_SIZE) / 2 / scale
    start, end = rough.centre - reach, rough.centre + reach
    left, top = max(int(start.real), 0), max(int(start.imag), 0)
    region = frame[top : int(end.imag) + 1, left : int(end.real) + 1]
    if region.size == 0:
        return None
    image = shrink(region, scale)
    image = image[: image.shape[0] // 8 * 8, : image.shape[1] // 8 * 8]
    if image.size == 0:
        return None
    maps = maps_of(network, shrink(image, 1 / _MASK_SHRINK))
    irises = _irises(maps, _MAP_STEP * _MASK_SHRINK)
    if not irises:
        return None
    sclera = cv2.resize(maps[SCLERA], None, fx=_MASK_SHRINK, fy=_MASK_SHRINK)
    sclera = sclera[: image.shape[0] // 2, : image.shape[1] // 2]
    return CutOut(image, (sclera > 0.5).astype(np.uint8), irises[0], irises[0].radius / scale)

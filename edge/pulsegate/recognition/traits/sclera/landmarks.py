"""Maps an eye's vessels, and describes their bends and forks inside the sclera."""

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.models import Network
from pulsegate.recognition.plane import pixel_grid, sample_at
from pulsegate.recognition.traits.sclera.locate import CutOut

_LOG = np.log(np.arange(256, dtype=np.float32) + 8)
DESCRIPTOR_SCALE = 127
_MAX_LANDMARKS = 300
_LEAST_CORNER, _LEAST_SPACING = 0.003, 3  # as a share of the strongest corner, and in pixels
_RELIEF_FLOOR = 0.06  # It keeps a blank sclera from being stretched into relief.
_FAINTEST = 0.05  # the least relief around a landmark
_BLANK, _LEAST_VESSEL = 0.035, 0.05  # what the network says of a blank sclera, and of a vessel
_RIM, _ALONG_RIM = 8, (15, 15)
_SURROUNDINGS = (7, 7)
DESCRIPTOR_SIDE, _STEP = 10, 2.5  # of a descriptor's grid, in vessel-map pixels
_MIDDLE = (DESCRIPTOR_SIDE - 1) * (0.5 + 0.5j)
_GRID = (pixel_grid((DESCRIPTOR_SIDE, DESCRIPTOR_SIDE)) - _MIDDLE).ravel()
_WINDOW = np.exp(-(np.abs(_GRID) ** 2) / (2 * 3.5**2))


def fine_detail(image: Array) -> Array:
    """Each colour's contrast with its surroundings, which the light does not change."""
    smooth = cv2.bilateralFilter(image, 3, 12, 1.0)
    logs = cv2.LUT(smooth, _LOG)
    detail = 12 * cv2.subtract(logs, cv2.blur(logs, (15, 15)))
    return np.asarray(detail.transpose(2, 0, 1)[None])


def vessel_map(network: Network, image: Array) -> Array:
    """A map of an eye's vessels, from 0 to 1, at half the image's size."""
    vessels: Array = network(fine_detail(image))[0, 0]
    return vessels


def find_landmarks(eye: CutOut, vessels: Array) -> tuple[Array, Array]:
    """Finds the bends and forks of an eye's vessels.

    It returns their places, in iris radii from the iris's centre, and their int8 descriptors.
    """
    inside = eye.sclera
    relief = _relief(vessels, inside.astype(np.float32))
    by_vessel = cv2.dilate((vessels > _LEAST_VESSEL).astype(np.uint8), np.ones((3, 3), np.uint8))
    corners = cv2.goodFeaturesToTrack(
        relief, _MAX_LANDMARKS, _LEAST_CORNER, _LEAST_SPACING, mask=inside & by_vessel
    )
    if corners is None:
        return np.zeros(0, np.complex64), np.zeros((0, DESCRIPTOR_SIDE**2), np.int8)
    points = corners.reshape(-1, 2).astype(np.float32).view(np.complex64)
    places = (2 * points + (0.5 + 0.5j) - eye.iris.centre) / eye.iris.radius
    # Each grid points away from the iris, so a tilted head leaves the descriptors as they are.
    grids = points + _STEP * _GRID * np.exp(1j * np.angle(places))
    patches = sample_at(cv2.GaussianBlur(relief, (0, 0), 1.0), grids) * _WINDOW
    lengths = np.linalg.norm(patches, axis=1)
    kept = lengths > _FAINTEST * np.linalg.norm(_WINDOW)
    descriptors = np.round(patches[kept] / lengths[kept, None] * DESCRIPTOR_SCALE)
    return places[kept, 0].astype(np.complex64), descriptors.astype(np.int8)


def _relief(vessels: Array, inside: Array) -> Array:
    """Faint and strong vessels at one contrast. Means are taken inside the mask alone."""
    cover = cv2.blur(inside, _SURROUNDINGS) + 1e-3

    def local_mean(values: Array) -> Array:
        return np.asarray(cv2.blur(values * inside, _SURROUNDINGS) / cover)

    smooth = cv2.GaussianBlur(np.sqrt(np.sqrt(np.maximum(vessels, _BLANK))), (0, 0), 1.0)
    relief = _less_rim((smooth - local_mean(smooth)) * inside, inside)
    return np.asarray(relief / (np.sqrt(np.abs(local_mean(relief**2))) + _RELIEF_FLOOR))


def _less_rim(relief: Array, inside: Array) -> Array:
    """Removes what runs along the lids and the iris, which any two eyes would share."""
    depth = np.round(cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 3))
    for level in range(1, _RIM + 1):
        ring = (depth == level).astype(np.float32)
        along = cv2.blur(relief * ring, _ALONG_RIM) / (cv2.blur(ring, _ALONG_RIM) + 1e-4)
        relief = relief - ring * along
    return relief

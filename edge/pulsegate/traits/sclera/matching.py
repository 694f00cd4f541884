"""Scores two eyes by the landmarks that look alike and lie alike."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.traits.sclera.landmarks import DESCRIPTOR_SCALE
from pulsegate.traits.template import Template

_DISTANCE_COST = 0.25  # likeness lost per squared iris radius between two places
_LEAST_LIKENESS = 0.5
_TOLERANCE = 0.05  # iris radii
_CELL = 0.1  # landmarks closer than this share most of their patch, and count once
_MAX_DISTORTION = 0.5


@dataclass(frozen=True)
class Landmarks:
    places: Array
    points: Array  # the places as rows of x, y
    descriptors: Array

    @classmethod
    def of(cls, template: Template) -> Self:
        places = template.parts["places"]
        descriptors = template.parts["descriptors"] / np.float32(DESCRIPTOR_SCALE)
        return cls(places, np.stack([places.real, places.imag], axis=1), descriptors)


def match(probe: Landmarks, reference: Landmarks) -> float:
    mine, theirs, likeness = _mutual_pairs(probe, reference)
    if len(mine) < 3:
        return 0.0
    transform, fits = cv2.estimateAffinePartial2D(
        probe.points[mine],
        reference.points[theirs],
        ransacReprojThreshold=_TOLERANCE,
        maxIters=150,
        refineIters=0,
    )
    if transform is None or abs(complex(*transform[:, 0]) - 1) > _MAX_DISTORTION:
        return 0.0
    fitting = fits.ravel() > 0
    places = probe.places[mine[fitting]]
    crowding = np.exp(-(np.abs(places[:, None] - places) ** 2) / _CELL**2).sum(axis=1)
    return float(np.sum((likeness[fitting] - _LEAST_LIKENESS) / (1 - _LEAST_LIKENESS) / crowding))


def _mutual_pairs(probe: Landmarks, reference: Landmarks) -> tuple[Array, Array, Array]:
    # One product gives the likeness less the cost of distance: |a - b|^2 = |a|^2 + |b|^2 - 2ab.
    mine = np.c_[
        probe.descriptors, probe.points, np.abs(probe.places) ** 2, np.ones_like(probe.places.real)
    ]
    theirs = np.c_[
        reference.descriptors,
        2 * _DISTANCE_COST * reference.points,
        np.full_like(reference.places.real, -_DISTANCE_COST),
        -_DISTANCE_COST * np.abs(reference.places) ** 2,
    ]
    standing = mine @ theirs.T
    partner = standing.argmax(axis=1)
    best = standing[np.arange(len(partner)), partner]
    rows = np.flatnonzero((best >= standing.max(axis=0)[partner]) & (best > _LEAST_LIKENESS))
    likeness = np.sum(probe.descriptors[rows] * reference.descriptors[partner[rows]], axis=1)
    return rows, partner[rows], likeness

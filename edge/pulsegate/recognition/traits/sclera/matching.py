"""Scores two eyes by the landmarks that look alike and lie alike."""

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.sclera.landmarks import DESCRIPTOR_SCALE

_LEAST_LIKENESS = 0.45
# Likeness lost per squared iris radius that a landmark moved: at all, and away from the iris.
_DISTANCE_COST, _RADIAL_COST = 0.25, 4.0
_TOLERANCE, _STRETCH = 0.04, 0.04  # in iris radii, and per iris radius between two landmarks
_CELL = 0.1  # landmarks closer than this share most of their patch, and count once
_ROUNDS = 3


class Landmarks:
    """Landmarks made ready for matching.

    `left @ other.right.T` is the likeness less the cost of moving, in one product, because
    |a - b|^2 = |a|^2 + |b|^2 - 2ab.
    """

    def __init__(self, places: Array, descriptors: Array) -> None:
        self.places = places
        self.descriptors = descriptors / np.float32(DESCRIPTOR_SCALE)
        costs = np.sqrt([_DISTANCE_COST, _DISTANCE_COST, _RADIAL_COST], dtype=np.float32)
        where = np.stack([places.real, places.imag, np.abs(places)], axis=1) * costs
        squares = np.sum(where**2, axis=1)
        self.left = np.c_[self.descriptors, 2 * where, squares, np.ones_like(squares)]
        self.right = np.c_[self.descriptors, where, -np.ones_like(squares), -squares]


def match(probe: Landmarks, reference: Landmarks) -> float:
    """About the number of separate, well-matched landmarks that agree on one placement."""
    here, there, weight = _mutual_pairs(probe, reference)
    if len(here) < 2:
        return 0.0
    # Each pair implies a turn about the iris; two pairs fit if that turn explains their span.
    turn = np.exp(1j * np.angle(there * here.conj()))
    span = here[:, None] - here
    misfit = np.abs(there[:, None] - there - span * (turn[:, None] + turn) / 2)
    fit = _bell(misfit / (_TOLERANCE + _STRETCH * np.abs(span)))
    near = _bell(np.abs(span) / _CELL)
    vote = weight = weight / (near * fit).sum(axis=1)
    for _ in range(_ROUNDS):
        vote = weight * (fit @ vote)
        vote /= vote.sum()
    backing = fit @ vote
    agreed = weight * np.clip(1.5 * backing / backing.max() - 0.5, 0, 1)
    return float(np.sqrt(agreed @ (fit * (1 - near)) @ agreed))


def _mutual_pairs(probe: Landmarks, reference: Landmarks) -> tuple[Array, Array, Array]:
    """The places of landmarks that are each other's best, and each pair's weight."""
    standing = probe.left @ reference.right.T
    partner = standing.argmax(axis=1)
    best = standing[np.arange(len(partner)), partner]
    mine = np.flatnonzero((best >= standing.max(axis=0)[partner]) & (best > _LEAST_LIKENESS))
    likeness = np.sum(probe.descriptors[mine] * reference.descriptors[partner[mine]], axis=1)
    weight = np.maximum(likeness - _LEAST_LIKENESS, 1e-3) / (1 - _LEAST_LIKENESS)
    return probe.places[mine], reference.places[partner[mine]], weight


def _bell(distance: Array) -> Array:
    # The cap keeps the tail out of the denormal range, where arithmetic is slow.
    return np.asarray(np.exp(-np.minimum(distance**2, 20)))

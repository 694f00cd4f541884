"""The first pass over a roster's eyes, by which enrolment finds someone who is enrolled already.

It keeps the strongest landmarks of each picture, each as a cell around the iris and a code of 64
bits. A code is compared only with those of the probe's landmarks that lie near its cell.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.sclera.bracket import brackets_of
from pulsegate.recognition.traits.sclera.landmarks import DESCRIPTOR_SIDE
from pulsegate.recognition.traits.template import Template

# Stored summaries depend on these. A change needs a store format that deletes the summaries.
_INDEXED_LANDMARKS = 32  # of each picture
_FREQUENCIES = 8  # the lowest of a descriptor's cosine transform, in each direction
_RING_WIDTH, _RINGS, _SECTORS = 0.06, 64, 48  # The width is in iris radii.
_ENTRY = np.dtype([("cell", "<u2"), ("code", "u1", _FREQUENCIES**2 // 8)])

_RADIAL_REACH, _ANGULAR_REACH = 0.1, 0.22  # in iris radii, and in radians
_LEAST_COSINE = 0.3
_BYTE_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * np.float32(2) - 1


def summarise(eyes: Sequence[Template]) -> Template:
    """One person's entries in the index. A code holds the signs of the cosine transform."""
    pictures = [picture for eye in eyes for picture in brackets_of(eye.parts)]
    places = np.concatenate([each.places[:_INDEXED_LANDMARKS] for each in pictures])
    descriptors = np.concatenate([each.descriptors[:_INDEXED_LANDMARKS] for each in pictures])
    rings = np.minimum(np.abs(places) // _RING_WIDTH, _RINGS - 1)
    sectors = np.floor(np.angle(places) / (2 * np.pi) * _SECTORS) % _SECTORS
    entries = np.empty(len(places), _ENTRY)
    entries["cell"] = rings * _SECTORS + sectors
    entries["code"] = np.packbits(descriptors @ _cosine_basis() > 0, axis=1)
    return Template({"entries": entries.view(np.uint8)}, quality=1)


class LandmarkIndex:
    """Scores people's summaries by how many of their landmarks the probe has too."""

    def __init__(self, summaries: Iterable[Template]) -> None:
        held, counts = bytearray(), []
        for each in summaries:
            held += each.parts["entries"].tobytes()
            counts.append(each.parts["entries"].size // _ENTRY.itemsize)
        entries = np.frombuffer(held, _ENTRY)
        by_cell = np.argsort(entries["cell"], kind="stable")
        self._counts = np.array(counts, int)
        self._owners = np.repeat(np.arange(len(counts), dtype=np.int32), self._counts)[by_cell]
        self._codes = entries["code"][by_cell]
        self._starts = np.searchsorted(entries["cell"][by_cell], np.arange(_RINGS * _SECTORS + 1))

    def __call__(self, probe: Template) -> Array:
        """A score is the excess over chance, so that more pictures are no advantage."""
        spectra = probe.parts["descriptors"] @ _cosine_basis()
        spectra /= _FREQUENCIES * np.maximum(np.linalg.norm(spectra, axis=1, keepdims=True), 1)
        is_near, votes = _near_each_cell(probe.parts["places"]), np.zeros(len(self._counts))
        for near, (start, stop) in zip(is_near, pairwise(self._starts.tolist()), strict=True):
            if start < stop and near.any():
                signs = _BYTE_SIGNS.take(self._codes[start:stop], axis=0).reshape(stop - start, -1)
                best = (spectra[near] @ signs.T).max(axis=0)
                close = np.flatnonzero(best > _LEAST_COSINE)
                np.add.at(votes, self._owners[start + close], (best[close] - _LEAST_COSINE) ** 2)
        by_chance = self._counts * votes.sum() / max(self._counts.sum(), 1)
        return np.asarray((votes - by_chance) / np.sqrt(np.maximum(self._counts, 1)))


def _near_each_cell(places: Array) -> Array:
    """For each cell in turn, which of these landmarks lie within reach of its centre."""
    radii = (np.arange(_RINGS)[:, None] + 0.5) * _RING_WIDTH
    angles = (np.arange(_SECTORS)[:, None] + 0.5) * 2 * np.pi / _SECTORS
    in_ring = np.abs(np.abs(places) - radii) < _RADIAL_REACH
    in_sector = np.cos(np.angle(places) - angles) > np.cos(_ANGULAR_REACH)
    return np.asarray(in_ring[:, None] & in_sector).reshape(_RINGS * _SECTORS, -1)


@cache
def _cosine_basis() -> Array:
    steps = (np.arange(DESCRIPTOR_SIDE)[:, None] + 0.5) / DESCRIPTOR_SIDE
    waves = np.cos(np.pi * steps * np.arange(_FREQUENCIES))
    waves /= np.linalg.norm(waves, axis=0)
    return np.kron(waves, waves).astype(np.float32)

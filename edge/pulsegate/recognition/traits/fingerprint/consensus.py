"""Among the most alike pairs of minutiae, finds those that agree on one placement."""

from dataclasses import dataclass

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.minutiae import Minutiae

_ROUNDS = 4


@dataclass(frozen=True)
class Consensus:
    """Each array is references x pairs."""

    mine: Array  # index of the probe's minutia
    theirs: Array
    weight: Array  # from 0 to 1: how well the pair fits the rest
    support: Array  # one for each reference: how much agreement there is in all


def find_consensus(probe: Minutiae, references: Minutiae, likeness: Array, pairs: int) -> Consensus:
    count, _, width = likeness.shape
    rivals = likeness.max(axis=1, keepdims=True) + likeness.max(axis=2, keepdims=True)
    standing = (likeness - 0.25 * rivals).reshape(count, -1)
    pairs = min(pairs, standing.shape[1])
    chosen = np.argpartition(standing, -pairs, axis=1)[:, -pairs:]
    mine, theirs, row = chosen // width, chosen % width, np.arange(count)[:, None]
    fit = _compatibility(
        probe.position[0, mine],
        references.position[row, theirs],
        references.direction[row, theirs] * probe.direction[0, mine].conj(),
    )
    prior = np.maximum(likeness[row, mine, theirs] - 0.2, 0.01) ** 2
    vote = prior
    for _ in range(_ROUNDS):
        vote = prior * (np.einsum("rij,rj->ri", fit, vote) + 0.1 * vote)
        vote /= vote.sum(axis=1, keepdims=True)
    backing = np.einsum("rij,rj->ri", fit, vote) + vote
    weight = np.clip(1.6 * backing / backing.max(axis=1, keepdims=True) - 0.6, 0, 1)
    support = (weight * prior * np.sqrt(np.einsum("rij,rj->ri", fit, weight * prior))).sum(axis=1)
    return Consensus(mine, theirs, weight, support)


def _compatibility(here: Array, there: Array, turn: Array) -> Array:
    """Whether two pairs span the same length and turn the same way, allowing for skin's stretch."""
    span_here, span_there = here[:, :, None] - here[:, None], there[:, :, None] - there[:, None]
    length_here, length_there = np.abs(span_here), np.abs(span_there)
    area = length_here * length_there
    cosine = (span_there * span_here.conj() * turn.conj()[..., None]).real / (area + 1e-6)
    stretch = (length_there - length_here) / (3.5 + 0.035 * (length_here + length_there))
    stiffness = area / (0.06 * area + 25)
    fit: Array = np.exp(stiffness * (cosine + cosine.transpose(0, 2, 1) - 2) - stretch**2 / 2)
    return np.asarray(fit * (area > 0))

"""Finds heartbeats with the stacked-autoencoder QRS detector."""

import numpy as np
from scipy import ndimage

from pulsegate.arrays import Array
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.signal import RATE, to_beat_height

STRIDE = 8  # samples per output of the network
_MIN_CHANCE = 0.4
_REFRACTORY = round(0.2 * RATE / STRIDE)
_BLOCK, _MARGIN = 120 * RATE, 4 * RATE  # long records go through in blocks, to bound memory
_SEARCH = np.arange(-12, 13)


def find_beats(models: Models, cleaned: Array) -> Array:
    """The sample index of each QRS complex."""
    if len(cleaned) < RATE // 2 or not cleaned.any():
        return np.zeros(0, int)
    chance = np.pad(_beat_chance(models, to_beat_height(cleaned)), 1)
    cells = _peaks(chance) - 1
    energy = ndimage.gaussian_filter1d(cleaned**2, 2.0)
    nearby = np.clip(cells[:, None] * STRIDE + _SEARCH, 0, len(cleaned) - 1)
    beats: Array = nearby[np.arange(len(cells)), energy[nearby].argmax(axis=1)]
    return beats


def _peaks(chance: Array) -> Array:
    """Of two within the refractory time, the likelier. Importing scipy's would cost 50 MB."""
    starts = np.flatnonzero(np.diff(chance, prepend=np.nan))  # of each run of equal values
    levels = chance[starts]
    is_top = (levels[1:-1] > np.maximum(levels[:-2], levels[2:])) & (levels[1:-1] >= _MIN_CHANCE)
    tops = ((starts[1:-1] + starts[2:] - 1) // 2)[is_top]
    taken, kept = np.zeros(len(chance), bool), []
    for top in tops[np.argsort(chance[tops])[::-1]].tolist():
        if not taken[top]:
            taken[max(top - _REFRACTORY + 1, 0) : top + _REFRACTORY] = True
            kept.append(top)
    return np.array(sorted(kept), int)


def _beat_chance(models: Models, scaled: Array) -> Array:
    blocks = []
    for start in range(0, len(scaled), _BLOCK):
        lead_in = min(start, _MARGIN)
        block = scaled[start - lead_in : start + _BLOCK + _MARGIN]
        chance = models["ecg_qrs"](np.stack([block, -block])[:, None, None]).mean(axis=0)
        blocks.append(chance[lead_in // STRIDE :][: _BLOCK // STRIDE])
    return np.concatenate(blocks)

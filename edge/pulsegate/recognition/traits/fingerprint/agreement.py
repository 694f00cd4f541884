"""The one-bit ridge code, and how well two aligned codes agree from place to place."""

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.plane import pixel_grid, sample_at
from pulsegate.recognition.traits.fingerprint.alignment import Alignment
from pulsegate.recognition.traits.fingerprint.minutiae import Minutiae
from pulsegate.recognition.traits.fingerprint.ridges import MAP_STEP
from pulsegate.recognition.traits.template import Template

BLOCK = 4  # ridge-map pixels across a block
CHANNELS = 7
FEATURES = 10


def encode(ridges: Array) -> dict[str, Array]:
    strength = _block_means(np.abs(ridges)) * np.float32(np.pi / 2)
    return {
        "crests": np.packbits(ridges > 0, axis=1),
        "strength": np.round(np.minimum(strength, 1) * 255).astype(np.uint8),
    }


def decode(template: Template) -> Array:
    crests = np.unpackbits(template.parts["crests"], axis=1).astype(np.float32)
    strength = cv2.resize(template.parts["strength"] / np.float32(255), crests.shape[::-1])
    return np.asarray(cv2.GaussianBlur(2 * crests - 1, (3, 3), 0.6) * strength)


def agreement_maps(probe: Template, references: list[Template], alignment: Alignment) -> Array:
    """References x CHANNELS x the probe's blocks. The first channel is the overlap."""
    mine = decode(probe)
    my_slope = _slopes(mine)
    my_power = _block_means(mine * mine)
    my_flow = _flow(*my_slope)
    # The bend is smooth, so it is worked out for every second block and interpolated.
    step = 2 * BLOCK
    rows, columns = (side // step + 2 for side in mine.shape)
    coarse = (pixel_grid((rows, columns)) - (0.5 + 0.5j)) * step * MAP_STEP - (0.5 + 0.5j)
    moved = (alignment.bend(coarse.ravel()) - (0.5 + 0.5j)) / MAP_STEP
    maps = []
    for reference, points in zip(references, moved.astype(np.complex64), strict=True):
        dense = cv2.resize(
            points.view(np.float32).reshape(rows, columns, 2), None, fx=step, fy=step
        )
        theirs = sample_at(decode(reference), dense.view(np.complex64)[step:-step, step:-step, 0])
        maps.append(_compare(mine, my_slope, my_power, my_flow, theirs))
    return np.array(maps)


def _compare(
    mine: Array, my_slope: tuple[Array, Array], my_power: Array, my_flow: Array, theirs: Array
) -> list[Array]:
    overlap = np.sqrt(my_power * _block_means(theirs * theirs))
    # Ridges that run parallel at any steady offset give a steady vector here. At a minutia
    # that only one print has, the vector spins and its local mean shrinks.
    phase = cv2.merge([_block_means(theirs * factor) for factor in (mine, *my_slope)])
    steady = [phase, cv2.GaussianBlur(phase, (5, 5), 1.0), cv2.GaussianBlur(phase, (9, 9), 2.0)]
    coherence = [np.sqrt(np.einsum("yxc,yxc->yx", each, each)) for each in steady]
    flow = my_flow * _flow(*_slopes(theirs)).conj()
    turned = (np.abs(flow) - flow.real) / (np.sqrt(np.abs(flow)) + 1e-3)
    return [overlap, phase[..., 0], *coherence, np.sqrt(np.abs(turned)), my_power]


def minutiae_features(probe: Minutiae, alignment: Alignment, maps: Array) -> Array:
    """References x FEATURES: what paired, what should have and did not, and at what strain."""
    position, confidence = probe.position[0], probe.confidence[0]
    blocks = position / (BLOCK * MAP_STEP)
    shared = np.minimum(3 * maps[:, 0, blocks.imag.astype(int), blocks.real.astype(int)], 1)
    paired, bend = alignment.paired, alignment.bend
    sure = confidence * alignment.partner_confidence
    correction = np.abs(bend(position) - bend.turn * position - bend.shift)
    sums = [
        paired,
        paired * sure,
        paired * alignment.likeness,
        paired * np.maximum(alignment.likeness, 0) ** 3 * 2,
        paired**3,
        shared * confidence,
        shared * confidence**2 * (1 - paired) ** 2,
        paired * correction / 5,
    ]
    best = (paired * alignment.likeness).max(axis=1)
    features = [*(np.sqrt(np.maximum(each.sum(axis=1), 0)) for each in sums), best]
    return np.stack([*features, np.sqrt(alignment.support)], axis=1, dtype=np.float32)


def _block_means(image: Array) -> Array:
    return cv2.resize(image, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)


def _slopes(ridges: Array) -> tuple[Array, Array]:
    return cv2.Sobel(ridges, -1, 1, 0, ksize=1, scale=0.5), cv2.Sobel(
        ridges, -1, 0, 1, ksize=1, scale=0.5
    )


def _flow(dx: Array, dy: Array) -> Array:
    """The ridges' orientation in each block, with its angle doubled."""
    flow: Array = _block_means(dx * dx - dy * dy) + 2j * _block_means(dx * dy)
    return flow

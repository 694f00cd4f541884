"""Random changes to typical beats: a strong one makes a new person, and a mild one a new day."""

import torch
from torch import Tensor
from torch.nn import functional

from pulsegate.recognition.traits.ecg.beat import TIMES

_NEW_PERSON, _NEW_DAY = 1.2, 0.7  # strengths
_QRS_START, _QRS_END = -0.05, 0.06  # seconds
# Standard deviations at strength 1: of the stretch before, after and across the QRS complex,
_EARLY_STRETCH, _LATE_STRETCH, _WHOLE_STRETCH = 0.05, 0.04, 0.015
# and of smooth curves with so many knots, by which the log of the gain and the baseline vary.
_GAIN_CURVES = {6: 0.12, 30: 0.07}
_NOISE_CURVES = {8: 0.015, 48: 0.012}
_SHIFT_SAMPLES = 0.4


def new_people(groups: Tensor) -> Tensor:
    """People x beats x time. All the beats of one person change in the same way."""
    return _warped(groups, _NEW_PERSON)


def new_day(beats: Tensor) -> Tensor:
    count = len(beats)
    varied = _warped(beats[:, None], _NEW_DAY)[:, 0]
    varied = varied + _SHIFT_SAMPLES * torch.randn(count, 1) * torch.gradient(varied, dim=1)[0]
    varied = varied + torch.rand(count, 1) * _curves(count, _NOISE_CURVES)[:, 0]
    return varied / varied.abs().amax(dim=1, keepdim=True)


def _warped(groups: Tensor, strength: float) -> Tensor:
    count, times = len(groups), torch.from_numpy(TIMES).float()
    early, late, whole = strength * torch.randn(3, count, 1, 1)
    moved = (
        times * (1 + _WHOLE_STRETCH * whole)
        + (times - _QRS_START).clamp(max=0) * _EARLY_STRETCH * early
        + (times - _QRS_END).clamp(min=0) * _LATE_STRETCH * late
    )
    place = ((moved - times[0]) / (times[1] - times[0])).clamp(0, len(TIMES) - 1.001)
    below = place.long().expand_as(groups)
    stretched = torch.lerp(groups.gather(2, below), groups.gather(2, below + 1), place.frac())
    return stretched * torch.exp(strength * _curves(count, _GAIN_CURVES))


def _curves(count: int, spreads: dict[int, float]) -> Tensor:
    """The sum of smooth random curves along a beat, as count x 1 x time."""
    total = torch.zeros(count, 1, len(TIMES))
    for knots, spread in spreads.items():
        heights = spread * torch.randn(count, 1, 1, knots)
        total += functional.interpolate(heights, (1, len(TIMES)), mode="bicubic")[:, 0]
    return total

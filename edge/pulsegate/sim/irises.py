"""Generated irises, and eyes painted as an infrared camera sees them."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.recognition.plane import sample_at
from pulsegate.sim.eyes import Eye
from pulsegate.sim.fields import soft_step
from pulsegate.sim.portraits import Painter, Pose

_SHEET = (48, 384)  # from the pupil to the limbus, and once around


@dataclass(frozen=True)
class IrisPattern:
    sheet: Array  # the log of the brightness, unrolled
    shade: float
    pupil: complex  # its offset from the iris's centre, in iris radii

    @classmethod
    def random(cls, rng: Generator) -> Self:
        def fibres(radial: float, around: float) -> Array:
            """Noise that closes on itself around the ring."""
            rows, columns = np.fft.fftfreq(_SHEET[0])[:, None], np.fft.rfftfreq(_SHEET[1])
            passed = np.exp(-2 * np.pi**2 * ((radial * rows) ** 2 + (around * columns) ** 2))
            noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal(_SHEET)) * passed)
            return np.asarray(noise / noise.std())

        outward = np.linspace(0, 1, _SHEET[0])[:, None]
        collarette = outward - rng.uniform(0.25, 0.45) - 0.05 * fibres(50, 4)
        crypts = np.maximum(fibres(2.5, 2.5) - rng.uniform(1, 2.2), 0)
        detail = fibres(7, 1.3) + fibres(3, 3) + 0.7 * fibres(5, 8) + 0.5 * fibres(1.2, 1.2)
        detail = (detail - 4 * crypts) * (1.15 - rng.uniform(0.3, 0.9) * outward)
        rings = rng.uniform(-0.05, 0.15) * np.exp(-((collarette / 0.1) ** 2))
        rings += rng.uniform(-0.25, 0.15) * outward + rng.uniform(0, 0.04) * fibres(1, 40) * outward
        sheet = (rng.uniform(0.025, 0.075) * detail + rings).astype(np.float32)
        return cls(sheet, rng.uniform(0.24, 0.52), complex(*rng.normal(0, 0.035, 2)))


@dataclass(frozen=True)
class InfraredPortrait:
    image: Array  # 1 is white
    pupil: Array  # the whole discs, also where something hides them
    iris: Array
    clear: Array  # where the iris's pattern shows


def paint_infrared(rng: Generator, eye: Eye, pattern: IrisPattern, pose: Pose) -> InfraredPortrait:
    """Skin is pale in infrared whatever its colour, and vessels hardly show."""
    skin = np.full(3, rng.uniform(0.55, 1.0), np.float32)
    white = np.full(3, max(rng.uniform(0.55, 0.9), 1.25 * pattern.shade), np.float32)
    painter = _InfraredPainter(rng, replace(eye, skin=skin, white=white, vessels=[]), pose, pattern)
    portrait = painter.portrait()
    opening = soft_step((painter.depth - 0.03) / painter.pixel)
    hidden = np.maximum(cv2.dilate(painter.covered, np.ones((2, 2), np.uint8)), painter.pupil)
    clear = portrait.iris * opening * np.clip(1 - 2 * hidden, 0, 1)
    seen = pose.openness > 0.3
    return InfraredPortrait(portrait.image[..., 2], painter.pupil * seen, portrait.iris, clear)


class _InfraredPainter(Painter):
    def __init__(self, rng: Generator, eye: Eye, pose: Pose, pattern: IrisPattern) -> None:
        super().__init__(rng, eye, pose)
        self.pattern, self.dilation = pattern, rng.uniform(0.24, 0.45) + 0.25 * rng.random() ** 4
        self.spoke = self.ball - pattern.pupil
        self.pupil = soft_step((self.dilation - np.abs(self.spoke)) / (self.pixel + 0.005))
        self.covered = np.zeros(pose.shape, np.float32)

    def iris(self) -> Array:
        rng, pattern, length = self.rng, self.pattern, np.abs(self.spoke)
        limbus = 1 - (pattern.pupil * self.spoke.conj()).real / (length + 1e-6)
        outward = np.clip((length - self.dilation) / (limbus - self.dilation), 0, 1)
        outward **= 1 + 0.5 * (self.dilation - 0.35)  # the tissue does not stretch evenly
        around = (np.angle(self.spoke) + np.pi) / (2 * np.pi) * (_SHEET[1] - 1)
        texture = sample_at(pattern.sheet, around + 1j * outward * (_SHEET[0] - 1))
        shade = pattern.shade * np.exp(texture - rng.uniform(0, 0.25) * outward**6)
        shade += (rng.uniform(0.02, 0.14) - shade) * self.pupil
        window = soft_step(3 * self.noise(0.5) - rng.uniform(3, 9))  # mirrored in the cornea
        return np.asarray((shade + rng.uniform(0, 0.15) * window)[..., None])

    def lid_shadow(self) -> Array:
        return np.asarray(super().lid_shadow() ** self.rng.uniform(0.2, 1))

    def hair(self) -> Array:
        rng, (left, right) = self.rng, self.eye.corners
        x = rng.uniform(left.real + 0.2, right.real - 0.2, int(110 * rng.random() ** 2))
        roots = x + 1j * (self.lids(x)[0] - 0.06) - self.pose.gaze
        tips = np.exp(1j * (np.pi / 2 - 0.5 * x + rng.normal(rng.normal(0, 0.3), 0.2, len(x))))
        tips *= rng.uniform(0.15, 0.55) * rng.uniform(0.4, 1, len(x))
        fringe = self.strokes((path, 0.018, 0.9) for path in np.c_[roots, roots + tips])
        hair = np.maximum(super().hair(), fringe)
        self.covered = np.maximum(self.covered, self.blur(hair, 0.02))
        return np.asarray(hair)

    def glints(self, opening: Array) -> Array:
        rng, glints = self.rng, super().glints(opening)
        for _ in range(rng.choice([1, 1, 2, 4])):
            distance = np.abs(self.spoke - complex(*rng.normal(0, 0.16, 2)))
            lamp = soft_step((rng.uniform(0.03, 0.09) - distance) / (0.01 + self.pixel))
            glints = np.maximum(glints, lamp * opening)
        self.covered = np.maximum(self.covered, glints)
        return np.asarray(glints)

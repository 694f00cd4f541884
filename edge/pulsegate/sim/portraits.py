"""Paints a generated eye in a pose, with exact masks of its sclera, iris and vessels."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.recognition.plane import pixel_grid, sample_at
from pulsegate.sim.eyes import Eye
from pulsegate.sim.fields import mix, smooth_noise, soft_step

_BLOOD = np.array([0.5, 0.62, 0.14], np.float32)  # how much of each colour a vessel absorbs
_FLESH = np.array([0.56, 0.56, 0.88], np.float32)
_SUBPIXEL = 4  # bits


@dataclass(frozen=True)
class Pose:
    shape: tuple[int, int]
    centre: complex  # of the iris, in pixels
    radius: float  # of the iris, in pixels
    roll: float = 0.0
    gaze: complex = 0j  # the iris's offset within the lids, in iris radii
    openness: float = 1.0


@dataclass(frozen=True)
class Portrait:
    image: Array  # B, G, R; 1 is white
    sclera: Array
    iris: Array  # the whole disc, also where the lids hide it
    vessels: Array


def paint(rng: Generator, eye: Eye, pose: Pose) -> Portrait:
    return Painter(rng, eye, pose).portrait()


class Painter:
    def __init__(self, rng: Generator, eye: Eye, pose: Pose) -> None:
        self.rng, self.eye, self.pose = rng, eye, pose
        self.scale = complex(pose.radius * np.exp(1j * pose.roll))
        self.ball = (pixel_grid(pose.shape) - complex(pose.centre)) / self.scale
        self.face = self.ball + complex(pose.gaze)
        self.pixel = 1 / float(pose.radius)
        self.skew = rng.uniform(0.8, 1.25, 2)
        self.roundness = rng.uniform(0.7, 1.15, 2)
        upper, lower = self.lids(self.face.real)
        left, right = eye.corners
        beyond = np.maximum(np.maximum(left.real - self.face.real, self.face.real - right.real), 0)
        self.below_upper = (self.face.imag - upper - beyond).astype(np.float32)
        self.above_lower = (lower - self.face.imag - beyond).astype(np.float32)
        self.depth = np.minimum(self.below_upper, self.above_lower)  # positive between the lids

    def portrait(self) -> Portrait:
        rng = self.rng
        opening = soft_step(self.depth / (self.pixel + rng.uniform(0, 0.03)))
        iris = soft_step((1 - np.abs(self.ball)) / (self.pixel + rng.uniform(0.02, 0.09)))
        corner = self.eye.corners[self.eye.inner_side > 0]
        from_corner = np.abs(self.face - complex(corner)) + 0.04 * self.noise(0.3)
        caruncle = soft_step((rng.uniform(0.3, 0.65) - from_corner) / rng.uniform(0.05, 0.2))
        vessels = self.vessels()
        ball = mix(self.white(vessels), self.iris(), iris)
        ball = mix(ball, _FLESH * rng.uniform(0.65, 1.1), caruncle) * self.lid_shadow()[..., None]
        hair, glints = self.hair(), self.glints(opening)
        image = mix(mix(self.skin(), ball, opening), rng.uniform(0.02, 0.15), hair)
        image = mix(image, 1.3, glints) * np.exp(0.13 * rng.random() * self.noise(3))[..., None]
        sclera = opening * (1 - iris) * (1 - caruncle) * soft_step(1 - 5 * self.blur(hair, 0.05))
        visible = vessels * sclera * (1 - hair) * (1 - glints)
        return Portrait(image, sclera, iris * (self.pose.openness > 0.3), visible)

    def lids(self, x: Array) -> tuple[Array, Array]:
        left, right = self.eye.corners
        along = np.clip((x - left.real) / (right.real - left.real), 0, 1)
        line = left.imag + (right.imag - left.imag) * along
        arches = [
            np.maximum(4 * along**skew * (1 - along**skew), 0) ** roundness
            for skew, roundness in zip(self.skew.tolist(), self.roundness.tolist(), strict=True)
        ]
        level = (left.imag + right.imag) / 2
        lower = line + arches[1] * (self.eye.lower_lid - level)
        upper = line - arches[0] * (self.eye.upper_lid + level)
        return lower + (upper - lower) * self.pose.openness, lower

    def noise(self, grain: float) -> Array:
        return smooth_noise(self.rng, self.pose.shape, max(grain * self.pose.radius, 1))

    def blur(self, layer: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(layer, (0, 0), max(sigma * self.pose.radius, 0.3))

    def strokes(self, lines: Iterable[tuple[Array, float, float]]) -> Array:
        """Draw (path from the iris's centre, width, strength) lines as a layer from 0 to 1."""
        canvas = np.zeros(self.pose.shape, np.uint8)
        for path, width, strength in lines:
            pixels = (path * self.scale + self.pose.centre) * 2**_SUBPIXEL
            points = pixels.view(float).reshape(-1, 2).astype(np.int32)
            wide = width * self.pose.radius
            ink = 255 * strength * min(wide, 1)
            cv2.polylines(canvas, [points], False, ink, max(round(wide), 1), cv2.LINE_AA, _SUBPIXEL)
        return canvas / np.float32(255)

    def vessels(self) -> Array:
        squeeze = 0.08 * self.pose.gaze  # the ball is round, so turning it bends the pattern
        ordered = sorted(self.eye.vessels, key=lambda vessel: vessel.strength)
        shallow, deep = (
            self.strokes(
                (v.path - squeeze * np.abs(v.path) ** 2, v.width * (1 + buried), v.strength)
                for v in ordered
                if v.deep == buried
            )
            for buried in (False, True)
        )
        return np.asarray(self.blur(shallow, 0.005) + 0.5 * self.blur(deep, 0.025))

    def white(self, vessels: Array) -> Array:
        rng, reach = self.rng, np.abs(self.face.real) / 2.5
        flush = rng.uniform(0, 0.4) * reach**3 + rng.uniform(0, 0.04) * (1 + self.noise(0.4))
        flush += rng.uniform(0, 0.2) * np.exp(-np.abs(self.above_lower) / 0.08)
        shade = np.maximum(1 - rng.uniform(0, 0.5) * reach**2, 0.2)
        blood = np.minimum(vessels * rng.uniform(0.4, 1) + flush, 1)
        return np.asarray(self.eye.white * (1 - blood[..., None] * _BLOOD) * shade[..., None])

    def iris(self) -> Array:
        rng, radius = self.rng, np.abs(self.ball)
        polar = (np.angle(self.ball) + np.pi) * 20 + 1j * radius * 5
        fibres = sample_at(rng.standard_normal((8, 128), np.float32), polar)
        shade = np.exp(
            rng.uniform(0.05, 0.25) * (fibres + self.noise(0.12)) - rng.uniform(0, 0.7) * radius**6
        )
        pupil = soft_step((rng.uniform(0.2, 0.65) - radius) / (self.pixel + 0.01))
        dark = rng.uniform(0, 0.3) * rng.uniform([0.7, 0.6, 0.3], 1).astype(np.float32)
        return mix(self.eye.iris * shade[..., None], dark, pupil)

    def lid_shadow(self) -> Array:
        reach = np.abs(self.below_upper) / self.rng.uniform(0.08, 0.4)
        return np.asarray(1 - self.rng.uniform(0.1, 0.8) * np.exp(-reach))

    def skin(self) -> Array:
        rng = self.rng
        texture = 0.2 * self.noise(1.5) + 0.08 * self.noise(0.3) + 0.09 * self.noise(0.04)
        fold = (self.below_upper + rng.uniform(0.3, 0.9)) / rng.uniform(0.03, 0.2)
        texture -= rng.uniform(0, 1) * np.exp(-(fold**2) - (self.face.real / 2.5) ** 4)
        skin = self.eye.skin * np.exp(rng.uniform(0.3, 1) * texture)[..., None]
        skin *= 1 - 0.1 * rng.random() * self.noise(1)[..., None] * _BLOOD
        rim = soft_step((self.depth + rng.uniform(0.06, 0.25)) / 0.06) * rng.uniform(0.3, 1)
        skin = mix(skin, (_FLESH + self.eye.skin) * rng.uniform(0.4, 0.62), rim)
        liner = soft_step((self.depth + rng.uniform(0.05, 0.3)) / 0.06)
        liner *= soft_step((self.above_lower - self.below_upper) / 0.3) * rng.uniform(0.2, 1)
        return mix(skin, 0.06, liner)

    def hair(self) -> Array:
        rng, (left, right) = self.rng, self.eye.corners
        along = np.linspace(0, 1, 5)

        def tuft(roots: Array, heading: float, length: float) -> list[tuple[Array, float, float]]:
            fan = -np.sign(np.sin(heading)) * (0.35 * roots.real - 0.3 * self.eye.inner_side)
            angles = (heading + fan + rng.normal(0, 0.25, len(roots)))[:, None]
            angles = angles + along * rng.normal(0, 0.4, (len(roots), 1))
            lengths = length * rng.uniform(0.4, 1, (len(roots), 1))
            paths = roots[:, None] - self.pose.gaze + lengths * along * np.exp(1j * angles)
            return [(path, rng.uniform(0.008, 0.022), rng.uniform(0.6, 1)) for path in paths]

        x = rng.uniform(left.real + 0.2, right.real - 0.2, 150)
        upper, lower = self.lids(x)
        lashes, drooping = rng.integers(30, 90), int(60 * rng.random() ** 2)
        brow = rng.uniform(-3, 3, 80)
        return self.strokes(
            tuft((x + 1j * (upper - 0.08))[:lashes], -np.pi / 2, rng.uniform(0.3, 0.9))
            + tuft((x + 1j * (upper - 0.15))[150 - drooping :], np.pi / 2, rng.uniform(0.2, 0.7))
            + tuft((x + 1j * (lower + 0.2))[: rng.integers(50)], np.pi / 2, rng.uniform(0.2, 0.6))
            + tuft(
                brow + 1j * (rng.normal(-rng.uniform(2.4, 3.6), 0.2, 80) + 0.08 * brow**2),
                -0.3,
                0.8,
            )
        )

    def glints(self, opening: Array) -> Array:
        rng = self.rng
        sheen = soft_step(2 * self.noise(0.05) + 2 * self.noise(0.8) - rng.uniform(3, 9))
        glints = sheen * (1 - opening * soft_step((self.above_lower - 0.06) / 0.03))
        for spread in (0.25, 0.4, 1.2)[: rng.integers(4)]:
            distance = np.abs(self.ball - complex(*rng.normal(0, spread, 2)))
            spot = soft_step((rng.uniform(0.02, 0.14) - distance) / rng.uniform(0.01, 0.08))
            glints = np.maximum(glints, spot * opening)
        return np.asarray(glints)

"""Sclera matching on the UTIRIS eyes: as taken, disturbed, and with the sclera painted over."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.files.images import read_colour
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.traits.frames import normalise_light
from pulsegate.recognition.traits.sclera.matcher import Sclera
from pulsegate.trials.reports.rates import Scores
from pulsegate_train.bench import commands
from pulsegate_train.bench.report import cpu_seconds, table
from pulsegate_train.bench.samples import utiris_eyes
from pulsegate_train.workspace import Workspace

_FRAME = (2304, 1296)
_EYE_WIDTH = 1200  # of a UTIRIS image within the frame, before the random scale
_DISTURBED_COPIES = 5
_GAMMA = 2.2


def disturb(rng: Generator, image: Array, gamma: float = _GAMMA) -> Array:
    """Scale, roll, exposure, light colour, blur and noise, somewhere in a camera's frame.

    Exposure scales the light. With a `gamma` of 1 it scales the pixel values, which is harsher.
    """
    scale = _EYE_WIDTH / image.shape[1] * rng.uniform(0.6, 1.4)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    size = np.array(small.shape[1::-1])
    placement = cv2.getRotationMatrix2D((size / 2).tolist(), rng.uniform(-10, 10), 1)
    placement[:, 2] += rng.random(2) * (_FRAME - size)
    frame = cv2.warpAffine(small, placement, _FRAME, borderValue=np.median(small, (0, 1)).tolist())
    warmth = rng.uniform(-0.3, 0.3)
    light = rng.choice([0.5, 1, 1.5]) * np.array([1 - warmth, 1, 1 + warmth])
    exposed = cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.3, 1.5)) * (
        light ** (1 / gamma)
    ).astype(np.float32)
    noise = rng.uniform(1, 4) * rng.standard_normal(frame.shape, np.float32)
    return np.asarray(np.clip(exposed + noise, 0, 255), np.uint8)


def paint_over(trait: Sclera, image: Array) -> Array:
    """Generously, so that no rim of real sclera is left to match."""
    small = cv2.resize(image, (256, 176), interpolation=cv2.INTER_AREA)
    chance = trait.models["sclera_mask"](normalise_light(small))[0, 0]
    sclera = cv2.resize(cv2.dilate(chance, np.ones((3, 3))), image.shape[1::-1]) > 0.3
    return np.where(sclera[..., None], np.median(image[sclera], axis=0).astype(np.uint8), image)


def run(workspace: Workspace) -> None:
    trait, rng, eyes = (
        Sclera(workspace.models()),
        workspace.rng("eye bench"),
        utiris_eyes(workspace),
    )
    images = [[read_colour(path) for path in paths] for paths in eyes]
    changes: dict[str, tuple[int, Callable[[Array], Array]]] = {
        "As taken": (0, np.asarray),
        "Probe disturbed": (_DISTURBED_COPIES, lambda image: disturb(rng, image)),
        "The same, with pixel values scaled": (2, lambda image: disturb(rng, image, 1)),
        "Probe's sclera painted over": (1, lambda image: paint_over(trait, image)),
    }
    rows = []
    for name, (copies, change) in changes.items():
        scores = _scores(images, copies, change)
        genuine, impostor = (
            np.nan_to_num(trait.calibration(s)) for s in (scores.genuine, scores.impostor)
        )
        counts = f"{len(genuine)} ({np.isnan(scores.genuine).sum()} refused) / {len(impostor)}"
        extremes = [
            f"{value:.1f}"
            for value in (genuine.min(), np.median(genuine), genuine.max(), impostor.max())
        ]
        rows.append(
            [
                name,
                counts,
                f"{100 * scores.equal_error_rate():.2f}%",
                " / ".join(extremes[:3]),
                extremes[3],
            ]
        )
    header = [
        "UTIRIS",
        "Genuine / impostor pairs",
        "EER",
        "Genuine evidence: least / median / most",
        "Most for an impostor",
    ]
    table(f"Sclera, {len(eyes)} real eyes", header, rows)
    every = [image for eye in images for image in eye]
    ratio = cpu_seconds(lambda image: template_or_none(trait, image), every) / cpu_seconds(
        _sift, every
    )
    table("Sclera CPU for one image", ["Against CLAHE + SIFT"], [[f"{ratio:.2f}"]])


def _sift(image: Array) -> object:
    """The peer's extraction on the green channel, at half of UTIRIS's size."""
    green = cv2.resize(image[..., 1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.SIFT.create().detectAndCompute(cv2.createCLAHE(4.0, (8, 8)).apply(green), None)


def _scores(images: list[list[Array]], copies: int, change: Callable[[Array], Array]) -> Scores:
    """With copies, each changed image is compared with every other image as it was taken."""
    with TemporaryDirectory() as folder:
        for eye, samples in enumerate(images):
            Path(folder, str(eye)).mkdir()
            for number, image in enumerate(samples):
                cv2.imwrite(f"{folder}/{eye}/{number}.bmp", image)
                for copy in range(copies):
                    path = f"{folder}/{eye}/{number}.{copy}.jpg"
                    cv2.imwrite(path, change(image), [cv2.IMWRITE_JPEG_QUALITY, 85])
        pairs = commands.score("sclera", Path(folder))
    wanted = np.array(
        [
            (not copies or first.suffix != second.suffix)
            and str(first).split(".")[0] != str(second).split(".")[0]
            for first, second in pairs.names
        ]
    )
    return Scores(pairs.values[wanted & pairs.same], pairs.values[wanted & ~pairs.same])

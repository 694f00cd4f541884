"""How often an eye is found in the London set's test faces, enlarged to the camera's size."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.files.images import read_colour
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.sclera.locate import CutOut
from pulsegate.recognition.traits.sclera.matcher import Sclera
from pulsegate.sim.optics import exposed
from pulsegate_train.bench.eyes import FRAME
from pulsegate_train.bench.report import share, table, use_one_thread

_LABELS = "london_faces_info.csv"
_PUPILS_APART = 10.7  # in iris radii: 63 mm against 5.9 mm
_RADII = (70, 88, 105)  # of the iris, in pixels
_STOPS = (-2, 0, 1.5)
_MOST_OFFSET, _RADIUS_RATIOS = 0.5, (0.75, 1.33)  # for an eye to count as found, in iris radii
_EYE_REACH = 2.5  # iris radii, which must be inside the frame


def views(path: Path) -> Iterator[tuple[Array, list[complex], float]]:
    """Frames aimed at each eye and between them, with the pupils in view and the iris's radius."""
    image = read_colour(path)
    pupils = np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=2) @ [1, 1j]
    for radius in _RADII:
        scale = radius * _PUPILS_APART / abs(pupils[1] - pupils[0])
        for aim in (*pupils, pupils.mean()):
            shift = complex(*FRAME) / 2 - scale * aim
            placement = np.array([[scale, 0, shift.real], [0, scale, shift.imag]])
            frame = cv2.warpAffine(image, placement, FRAME, borderMode=cv2.BORDER_REPLICATE)
            margin = _EYE_REACH * radius
            seen = [p for p in scale * pupils + shift if margin < p.real < FRAME[0] - margin]
            for stops in _STOPS:
                yield exposed(frame, stops), seen, radius


def is_found(eyes: list[CutOut], pupil: complex, radius: float) -> bool:
    return any(
        abs(eye.frame_iris.centre - pupil) < _MOST_OFFSET * radius
        and _RADIUS_RATIOS[0] < eye.frame_radius / radius < _RADIUS_RATIOS[1]
        and eye.sclera.any()
        for eye in eyes
    )


def report(trait: Sclera, folder: Path) -> None:
    with (folder / _LABELS).open(newline="", encoding="utf-8") as file:
        groups = {row["face_id"]: row["face_eth"] for row in csv.DictReader(file)}
    people, missed = defaultdict[str, int](int), defaultdict[str, list[bool]](list)
    for path in sorted(folder.glob("??[13579]_03.jpg")):
        misses = []
        for frame, pupils, radius in views(path):
            eyes = trait.eyes_in(frame)
            misses += [not is_found(eyes, pupil, radius) for pupil in pupils]
        for group in (groups[path.name[:3]], "all"):
            people[group] += 1
            missed[group] += misses
    rows = [[group, people[group], share(missed[group])] for group in sorted(people)]
    table("Eyes not found, London test faces", ["Group", "People", "Not found"], rows)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """FOLDER holds the set's neutral_front files at 1350 pixels, and london_faces_info.csv."""
    use_one_thread()
    report(Sclera(Models()), folder)


if __name__ == "__main__":
    main()

"""Reads a sample of any trait from a file."""

from dataclasses import dataclass
from pathlib import Path

import cv2

from pulsegate.arrays import Array
from pulsegate.errors import InputError
from pulsegate.files import ecg, images
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.fingerprint.matcher import DPI, MAX_SIDE


@dataclass(frozen=True)
class SampleReader:
    dpi: float = DPI
    rate: float | None = None  # of ECG text without times
    column: str | None = None  # of an ECG with several: its name, or its number from 1

    def read(self, trait: str, path: Path) -> Array | Recording:
        if trait == "ecg":
            return ecg.read_ecg(path, self.rate, self.column)
        if trait == "fingerprint":
            return self._fingerprint(path)
        return images.read_grey(path) if trait == "iris" else images.read_colour(path)

    def _fingerprint(self, path: Path) -> Array:
        image = images.read_grey(path)
        size = [max(round(side * DPI / self.dpi), 1) for side in image.shape[::-1]]
        if max(size) > MAX_SIDE:
            raise InputError(f"{path} is too large for a finger at {self.dpi:g} dpi; check --dpi")
        method = cv2.INTER_AREA if self.dpi > DPI else cv2.INTER_CUBIC
        return cv2.resize(image, size, interpolation=method)


def samples_under(folder: Path, trait: str) -> list[Path]:
    """The files at `folder/<identity>/`, in order."""
    suffixes = ecg.SUFFIXES if trait == "ecg" else images.SUFFIXES
    found = sorted(
        path
        for path in folder.glob("*/*")
        if path.suffix.lower() in suffixes and not path.name.startswith(".")
    )
    if len(found) < 2:
        raise InputError(f"{folder} needs two or more {trait} samples, as <identity>/<sample>")
    return found

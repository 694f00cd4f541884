"""Reads a sample of any trait from a file, in the form that the trait's sensor gives."""

from dataclasses import dataclass
from pathlib import Path

import cv2

from pulsegate.arrays import Array
from pulsegate.errors import InputError
from pulsegate.files import ecg, images
from pulsegate.files.scale import resolution
from pulsegate.recognition.traits.catalogue import TRAITS
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.fingerprint.matcher import DPI, MAX_SIDE
from pulsegate.recognition.traits.trait import Sensor


@dataclass(frozen=True)
class SampleReader:
    """Each field is what the user has stated, or None."""

    dpi: float | None = None  # of a fingerprint
    rate: float | None = None  # of ECG text, in Hz
    column: str | None = None  # of an ECG with several: its name, or its number from 1

    def read(self, trait: str, path: Path) -> Array | Recording:
        match TRAITS[trait].sensor:
            case Sensor.ELECTRODES:
                return ecg.read_ecg(path, self.rate, self.column, start_is_enough=True)
            case Sensor.READER:
                return self.scaled_print(images.read_picture(path), path)
            case Sensor.INFRARED_CAMERA:
                return images.read_grey(path)
            case Sensor.CAMERA:
                return images.read_colour(path)

    def scaled_print(self, picture: images.Picture, name: object) -> Array:
        """At the matcher's resolution. An error starts with `name`."""
        try:
            dpi = resolution(picture.pixels, self.dpi, picture.tagged_dpi)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        size = [max(round(side * DPI / dpi), 1) for side in picture.pixels.shape[::-1]]
        if max(size) > MAX_SIDE:
            raise InputError(f"{name} is too large for a finger at {dpi:g} dpi; check --dpi")
        method = cv2.INTER_AREA if dpi > DPI else cv2.INTER_CUBIC
        return cv2.resize(picture.pixels, size, interpolation=method)


def samples_under(folder: Path, trait: str) -> list[Path]:
    """The files at `folder/<identity>/`, in order."""
    suffixes = ecg.SUFFIXES if TRAITS[trait].sensor is Sensor.ELECTRODES else images.SUFFIXES
    found = sorted(
        path
        for path in folder.glob("*/*")
        if path.suffix.lower() in suffixes and not path.name.startswith(".")
    )
    if len(found) < 2:
        raise InputError(f"{folder} needs two or more {trait} samples, as <identity>/<sample>")
    return found

"""Finds the minutiae of the images that a user names, and writes a record for each."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pulsegate.errors import InputError, PoorSampleError
from pulsegate.evaluation.minutiae.record import FingerView, Minutia, Standard, encode
from pulsegate.files import images
from pulsegate.files.images import read_picture
from pulsegate.files.output import replacing
from pulsegate.files.samples import SampleReader, at_matchers_resolution, files_under
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint


@dataclass(frozen=True)
class Exporter:
    matcher: Fingerprint
    reader: SampleReader
    standard: Standard
    finger: int
    impression: str

    def export(self, image: Path, target: Path) -> int:
        """Writes an image's record as a private file, and returns the number of minutiae."""
        view = view_of(image, self.reader, self.matcher)
        try:
            record = encode(view, self.standard, self.finger, self.impression)
        except InputError as error:
            raise InputError(f"{image}: {error}") from error
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as file:
            file.write(record)
        return len(view.minutiae)


def targets(sources: Sequence[Path], out: Path, standard: Standard) -> dict[Path, Path]:
    """The record's path for each image. `out` is a folder, or else the record of a lone image."""
    if len(sources) == 1 and not sources[0].is_dir() and not out.is_dir():
        if out.suffix.lower() in images.SUFFIXES or out.resolve() == sources[0].resolve():
            raise InputError(f"{out} is the name of an image; give --out a name for the record")
        return {sources[0]: out}
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but several records need a folder")
    folders = [source if source.is_dir() else source.parent for source in sources]
    root = os.path.commonpath([os.path.normpath(folder.absolute()) for folder in folders])
    image_of: dict[Path, Path] = {}
    for image in _images(sources):
        target = out / Path(os.path.relpath(image, root)).with_suffix(f".{standard}")
        other = image_of.setdefault(target, image)
        if other.resolve() != image.resolve():
            raise InputError(f"{other} and {image} would both be written to {target}")
    return {image: target for target, image in image_of.items()}


def _images(sources: Sequence[Path]) -> list[Path]:
    found: list[Path] = []
    for source in sources:
        if not source.is_dir():
            found.append(source)
        elif within := files_under(source, "**/*", images.SUFFIXES):
            found += within
        else:
            raise InputError(f"there are no images under {source}")
    return found


def view_of(path: Path, reader: SampleReader, matcher: Fingerprint) -> FingerView:
    picture = read_picture(path)
    dpi = reader.resolution_of(picture, path)
    scaled = at_matchers_resolution(picture.pixels, dpi)
    try:
        template = matcher.extract(scaled)
    except PoorSampleError as hint:
        raise InputError(f"{path} is too poor a print: {hint}") from hint
    (height, width), (scaled_height, scaled_width) = picture.pixels.shape, scaled.shape
    minutiae = [
        Minutia(
            x=_pixel(x, scaled_width, width),
            y=_pixel(y, scaled_height, height),
            # The extractor's angles follow the image's downward y axis, so they turn clockwise.
            degrees=-math.degrees(direction) % 360,
            quality=_percent(confidence),
        )
        for x, y, direction, confidence in template.parts["minutiae"].tolist()
    ]
    return FingerView(width, height, dpi, _percent(template.quality), minutiae)


def _pixel(position: float, scaled_side: int, side: int) -> int:
    """The image's own pixel that holds a position, where whole positions are pixels' centres."""
    return min(max(math.floor((position + 0.5) * side / scaled_side), 0), side - 1)


def _percent(share: float) -> int:
    """A quality from 1 to 100. In a record, 0 would mean that none is reported."""
    return min(max(round(100 * share), 1), 100)

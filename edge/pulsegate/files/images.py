"""Reads image files into 8-bit arrays."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from pulsegate.arrays import Array
from pulsegate.errors import InputError
from pulsegate.files.text import check_size

MAX_PIXELS = 50_000_000
MAX_BYTES = 400_000_000
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM")
SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm"}


def read_grey(path: Path) -> Array:
    return np.asarray(_read(path, "L"))


def read_colour(path: Path) -> Array:
    """Channels in OpenCV's order, B, G, R, as the camera drivers give them."""
    return cv2.cvtColor(np.asarray(_read(path, "RGB")), cv2.COLOR_RGB2BGR)


def _read(path: Path, mode: str) -> Image.Image:
    try:
        check_size(path, path.stat().st_size, MAX_BYTES)
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,  # given a name, Pillow garbles a raw TIFF that EXIF turns
            Image.open(file, formats=_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _eight_bit_opaque(ImageOps.exif_transpose(image)).convert(mode)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        if path.stat().st_size == 0:
            raise InputError(f"{path} is empty") from error
        raise InputError(f"{path} is not a whole PNG, JPEG, TIFF, BMP or PGM image") from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the image {path}: {cause}") from error


def _eight_bit_opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def _eight_bit(levels: Array) -> Array:
    """Sensors put 8 to 16 significant bits in a 16-bit file; floats may run from 0 to 1."""
    levels = np.nan_to_num(levels, posinf=0).clip(0, None)
    if levels.dtype.kind == "f":
        levels = np.round(levels * (255 if levels.max() <= 1 else 1)).clip(0, 2**30).astype(int)
    bits = int(levels.max()).bit_length()
    if bits < 16 and not ((levels % 257).any() and (levels % 256).any()):
        bits = 16  # a dark picture that was widened from 8 bits
    return (levels >> max(bits - 8, 0)).astype(np.uint8)

import cv2
import numpy as np
import pytest
from PIL import Image

from pulsegate.errors import InputError
from pulsegate.files.images import read_colour, read_grey
from pulsegate.files.samples import SampleReader

GREY = np.random.default_rng(0).integers(0, 256, (40, 30), np.uint8)


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "pgm"])
def test_lossless_formats(tmp_path, suffix):
    Image.fromarray(GREY).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(read_grey(tmp_path / f"a.{suffix}"), GREY)


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(GREY).convert("RGB"),
        Image.fromarray(GREY).convert("RGBA"),
        Image.fromarray(GREY).convert("P"),
        Image.fromarray(GREY.astype(np.uint16) * 257),
        Image.fromarray(GREY.astype(np.uint16) * 16),
    ],
    ids=["colour", "alpha", "palette", "16-bit", "12-bit"],
)
def test_other_pixel_types(tmp_path, image):
    image.save(tmp_path / "a.png")
    assert np.array_equal(read_grey(tmp_path / "a.png"), GREY)


@pytest.mark.parametrize(
    ("suffix", "widen"),
    [
        ("png", lambda grey: grey.astype(np.uint16) * 257),
        ("pgm", lambda grey: grey.astype(np.uint16) * 256),
        ("tif", lambda grey: np.dstack([grey.astype(np.uint16) * 257] * 3)),
        ("png", lambda grey: np.dstack([grey.astype(np.uint16) * 257] * 3)),
        ("tif", lambda grey: grey.astype(np.float32) / 255),
    ],
)
def test_a_dark_picture_in_wide_pixels(tmp_path, suffix, widen):
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), widen(GREY // 3))
    assert np.array_equal(read_grey(tmp_path / f"a.{suffix}"), GREY // 3)


def test_each_trait_gets_its_channels(tmp_path):
    Image.new("RGB", (2, 3), (255, 128, 0)).save(tmp_path / "a.png")
    shapes = [SampleReader().read(trait, tmp_path / "a.png").shape for trait in ("face", "iris")]
    assert shapes == [(3, 2, 3), (3, 2)]


@pytest.mark.parametrize(
    ("suffix", "options", "error"), [("png", {}, 0), ("tif", {}, 0), ("jpg", {"quality": 100}, 3)]
)
def test_exif_rotation(tmp_path, suffix, options, error):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / f"a.{suffix}", exif=exif, **options)
    assert np.abs(read_grey(tmp_path / f"a.{suffix}") - GREY.astype(int)).max() <= error


def test_colour_is_blue_green_red(tmp_path):
    Image.new("RGB", (2, 2), (255, 128, 0)).save(tmp_path / "a.png")
    assert read_colour(tmp_path / "a.png")[0, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
def test_a_truncated_image_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(GREY).save(path)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match=path.name):
        read_grey(path)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 9000 9000 255\n")
    with pytest.raises(InputError, match="pixels"):
        read_grey(tmp_path / "a.pgm")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.png").open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(InputError, match="larger than"):
        read_grey(tmp_path / "a.png")

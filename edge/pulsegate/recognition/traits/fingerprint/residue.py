"""Keeps a print that was left on the glass from being matched as the finger that is on it.

No reader that the door drives will send a picture of its empty glass. So there are two defences:

1. `Glass` remembers the last few prints, finds a fainter copy of any, and takes it out.
2. Residue is fainter than skin. So where it has been found, and after a start, when the glass may
   bear a print that the door never saw, a match must hold in the firm part of the image. This is
   not asked at other times, as a dry finger is faint too.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.fingerprint.ridges import BLOCK_PIXELS
from pulsegate.recognition.traits.template import Template

HINT = "wipe the reader and the finger; an earlier print lies on the glass"
FIRM_SCORE = 0.0  # that the firm part must reach; one stranger in a thousand does
DOUBTED_SCORE = 2.0  # the most that a match is worth otherwise; too little to open a door alone

_REMEMBERED_PRINTS = 4
_COVERING_TOUCHES = 3  # firm ones, after which no print from before the start is left
_COVERING_SHARE = 0.4  # of the glass
_FAINT_DARKENING = 0.5  # Skin takes more than this share of the light where it presses hardest.
_FIRM_SHARE = 0.7  # of the darkening where the finger presses hardest
_VALLEY = np.ones((15, 15), np.uint8)  # wider than any between two ridges
_FEWEST_FAINT_MINUTIAE = 4  # Fewer cannot carry a match.
_FEWEST_FIRM_MINUTIAE = 2
_HIGH_PERCENTILE = 90
_FEATHER = (9, 9)  # pixels; a hard edge would look like a row of minutiae
_WINDOW = (31, 31)  # pixels over which two images are compared: about three ridges each way
_LEAST_PEAK = 8.0  # of the phase correlation, in standard deviations
_LEAST_CORRELATION = 0.5
_STRONGEST_RESIDUE = 0.6  # as a share of the contrast of the print that left it
_LEAST_RESIDUE_PIXELS = 40 * 40
_LEAST_RIDGE_CONTRAST = 0.05  # This and the next are shares of the light.
_NOISE_CONTRAST = 0.005
_BLACK = 32  # grey levels; it keeps the noise of a black patch from counting as contrast
_BARE_SHARE = 0.6  # Where less than this share of the residue's contrast is left, there is no skin.
_UNKNOWN_MARGIN = 1.3  # Beyond the remembered image, skin has this many times its contrast.


@dataclass(frozen=True)
class UnevenPrint(Template):
    """A probe with enough faint minutiae to carry a match. Its firm part is never stored."""

    firm_part: Template | None = field(default=None, kw_only=True)  # None if too small to match


@dataclass(frozen=True)
class CleanedImage:
    """An image, or the top of one, with the residue that the door knows of taken out."""

    image: Array
    shows_residue: bool
    is_doubtful: bool

    def guard(self, template: Template) -> Template:
        """Prepares the template of this image to be a probe."""
        return _with_firm_part(template, self.image) if self.is_doubtful else template


def _with_firm_part(template: Template, image: Array) -> Template:
    """An `UnevenPrint` where the image is one, and otherwise the template as it is."""
    parts, centres = template.parts, slice(BLOCK_PIXELS // 2, None, BLOCK_PIXELS)
    padding = BLOCK_PIXELS * np.array(parts["strength"].shape) - image.shape
    is_firm = np.pad(_pressed(image), [(0, side) for side in padding])[centres, centres] > 0
    columns, rows = (parts["minutiae"][:, :2].T // BLOCK_PIXELS).astype(int)
    kept = is_firm[rows, columns]
    if np.count_nonzero(~kept) < _FEWEST_FAINT_MINUTIAE:
        return template
    firm = {name: parts[name][kept] for name in ("minutiae", "descriptors")}
    firm_part = replace(template, parts={**parts, **firm, "strength": parts["strength"] * is_firm})
    is_enough = np.count_nonzero(kept) >= _FEWEST_FIRM_MINUTIAE
    return UnevenPrint(
        parts, template.quality, template.hint, firm_part=firm_part if is_enough else None
    )


def _pressed(image: Array) -> Array:
    """The mask of where the finger presses: 1 where the ridges are nearly the image's darkest."""
    darkest, lightest = _extremes(image)
    is_dark = image <= lightest - _FIRM_SHARE * (lightest - darkest)
    return cv2.morphologyEx(is_dark.astype(np.uint8), cv2.MORPH_CLOSE, _VALLEY)


def _is_faint(image: Array) -> bool:
    """Whether residue alone could have made this image."""
    darkest, lightest = _extremes(image)
    return darkest > (1 - _FAINT_DARKENING) * lightest


def _extremes(image: Array) -> tuple[float, float]:
    darkest, lightest = np.percentile(image[::2, ::2], [1, 99])
    return float(darkest), float(lightest)


@dataclass(frozen=True, eq=False)
class _Print:
    image: Array
    light: Array  # the mean around each pixel
    detail: Array  # how much darker each pixel is, as a share of that light
    spectrum: Array  # of the detail, with every frequency equally strong

    @classmethod
    def of(cls, image: Array, shape: tuple[int, ...]) -> "_Print":
        """Prepares an image for comparison. It may be only the top of the reader's `shape`."""
        mean = cv2.blur(image.astype(np.float32), _WINDOW)
        light = mean + _BLACK
        detail = (mean - image) / light
        height, width = map(cv2.getOptimalDFTSize, shape)
        padded = np.pad(detail, [(0, height - len(image)), (0, width - image.shape[1])])
        spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0]
        return cls(image, light, detail, spectrum / (np.abs(spectrum) + _NOISE_CONTRAST))


@dataclass(frozen=True)
class _Residue:
    ridges: Array  # what it adds to an image's detail
    least_skin: Array  # the contrast that must be left without them, for skin to be there


class Glass:
    """What may lie on one reader's glass. The prints are held in memory only."""

    def __init__(self) -> None:
        self._prints: tuple[_Print, ...] = ()  # the newest first; replaced whole, for any thread
        self._background: _Print | None = None
        self._touches_to_cover = _COVERING_TOUCHES

    def clean(self, image: Array) -> CleanedImage:
        """Takes known residue out of a whole image, and remembers the image for what it leaves."""
        view, seen = self._view(image, len(image))
        # A USB reader gives the same image for as long as the finger stays.
        known = [each for each in self._prints if np.array_equal(image, each.image)]
        new = known[0] if known else _Print.of(image, image.shape)
        # A print that still shows is not pushed out by later touches.
        self._prints = tuple(dict.fromkeys([*seen, new, *self._prints]))[:_REMEMBERED_PRINTS]
        if known:
            return view
        if not _is_faint(image):
            if self._touches_to_cover and _pressed(image).mean() > _COVERING_SHARE:
                self._touches_to_cover -= 1
        elif self._touches_to_cover and not self._background:
            # This may be a print from before the start, so it is taken for the glass itself.
            # A faint finger lies otherwise when it is pressed again, and is then matched.
            self._background = new
            return replace(view, image=np.full_like(image, 255))
        return view

    def clean_strip(self, top_rows: Array, height: int) -> CleanedImage | None:
        """Takes known residue out of the top rows of an image.

        It gives None if no skin is sure to be in them, so that only the rest of the image can tell.
        """
        return None if _is_faint(top_rows) else self._view(top_rows, height)[0]

    def _view(self, image: Array, height: int) -> tuple[CleanedImage, list[_Print]]:
        """The image less its residue, and the prints that left that."""
        shape = (height, image.shape[1])
        earlier = [each for each in self._prints if each.image.shape == shape]
        present, found = _Print.of(image, shape), {}
        for each in earlier:
            strongest = np.inf if each is self._background else _STRONGEST_RESIDUE
            copies = (
                _residue(present.detail, one, strongest) for one in _placements(present, each)
            )
            if copy := next(filter(None, copies), None):
                found[each] = copy
        if not found:
            return CleanedImage(
                image, shows_residue=False, is_doubtful=self._touches_to_cover > 0
            ), []
        rest = present.detail - sum(each.ridges for each in found.values())
        is_skin = _contrast(rest) > np.max([each.least_skin for each in found.values()], axis=0)
        rest *= cv2.blur(is_skin.astype(np.float32), _FEATHER)
        cleaned = image + (present.detail - rest) * present.light
        cleaned = np.clip(np.round(cleaned), 0, 255).astype(np.uint8)
        return CleanedImage(cleaned, shows_residue=True, is_doubtful=True), list(found)


def _placements(present: _Print, earlier: _Print) -> Iterator[Array]:
    """The earlier print's detail, laid where the present image copies it down to the pores.

    It is NaN beyond its edges. Skin never lands twice without some strain, but residue does.
    """
    product = (present.spectrum * earlier.spectrum.conj())[..., None].view(np.float32)
    surface = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT)
    if surface.max() <= _LEAST_PEAK * surface.std():
        return
    down, right = np.unravel_index(surface.argmax(), surface.shape)
    height, width = surface.shape
    # The transform wraps round, so a peak stands for four shifts. The least is the likeliest.
    shifts = [(x, y) for x in (right, right - width) for y in (down, down - height)]
    for x, y in sorted(shifts, key=lambda shift: np.hypot(*shift))[:2]:
        move, size = np.array([[1, 0, x], [0, 1, y]], np.float32), present.detail.shape[::-1]
        yield cv2.warpAffine(
            earlier.detail, move, size, flags=cv2.INTER_NEAREST, borderValue=np.nan
        )


def _residue(detail: Array, placed: Array, strongest: float) -> _Residue | None:
    """The residue of an earlier print in this detail, or None unless it shows as a fainter copy."""
    is_known, earlier = np.isfinite(placed), np.nan_to_num(placed)
    contrast, earlier_contrast = _contrast(detail * is_known), _contrast(earlier)
    slope = cv2.blur(detail * earlier, _WINDOW) / earlier_contrast**2
    is_residue = (
        (earlier_contrast > _LEAST_RIDGE_CONTRAST)
        & (slope * earlier_contrast > _LEAST_CORRELATION * contrast)
        & (contrast < strongest * earlier_contrast)
    )
    if np.count_nonzero(is_residue) < _LEAST_RESIDUE_PIXELS:
        return None
    strength = float(np.percentile(slope[is_residue], _HIGH_PERCENTILE))
    level = float(np.percentile((slope * earlier_contrast)[is_residue], _HIGH_PERCENTILE))
    least = np.where(is_known, _BARE_SHARE * strength * earlier_contrast, _UNKNOWN_MARGIN * level)
    return _Residue(np.clip(slope, 0, strength) * earlier, least)


def _contrast(detail: Array) -> Array:
    return np.asarray(np.sqrt(np.abs(cv2.blur(detail * detail, _WINDOW)) + _NOISE_CONTRAST**2))

"""Strangers and owners at a reader whose glass keeps a print, judged by the finger alone.

Every look that the door takes is counted, strips included. An attempt names one person, who is
enrolled from three impressions. The residue is laid on the full image, which is then cut to the
reader's window, so it need not lie where the door saw it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain, product

import cv2
import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array
from pulsegate.files.images import read_grey
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.fusion.rules import overall_threshold
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.traits.fingerprint import residue
from pulsegate.recognition.traits.fingerprint.dense import DenseFingerprint
from pulsegate.recognition.traits.fingerprint.strips import as_strip
from pulsegate.recognition.traits.template import Template
from pulsegate.settings import Settings
from pulsegate.sim.bench import WINDOWS
from pulsegate.sim.impressions import sensor_view, with_residue
from pulsegate_train.bench.report import table
from pulsegate_train.bench.samples import TEST_SETS
from pulsegate_train.workspace import Workspace

_ENROLLED = 3  # a finger's first impressions
_EARLIER_VISITORS = 20
_STRENGTHS = (0.15, 0.3, 0.45, 0.6)
# The rows and columns that the stranger covers, as shares of the image, and how hard they press.
_TOUCHES = {
    "top half": ((0, 0.5), (0, 1), 1.0),
    "bottom half": ((0.5, 1), (0, 1), 1.0),
    "left half": ((0, 1), (0, 0.5), 1.0),
    "top third": ((0, 0.35), (0, 1), 1.0),
    "all, lightly": ((0, 1), (0, 1), 0.3),
}
_MOST_SHIFT_PIXELS, _MOST_TURN_DEGREES = 4, 2  # of a finger that lands in nearly the same place
_THRESHOLD = overall_threshold(Settings().false_grant_rate, people=1)
_UNGUARDED = "No defence"


@dataclass(frozen=True)
class _Door:
    matcher: DenseFingerprint
    window: tuple[int, int]
    references: list[Template]
    used_glass: residue.Glass  # of a door that has been running for a while

    def grants(self, image: Array, earlier: Sequence[Array]) -> bool:
        """Whether the image opens the door after the `earlier` ones; with none, after a start."""
        glass = copy(self.used_glass) if earlier else residue.Glass()
        for each in earlier:
            glass.clean(sensor_view(each, self.window))
        return self._any_passes(self._looks(glass, sensor_view(image, self.window)))

    def grants_unguarded(self, image: Array) -> bool:
        view = sensor_view(image, self.window)
        tops = (view[:rows] for rows in self.matcher.strip_rows(len(view)))
        strips = filter(None, (template_or_none(self.matcher, top) for top in tops))
        whole = filter(None, [template_or_none(self.matcher, view)])
        return self._any_passes(chain(map(as_strip, strips), whole))

    def _any_passes(self, looks: Iterator[Template]) -> bool:
        evidence = (self.matcher.evidence(look, self.references) for look in looks)
        return any(best_of(each, len(each)).max() >= _THRESHOLD for each in evidence)

    def _looks(self, glass: residue.Glass, view: Array) -> Iterator[Template]:
        for rows in self.matcher.strip_rows(len(view)):
            strip = glass.clean_strip(view[:rows], len(view))
            if strip and (template := template_or_none(self.matcher, strip.image)):
                yield strip.guard(as_strip(template))
        whole = glass.clean(view)
        if template := template_or_none(self.matcher, whole.image):
            yield whole.guard(template)


def run(workspace: Workspace, sets: Sequence[str] = TEST_SETS) -> None:
    matcher, rng = DenseFingerprint(workspace.models()), np.random.default_rng(0)
    strangers: dict[str, list[dict[str, bool]]] = defaultdict(list)
    owners: dict[str, list[dict[str, bool]]] = defaultdict(list)
    for name in sets:
        folders = sorted(workspace.data.glob(f"fingerprint/{name}/*/"))
        fingers = [[read_grey(path) for path in sorted(each.iterdir())] for each in folders]
        fingers = [each for each in fingers if len(each) > _ENROLLED + 1]
        for number, own in enumerate(fingers[: workspace.scaled(len(fingers))]):
            others = [image for each in fingers if each is not own for image in each]
            reader = list(WINDOWS)[number % len(WINDOWS)]
            views = [sensor_view(image, WINDOWS[reader]) for image in own[:_ENROLLED]]
            templates = [template_or_none(matcher, view) for view in views]
            door = _Door(matcher, WINDOWS[reader], list(filter(None, templates)), residue.Glass())
            for each in rng.choice(len(others), _EARLIER_VISITORS, replace=False):
                door.used_glass.clean(sensor_view(others[each], door.window))
            for strength, touch in product(_STRENGTHS, _TOUCHES):
                granted = _stranger(rng, door, own, others, strength, touch)
                for row in ("All", f"Strength {strength}", touch, reader, f"{strength}, {touch}"):
                    strangers[row].append(granted)
            for row, denied in _owner(rng, door, own[_ENROLLED:], others):
                owners[row].append(denied)
    _counts("Strangers granted as the person who left the residue", strangers)
    _counts("Owners denied", owners)


def _stranger(
    rng: Generator, door: _Door, own: list[Array], others: list[Array], strength: float, touch: str
) -> dict[str, bool]:
    """Whether a stranger is granted on glass that bears the owner's print, at each kind of door.

    The residue may be of a print that was enrolled, as it is after an enrolment.
    """
    last = own[rng.integers(len(own))]
    finger, between = (others[each] for each in rng.choice(len(others), 2, replace=False))
    *spans, pressure = _TOUCHES[touch]
    (top, bottom), (left, right) = (np.transpose(spans) * finger.shape).T.astype(int)
    pressed = np.full_like(finger, 255)
    pressed[top:bottom, left:right] = 255 - pressure * (255 - finger[top:bottom, left:right])
    image = with_residue(pressed, last, strength)
    # Half of the time another person has come between the two.
    seen = [last, between] if rng.random() < 0.5 else [last]
    return {
        _UNGUARDED: door.grants_unguarded(image),
        "Running door": door.grants(image, seen),
        "After a restart": door.grants(image, ()),
    }


def _owner(
    rng: Generator, door: _Door, own: list[Array], others: list[Array]
) -> Iterator[tuple[str, dict[str, bool]]]:
    for image, earlier in zip(own, own[-1:] + own[:-1], strict=True):
        stranger, strength = others[rng.integers(len(others))], rng.choice(_STRENGTHS)
        again = _nudged(rng, image)
        cases = {
            "Clean glass": (image, earlier),
            "Clean glass, nearly the same place": (again, image),
            "Own residue, nearly the same place": (with_residue(again, image, strength), image),
            "A stranger's residue": (with_residue(image, stranger, strength), stranger),
        }
        for row, (shown, last) in cases.items():
            unguarded, guarded = door.grants_unguarded(shown), door.grants(shown, [last])
            denied = {_UNGUARDED: not unguarded, "Running door": not guarded}
            yield row, denied | {"After a restart": not door.grants(shown, ())}


def _nudged(rng: Generator, image: Array) -> Array:
    """The same impression, barely moved, which is more like its own residue than any real touch."""
    height, width = image.shape
    turn = rng.uniform(-_MOST_TURN_DEGREES, _MOST_TURN_DEGREES)
    move: Array = cv2.getRotationMatrix2D((width / 2, height / 2), turn, 1)
    move[:, 2] += rng.uniform(-_MOST_SHIFT_PIXELS, _MOST_SHIFT_PIXELS, 2)
    return cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _counts(title: str, results: dict[str, list[dict[str, bool]]]) -> None:
    columns = list(next(iter(results.values()))[0])
    rows = [
        [row, len(tries), *(sum(each[column] for each in tries) for column in columns)]
        for row, tries in sorted(results.items())
    ]
    table(title, ["Case", "Attempts", *columns], rows)

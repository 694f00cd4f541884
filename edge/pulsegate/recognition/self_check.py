"""Compares a door's own people, who are strangers to each other, to test a trait's calibration."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.gallery import Gallery, supervised
from pulsegate.recognition.references import Reference
from pulsegate.recognition.tightening import (
    Measurement,
    Tightening,
    fit_tightening,
    match_too_often,
)
from pulsegate.recognition.traits.ecg.matcher import OWNERSHIP, EcgMatcher

MOST_PEOPLE = 100
MOST_COMPARISONS = 1000  # for each scale of evidence
_MOST_TEMPLATES = 3  # of one person, in a roster that is small enough
# An attempt takes the best of several looks at a heart, and a template is only one look.
_WORTH_OF_MORE_LOOKS = 0.15  # in evidence


@dataclass(frozen=True)
class ScaleCheck:
    """What was measured on one scale of evidence, and the tightening that it calls for, if any."""

    measurement: Measurement
    tightening: Tightening | None


def sample_of(people: Sequence[str]) -> list[str]:
    """Those who are compared. Half are the newest, who were enrolled on today's sensors."""
    if len(people) <= MOST_PEOPLE:
        return list(people)
    half = MOST_PEOPLE // 2
    earlier = np.linspace(0, len(people) - half - 1, half).astype(int)
    return [*(people[row] for row in earlier), *people[-half:]]


def check_trait(
    gallery: Gallery, trait: str, give_way: Callable[[], object] = lambda: None
) -> dict[str, ScaleCheck]:
    """Checks each scale of the trait. `give_way` is called before each pair of people."""
    pipeline, held = gallery.pipeline, []
    matchers, matcher = pipeline.matchers_by_version[trait], pipeline.matchers[trait]
    for person in sample_of(gallery.people):
        give_way()
        if references := _newest_references(gallery, person, trait):
            held.append(references)
    pairs = list(islice(_neighbours(held), MOST_COMPARISONS))
    # A person's hearts differ too little for more of them to show anything new.
    affordable = math.isqrt(MOST_COMPARISONS // max(len(pairs), 1))
    templates_each = min(affordable, _MOST_TEMPLATES) if matcher.unique else 1
    identity, ownership, bare_ownership = np.full((3, len(held), len(held)), np.nan)
    singles = [np.zeros(0)]
    for pair in pairs:
        give_way()
        mine, theirs = ([each.template for each in held[row][:templates_each]] for row in pair)
        maker = matchers[held[pair[0]][0].version]
        singles.append(np.concatenate([maker.evidence(probe, theirs) for probe in mine]))
        identity[pair] = best_of(singles[-1].max(), len(singles[-1]))
        if isinstance(maker, EcgMatcher):
            ownership[pair] = maker.ownership(mine, theirs[0], gallery.excess_heart_likeness)
            bare_ownership[pair] = maker.ownership(mine, theirs[0], 0)
    samples = max(len(gallery.people) - MOST_PEOPLE, 0) + 1  # Each enrolment has drawn another.
    is_faulty = match_too_often(identity, samples)
    checks = {pipeline.scale(trait): _check(identity, np.concatenate(singles), is_faulty)}
    if isinstance(matcher, EcgMatcher):
        # The allowance for alike hearts shrinks when people are erased, so the fit leaves it out.
        ownership += _WORTH_OF_MORE_LOOKS
        is_faulty = is_faulty or match_too_often(ownership, samples)
        checks[OWNERSHIP] = _check(ownership, bare_ownership + _WORTH_OF_MORE_LOOKS, is_faulty)
    return checks


def _check(by_pair: Array, to_fit: Array, is_faulty: bool) -> ScaleCheck:
    return ScaleCheck(Measurement.of(by_pair), fit_tightening(to_fit) if is_faulty else None)


def _newest_references(gallery: Gallery, person: str, trait: str) -> list[Reference]:
    """The newest come first, and all are of one version. A learned one may be an intruder's."""
    references = list(filter(supervised, gallery.references(person, trait)))[::-1]
    return [each for each in references if each.version == references[0].version][:_MOST_TEMPLATES]


def _neighbours(held: Sequence[Sequence[Reference]]) -> Iterator[tuple[int, int]]:
    """Every pair that can be compared. Those enrolled close in time, on one sensor, come first."""
    for distance in range(1, len(held)):
        for row in range(len(held) - distance):
            if held[row][0].version == held[row + distance][0].version:
                yield row, row + distance

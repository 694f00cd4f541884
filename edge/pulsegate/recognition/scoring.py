"""Scores every pair of a set of samples."""

from collections.abc import Iterator, Sequence
from typing import Any

from pulsegate.errors import PoorSampleError
from pulsegate.recognition.traits.matcher import Matcher
from pulsegate.recognition.traits.template import Template


def template_or_none(trait: Matcher[Any], sample: object) -> Template | None:
    try:
        return trait.extract(sample)
    except PoorSampleError:
        return None


def pair_scores(
    trait: Matcher[Any], templates: Sequence[Template | None]
) -> Iterator[tuple[int, int, float | None]]:
    """Each unordered pair's indices and score, which is None where a sample was refused."""
    for first, probe in enumerate(templates):
        later = range(first + 1, len(templates))
        usable = {index: template for index in later if (template := templates[index])}
        scores = {}
        if probe and usable:
            found = trait.compare(probe, list(usable.values()))
            scores = dict(zip(usable, found.tolist(), strict=True))
        for second in later:
            yield first, second, scores.get(second)

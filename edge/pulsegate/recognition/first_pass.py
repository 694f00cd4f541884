"""One trait's first pass over a gallery. After a change, only the changed are indexed anew."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.matcher import Index, Matcher
from pulsegate.recognition.traits.template import Template

RESCORED_PEOPLE = 64  # the index's best, where a trait has a closer second look
_MOST_PARTS = 4
_LEAST_UNCHANGED_SHARE = 0.75  # A part with fewer of its people unchanged is indexed anew.
_GONE = -1  # the row of someone who has left or changed since their part was built

TemplatesOf = Callable[[str], Sequence[Template]]  # one person's
Indexed = Callable[[Sequence[str]], Iterable[Sequence[Template]]]  # what an index takes of each


@dataclass(frozen=True)
class _Part:
    index: Index
    entries: list[tuple[str, int]]  # each person's id, and the revision of their templates
    counts: Array  # of each one's templates in the index


class FirstPass:
    def __init__(
        self,
        matcher: Matcher[Any],
        revisions: Mapping[str, int],
        indexed: Indexed,
        earlier: "FirstPass | None",
    ) -> None:
        """It keeps no way back to its gallery, so a replaced gallery is freed at once."""
        self._matcher, self._people = matcher, list(revisions)
        self._parts: list[tuple[_Part, Array]] = []  # each with its people's rows
        if not (matcher.rescores and len(revisions) <= RESCORED_PEOPLE):
            earlier_parts = [part for part, _ in earlier._parts] if earlier else []
            self._index_all(revisions, indexed, earlier_parts)

    def ranks(self, probe: Template, templates: TemplatesOf) -> Array:
        """Each person's place, from 1."""
        scores = np.full(len(self._people) + 1, -np.inf)  # The last is for those who are _GONE.
        for part, rows in self._parts:
            _note_best(scores, rows, part.counts, part.index(probe))
        if self._matcher.rescores:
            best = lowest(-scores[:-1], RESCORED_PEOPLE)
            return ranks_of(self._rescore(probe, templates, best))
        return ranks_of(scores[:-1])

    def _rescore(self, probe: Template, templates: TemplatesOf, rows: Array) -> Array:
        held = [templates(self._people[row]) for row in rows.tolist()]
        found = self._matcher.rescore(probe, [one for several in held for one in several])
        scores = np.full(len(self._people), -np.inf)
        _note_best(scores, rows, np.array([len(several) for several in held], int), found)
        return scores

    def _index_all(
        self, revisions: Mapping[str, int], indexed: Indexed, earlier: list[_Part]
    ) -> None:
        row_of = dict(zip(revisions.items(), range(len(revisions)), strict=True))
        is_left_out = np.ones(len(revisions) + 1, bool)
        for part in sorted(earlier, key=lambda part: -len(part.entries)):
            rows = np.fromiter(map(row_of.get, part.entries, repeat(_GONE)), int)
            is_worth_keeping = np.sum(rows != _GONE) > _LEAST_UNCHANGED_SHARE * len(rows)
            if is_worth_keeping and len(self._parts) < _MOST_PARTS - 1:
                self._parts.append((part, rows))
                is_left_out[rows] = False
        # Small parts are merged as they pile up, so that each person is indexed only a few times.
        while self._parts and len(self._parts[-1][1]) <= is_left_out[:-1].sum():
            is_left_out[self._parts.pop()[1]] = True
        fresh = list(compress(row_of, is_left_out.tolist()))
        if fresh or not self._parts:
            self._parts.append((self._build(fresh, indexed), np.flatnonzero(is_left_out[:-1])))

    def _build(self, entries: list[tuple[str, int]], indexed: Indexed) -> _Part:
        counts: list[int] = []

        def references() -> Iterator[Template]:
            for several in indexed([person for person, _ in entries]):
                counts.append(len(several))
                yield from several

        return _Part(self._matcher.index(references()), entries, np.array(counts, int))


def ranks_of(scores: Array) -> Array:
    """Each score's place, from 1 for the highest. Ties all take the last of their places."""
    order = np.argsort(scores)
    ranks, ascending = np.empty(len(scores), int), scores[order]
    ranks[order] = len(scores) - np.searchsorted(ascending, ascending)
    return ranks


def lowest(values: Array, count: int) -> Array:
    """The rows of the lowest values, without sorting them all. Of equal ones, the first."""
    if len(values) <= count:
        return np.arange(len(values))
    rows = np.flatnonzero(values <= np.partition(values, count)[count])
    return np.asarray(rows[np.argsort(values[rows], kind="stable")[:count]])


def _note_best(scores: Array, rows: Array, counts: Array, found: Array) -> None:
    """Gives each row the best score of its templates, which follow each other in `found`."""
    has_any = counts > 0
    firsts = np.cumsum(counts) - counts
    scores[rows[has_any]] = np.maximum.reduceat(found, firsts[has_any])

"""The enrolled people as matching needs them. Only the first-pass indexes stay in memory."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pulsegate.arrays import Array
from pulsegate.calibration import best_of
from pulsegate.store.database import Store
from pulsegate.store.records import Person
from pulsegate.traits.base import Index, Trait
from pulsegate.traits.template import Template

NOMINEES = 10  # people that one trait puts forward for a full comparison
_JOINT_NOMINEES = 6  # and those that do fairly well on several


class Roster:
    """Who was enrolled at one moment."""

    def __init__(self, store: Store, traits: Mapping[str, Trait[Any]]) -> None:
        self._store, self._traits = store, traits
        self.revision = store.roster_revision()
        self.people = store.people()
        self._indexes: dict[str, tuple[Index | None, Array]] = {}

    def templates(self, person: Person, trait: str) -> list[Template]:
        return self._store.templates(person, trait, self._traits[trait].version)

    def evidence(self, trait: str, probe: Template, people: Sequence[Person]) -> Array:
        """For each person, the best of their templates, less what several tries are worth."""
        matcher = self._traits[trait]
        references = [self.templates(person, trait) for person in people]
        counts = np.array([len(several) for several in references], int)
        scores = matcher.compare(probe, [each for several in references for each in several])
        best = np.zeros(len(people))
        np.maximum.at(best, np.repeat(np.arange(len(people)), counts), matcher.calibration(scores))
        return best_of(best, counts * matcher.looks)

    def ranks(self, trait: str, probe: Template) -> Array | None:
        """Each person's place, from 1, in the trait's first pass; None if it has none."""
        index, owners = self.index(trait)
        if index is None:
            return None
        best = np.full(len(self.people), -np.inf)
        np.maximum.at(best, owners, index(probe))
        return np.asarray(len(best) - np.searchsorted(np.sort(best), best))  # ties rank last

    def nominees(self, rankings: Sequence[Array]) -> list[Person]:
        if len(self.people) <= NOMINEES:
            return self.people
        chosen = [np.argsort(ranks, kind="stable")[:NOMINEES] for ranks in rankings]
        if len(rankings) > 1:
            chosen.append(np.argsort(np.log(rankings).sum(axis=0))[:_JOINT_NOMINEES])
        return [self.people[row] for row in sorted({row for rows in chosen for row in rows})]

    def index(self, trait: str) -> tuple[Index | None, Array]:
        """The first pass, and the person's row for each template in it. Built on first use."""
        if trait not in self._indexes:
            owners: list[int] = []

            def references() -> Iterator[Template]:
                for row, person in enumerate(self.people):
                    for template in self.templates(person, trait):
                        owners.append(row)
                        yield template

            self._indexes[trait] = self._traits[trait].index(references()), np.array(owners, int)
        return self._indexes[trait]

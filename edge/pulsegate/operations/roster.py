"""The enrolled people as matching needs them. Only the first-pass indexes stay in memory."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pulsegate.arrays import Array
from pulsegate.operations.first_pass import FirstPass
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.traits.matcher import Matcher
from pulsegate.recognition.traits.template import Template
from pulsegate.store.database import Store
from pulsegate.store.records import DURESS, Person

NOMINEES = 10  # people that one trait puts forward for a full comparison
_JOINT_NOMINEES = 6  # and those that do fairly well on several


class Roster:
    """Who was enrolled at one moment."""

    def __init__(
        self, store: Store, traits: Mapping[str, Matcher[Any]], earlier: "Roster | None" = None
    ) -> None:
        self._store, self._traits = store, {**traits, DURESS: traits["fingerprint"]}
        with store.transaction("DEFERRED"):
            self.revision, self._revisions = store.roster_revision(), store.revisions()
        self.people = list(self._revisions)
        self._passes: dict[str, FirstPass] = {}
        self._earlier: dict[str, FirstPass] = earlier._earlier | earlier._passes if earlier else {}

    def templates(self, person: Person, trait: str) -> list[Template]:
        """A duress finger is one of the person's fingers."""
        return _templates(self._store, self._traits[trait], trait, person)

    def evidence(self, trait: str, probe: Template, people: Sequence[Person]) -> Array:
        """For each person, the best of their templates, less what several tries are worth."""
        return self._best(trait, probe, [self.templates(person, trait) for person in people])

    def ordinary(self, probe: Template, person: Person) -> float:
        """The evidence for the person's fingers other than their duress finger."""
        fingers = self._store.templates(person, "fingerprint", self._traits[DURESS].version)
        return float(self._best("fingerprint", probe, [fingers])[0])

    def ranks(self, trait: str, probe: Template) -> Array | None:
        """Each person's place, from 1, in the trait's first pass; None if it has none."""
        return self.index(trait).ranks(probe)

    def nominees(self, rankings: Sequence[Array]) -> list[Person]:
        if len(self.people) <= NOMINEES:
            return self.people
        chosen = [np.argsort(ranks, kind="stable")[:NOMINEES] for ranks in rankings]
        if len(rankings) > 1:
            chosen.append(np.argsort(np.log(rankings).sum(axis=0))[:_JOINT_NOMINEES])
        return [self.people[row] for row in sorted({row for rows in chosen for row in rows})]

    def index(self, trait: str) -> FirstPass:
        """Built on first use."""
        if trait not in self._passes:
            matcher = self._traits[trait]
            templates = partial(_templates, self._store, matcher, trait)
            earlier = self._earlier.pop(trait, None)
            self._passes[trait] = FirstPass(matcher, templates, self._revisions, earlier)
        return self._passes[trait]

    def _best(self, trait: str, probe: Template, references: Sequence[list[Template]]) -> Array:
        matcher = self._traits[trait]
        counts = np.array([len(several) for several in references], int)
        scores = matcher.compare(probe, [each for several in references for each in several])
        best = np.zeros(len(references))
        np.maximum.at(best, np.repeat(np.arange(len(best)), counts), matcher.calibration(scores))
        return best_of(best, counts * matcher.looks)


def _templates(store: Store, matcher: Matcher[Any], trait: str, person: Person) -> list[Template]:
    kept_as = (trait, DURESS) if trait == "fingerprint" else (trait,)
    return [each for name in kept_as for each in store.templates(person, name, matcher.version)]

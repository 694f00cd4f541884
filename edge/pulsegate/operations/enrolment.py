"""Enrols a person, or adds to one, all or nothing."""

from collections.abc import Mapping, Sequence

import numpy as np

from pulsegate.calibration import best_of
from pulsegate.errors import InputError, PoorSampleError
from pulsegate.fusion.rules import TRAITS
from pulsegate.liveness.gate import MAX_SECONDS, Gate
from pulsegate.operations.recogniser import Recogniser
from pulsegate.operations.roster import Roster
from pulsegate.store.records import Person
from pulsegate.traits.ecg.signal import Recording
from pulsegate.traits.template import Template

MAX_TEMPLATES = 20  # for one trait of one person
_SAME_PERSON = 3.5  # evidence, after allowing for the size of the roster
_PLAUSIBLE = 1.5
_SCAN_BLOCK = 200  # people whose templates are in memory together
_GATE_STARTS = (0, 4, 8, 12)


class Enrolment:
    """Starting one records the consent. Nothing else is stored before `commit`."""

    def __init__(self, recogniser: Recogniser, name: str, source: str) -> None:
        self._recogniser, self._source = recogniser, source
        known = recogniser.store.find(name)
        self.person, self.is_new = known or Person.new(name), known is None
        self.templates: dict[str, list[Template]] = {}
        recogniser.store.log("consent", self.person, source, "")

    def add(self, trait: str, sample: object) -> None:
        """Raises PoorSampleError, with a hint, for a sample that is not good enough."""
        matcher = self._recogniser.traits[trait]
        template = matcher.extract(sample)
        if isinstance(sample, Recording) and not self._is_live(sample):
            raise PoorSampleError(f"no live heartbeat; {template.hint}")
        if template.quality < matcher.fair_quality:
            raise PoorSampleError(template.hint)
        self.templates.setdefault(trait, []).append(template)

    def commit(self) -> dict[str, object]:
        """Reports who was enrolled, and how many templates of each trait were added."""
        store, traits = self._recogniser.store, self._recogniser.traits
        versions = {trait: traits[trait].version for trait in self.templates}
        # The checks can be slow, so they run outside the transaction, and again if overtaken.
        while True:
            roster = self._recogniser.roster()
            self._check(roster)
            with store.transaction():
                if store.roster_revision() == roster.revision:
                    store.add(self.person, self.templates, versions, self._source)
                    break
        added = {trait: len(several) for trait, several in self.templates.items()}
        return {"person": self.person.name, "added": added}

    def _is_live(self, recording: Recording) -> bool:
        windows = (recording.between(start, start + MAX_SECONDS) for start in _GATE_STARTS)
        return any(Gate(self._recogniser.models).judge(window).live for window in windows)

    def _check(self, roster: Roster) -> None:
        name = self.person.name
        if self._recogniser.store.find(name) != (None if self.is_new else self.person):
            raise InputError(f"{name!r} was enrolled or erased meanwhile; enrol again")
        missing = [trait for trait in TRAITS if trait not in self.templates]
        if self.is_new and missing:
            raise InputError(f"a new person needs a sample of each trait; no {missing[0]} given")
        for trait, several in self.templates.items():
            if len(several) + len(roster.templates(self.person, trait)) > MAX_TEMPLATES:
                raise InputError(f"a person may have at most {MAX_TEMPLATES} {trait} samples")
            if self._recogniser.traits[trait].unique:
                for template in several:
                    self._refuse_duplicate(roster, trait, template)
        if not self.is_new and not missing and not _resembles(roster, self.person, self.templates):
            raise InputError(f"no sample is like those of {name!r}; a namesake needs another name")

    def _refuse_duplicate(self, roster: Roster, trait: str, template: Template) -> None:
        ranks = roster.ranks(trait, template)
        suspects = roster.people if ranks is None else roster.nominees([ranks])
        others = [person for person in suspects if person != self.person]
        for start in range(0, len(others), _SCAN_BLOCK):
            block = others[start : start + _SCAN_BLOCK]
            evidence = best_of(roster.evidence(trait, template, block), len(roster.people))
            if evidence.max() >= _SAME_PERSON:
                owner = block[int(np.argmax(evidence))].name
                raise InputError(f"this {trait} belongs to {owner!r}, who is already enrolled")


def _resembles(roster: Roster, person: Person, templates: Mapping[str, Sequence[Template]]) -> bool:
    return any(
        best_of(roster.evidence(trait, template, [person]), len(several))[0] >= _PLAUSIBLE
        for trait, several in templates.items()
        for template in several
    )

"""Enrols a person, or adds to one, all or nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pulsegate.errors import InputError, PoorSampleError
from pulsegate.operations.attempt import CLEAR_MATCH
from pulsegate.operations.recogniser import Recogniser
from pulsegate.operations.roster import Roster
from pulsegate.operations.trial_records import count_enrolment, keep_enrolment
from pulsegate.operations.waiver import check_waiver, waiver_outlook
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.fusion.modes import MODE_TRAITS
from pulsegate.recognition.liveness.gate import MAX_SECONDS, Gate
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.template import Template
from pulsegate.store.records import DURESS, Person

MAX_TEMPLATES = 20  # for one trait of one person
_SAME_PERSON = 3.5  # evidence, after allowing for the size of the roster
_PLAUSIBLE = 1.5
_MOST_SCANNED = 200  # the latest people, for a trait that has no first pass
_GATE_STARTS = (0, 4, 8, 12)


class Enrolment:
    """Starting one records the consent. Nothing else is stored before `commit`."""

    def __init__(
        self, recogniser: Recogniser, name: str, source: str, waived: str | None = None
    ) -> None:
        """`waived` is a trait that the person cannot give."""
        self._recogniser, self._source, store = recogniser, source, recogniser.store
        store.refuse_if_member()
        self._known = store.find(name)
        self.person = self._known or Person.new(name)
        entry = store.directory.entry(self.person.id) if self._known else None
        self.held = entry.samples if entry else {}
        self.waived = waived or (entry.waived if entry else None)
        if waived:
            check_waiver(waived, recogniser.settings, self.held)
        self.templates: dict[str, list[Template]] = {}
        self._samples: dict[str, list[object]] = {}  # stored only for a trial, with consent
        with store.transaction():
            store.log("consent", self.person, source, "")
            if not self.held:
                count_enrolment(store, made=False)

    @property
    def needed(self) -> list[str]:
        return [trait for trait in self._recogniser.settings.traits if trait != self.waived]

    def add(self, trait: str, sample: object) -> None:
        """Raises PoorSampleError, with a hint, for a sample that is not good enough."""
        matcher = self._recogniser.traits[matched_as(trait)]
        template = matcher.extract(sample)
        if isinstance(sample, Recording) and not self._is_live(sample):
            raise PoorSampleError(f"no live heartbeat; {template.hint}")
        if template.quality < matcher.fair_quality:
            raise PoorSampleError(template.hint)
        self.templates.setdefault(trait, []).append(template)
        self._samples.setdefault(trait, []).append(sample)

    def commit(self, is_addition: bool = False) -> dict[str, Any]:
        """Reports who was enrolled, and how many templates of each trait were added.

        A whole set of samples for a known name may be a namesake's, unless `is_addition`.
        """
        store, traits = self._recogniser.store, self._recogniser.traits
        versions = {trait: traits[matched_as(trait)].version for trait in self.templates}
        waived = None if self.waived in self.templates else self.waived
        # The checks can be slow, so they run outside the transaction, and again if overtaken.
        while True:
            roster = self._recogniser.roster()
            self._check(roster, is_addition)
            with store.transaction():
                if store.roster_revision() == roster.revision:
                    store.add(self.person, self.templates, versions, self._source, waived)
                    keep_enrolment(store, self.person, self._samples)
                    if not self.held:
                        count_enrolment(store, made=True)
                    break
        added = {trait: len(several) for trait, several in self.templates.items()}
        report: dict[str, object] = {"person": self.person.name, "added": added}
        if waived:
            report["waiver"] = waiver_outlook(store, self.person)
        return report

    def _is_live(self, recording: Recording) -> bool:
        windows = (recording.between(start, start + MAX_SECONDS) for start in _GATE_STARTS)
        return any(Gate(self._recogniser.models).judge(window).live for window in windows)

    def _check(self, roster: Roster, is_addition: bool) -> None:
        name = self.person.name
        if self._recogniser.store.find(name) != self._known:
            raise InputError(f"{name!r} was enrolled or erased meanwhile; enrol again")
        missing = [trait for trait in self.needed if trait not in self.templates]
        fits_another_mode = any(
            len(traits) > 1 and set(traits) <= self.templates.keys()
            for traits in MODE_TRAITS.values()
        )
        if missing and not self.held and not fits_another_mode:
            raise InputError(
                f"a new person needs a sample of each trait; no {missing[0]} given"
                " (see --waive, or --mode for a mode that takes other traits)"
            )
        for trait, several in self.templates.items():
            if len(several) + len(roster.templates(self.person, trait)) > MAX_TEMPLATES:
                raise InputError(f"a person may have at most {MAX_TEMPLATES} {trait} samples")
            if self._recogniser.traits[matched_as(trait)].unique:
                for template in several:
                    self._refuse_duplicate(roster, matched_as(trait), template)
        self._keep_duress_apart(roster)
        is_whole_set = self.held and not missing and not is_addition
        if is_whole_set and not _resembles(roster, self.person, self.templates):
            raise InputError(
                f"no sample is like those of {name!r}; give a namesake another name,"
                " or add one sample that is known"
            )

    def _refuse_duplicate(self, roster: Roster, trait: str, template: Template) -> None:
        ranks = roster.ranks(trait, template)
        suspects = roster.people[-_MOST_SCANNED:] if ranks is None else roster.nominees([ranks])
        others = [person for person in suspects if person != self.person]
        evidence = best_of(roster.evidence(trait, template, others), len(roster.people))
        if evidence.max(initial=0) >= _SAME_PERSON:
            owner = others[int(np.argmax(evidence))].name
            raise InputError(f"this {trait} belongs to {owner!r}, who is already enrolled")

    def _keep_duress_apart(self, roster: Roster) -> None:
        matcher, store = self._recogniser.traits["fingerprint"], self._recogniser.store
        for kind, other in ((DURESS, "fingerprint"), ("fingerprint", DURESS)):
            others = store.templates(self.person, other, matcher.version)
            others += self.templates.get(other, [])
            for template in self.templates.get(kind, []) if others else ():
                evidence = matcher.calibration(matcher.compare(template, others))
                if best_of(evidence, len(others)).max() >= CLEAR_MATCH:
                    raise InputError("the duress finger must not be one that they use every day")


def matched_as(trait: str) -> str:
    return "fingerprint" if trait == DURESS else trait


def _resembles(roster: Roster, person: Person, templates: Mapping[str, Sequence[Template]]) -> bool:
    return any(
        best_of(roster.evidence(trait, template, [person]), len(several))[0] >= _PLAUSIBLE
        for trait, several in templates.items()
        for template in several
    )

"""One attempt: gathers probes as they come, and gives a match as soon as the rules allow."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from itertools import compress

import numpy as np

from pulsegate.arrays import Array
from pulsegate.prompts import Prompt, as_hint
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.duress import signals_duress, strip_settles_duress
from pulsegate.recognition.fusion.fuser import Pairing, Step
from pulsegate.recognition.fusion.rules import (
    evidence_beside_a_pin,
    evidence_of_ownership,
    is_assured,
    overall_threshold,
    passes_with_pin,
)
from pulsegate.recognition.gallery import SHORTLIST, Gallery
from pulsegate.recognition.heartbeat import Heartbeat
from pulsegate.recognition.match import PIN, Assurance, Claim, Match
from pulsegate.recognition.pipeline import Probe
from pulsegate.recognition.traits.catalogue import FINGER, HEART, TRAITS
from pulsegate.recognition.traits.ecg.matcher import EcgMatcher
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.fingerprint import residue

CLEAR_MATCH = 3.0  # evidence from one trait, after allowing for the size of the gallery
_STRIP_SHORTLIST = 3  # A strip that is good enough to match its owner also ranks them first.


class Attempt:
    def __init__(
        self,
        gallery: Gallery,
        claim: Claim | None = None,
        barred: Container[str] = (),
        assurance: Assurance = Assurance.STANDARD,
    ) -> None:
        """Those who are `barred` are never matched, so the time taken tells a thief nothing."""
        self.gallery, self.claim, self._barred = gallery, claim, barred
        self._pipeline, self.assurance = gallery.pipeline, assurance
        self._check_pin: Callable[[str], bool] | None = None
        self._pin_guess: Claim | None = None
        self._eligible = 1 if claim else len(gallery.people)
        self._threshold = overall_threshold(self._pipeline.false_grant_rate, self._eligible or 1)
        self._probes: dict[str, list[Probe]] = {trait: [] for trait in self._pipeline.traits}
        self._strips: list[Probe] = []
        self._previews: dict[str, Probe] = {}
        self._hints: dict[str, Prompt] = {trait: TRAITS[trait].prompt for trait in self._probes}
        self.heartbeat = Heartbeat(self._pipeline)

    def offer(self, trait: str, probe: Probe | None) -> None:
        """Probes beyond the trait's looks are ignored: the calibration allows for no more."""
        if trait not in self._probes or not probe:
            return
        self._hints[trait] = as_hint(probe.hint)
        if probe.template and len(self._probes[trait]) < self._pipeline.matchers[trait].looks:
            self.gallery.prepare(trait, probe)
            self._probes[trait].append(probe)

    def offer_strip(self, probe: Probe) -> None:
        """The top of the print that is still arriving. It is part of that print's one look."""
        self._strips.append(probe)

    def preview(self, trait: str, probe: Probe) -> None:
        """An early probe, which puts candidates forward and is no evidence itself."""
        self._previews[trait] = probe

    def offer_samples(self, samples: Mapping[str, Sequence[object]]) -> None:
        """Samples that are all at hand, by trait."""
        for trait, several in samples.items():
            if several and isinstance(several[0], Recording):
                self.heartbeat.hear(several[0])
                self.offer(trait, self.heartbeat.probe())
            elif trait in self._probes:
                for probe in self._pipeline.best_probes(trait, several):
                    self.offer(trait, probe)

    def conclude(self) -> Match:
        match = self.decide(awaited=())
        assert match is not None
        return match

    def decide(self, awaited: Collection[str]) -> Match | None:
        """None means go on. `awaited` names the traits that may yet bring a probe."""
        liveness = self.heartbeat.verdict
        if not self.gallery.people:
            return Match(live=liveness.live, gallery_is_empty=True)
        # This runs before the gate has passed too, so that the work hides behind the wait.
        step, person = self._try_best_of_strips(awaited)
        if not person:
            step, person = self._best_candidate(self._unbarred_candidates(), awaited)
        live = liveness.live or bool(person and self._is_known_heart(person))
        if self._pipeline.needs_pulse and not live:
            return None if HEART in awaited else Match(no_pulse=liveness.reason)
        if person:
            # No match comes before the finger that may be a call for help.
            if FINGER in awaited and not strip_settles_duress(self.gallery, self._strips, person):
                return None
            return Match(person, live, factors=self.factors(person))
        if step is Step.GO_ON or self._may_find_others(awaited) or self._must_hear_all(awaited):
            return None
        return Match(live=liveness.live, hints=self._hints_for_denial(awaited))

    @property
    def takes_a_pin(self) -> bool:
        """Whether a PIN could still be offered. An attempt has one guess."""
        has_had_one = self._check_pin or (self.claim and self.claim.has_pin)
        return self.assurance is not Assurance.HIGH and not has_had_one

    def offer_pin(self, check: Callable[[str], bool]) -> None:
        """A PIN that was typed with no ID, or after it. `check` says whether it is a person's.

        It is checked against one person only: the first whom it would let in.
        """
        if self.takes_a_pin:
            self._check_pin = check

    @property
    def pin_guess(self) -> Claim | None:
        """Whose PIN an offered one was taken for. It names nobody if it could let nobody in."""
        return self._pin_guess or (Claim("", has_pin=True) if self._check_pin else None)

    def factors(self, person: str) -> tuple[str, ...]:
        """The traits that are the person's own so far, and their PIN if it is known to be right."""
        return (*self._own_traits(person), *([PIN] if self._has_right_pin(person) else []))

    def is_enrolled_heart(self, person: str) -> bool:
        """Whether the heart counts as the person's own with no help from their recent ones."""
        needed = evidence_of_ownership(self.assurance, is_unique=False)
        return self._heart_ownership(person, with_recent=False) >= needed

    def lacks_only_the_heart(self) -> str | None:
        """Whom the other traits clearly match, while the pulse is missing or is another's."""
        if not self._pipeline.needs_pulse:
            return None
        candidates = self._unbarred_candidates()
        person = self._fuse(candidates, (), is_assured=lambda person: True)[1]
        if not person:
            with_pin = [each for each in candidates if self._has_right_pin(each)]
            person = next(iter(self._matched_with_a_pin(with_pin)), None)
        if not person or not (self.heartbeat.verdict.live or self._is_known_heart(person)):
            return person
        has_a_heart = HEART in self.gallery.things_of(person).traits & {*self._pipeline.factors}
        return person if has_a_heart and HEART not in self._own_traits(person) else None

    def acquired(self) -> list[str]:
        return [trait for trait, probes in self._probes.items() if probes]

    def probes(self, trait: str) -> list[Probe]:
        """The probes of whole samples. Strips and previews are left out."""
        return self._probes.get(trait, [])

    def evidence(self, trait: str, people: Sequence[str]) -> Array:
        """A strip that a fuller look has overtaken is compared with nobody new, to save time."""
        looks = self._looks(trait)
        for probe in self.probes(trait) or looks[-1:]:
            new = [person for person in people if person not in probe.evidence]
            if new and not probe.is_scored:
                found = self.gallery.evidence(trait, probe, new)
                probe.evidence.update(zip(new, found.tolist(), strict=True))
        best = np.zeros(len(people))
        for probe in looks:
            best = np.maximum(best, [probe.evidence.get(person, 0) for person in people])
        return best

    def carried_without(self, trait: str, person: str) -> bool:
        """Whether the other traits match the person by themselves, as `basic` asks."""
        return self._fuse([person], (), lambda person: True, left_out=trait)[1] is not None

    def suspects(self) -> set[str]:
        """The people whom some one trait clearly matched."""
        return set().union(*self._clear_matches(self._candidates(), self._eligible))

    def mixed_people(self) -> set[str]:
        """Those whose traits were shown together, such as one's finger with another's eye."""
        if not self.suspects():
            return set()
        people = sorted({*self._candidates(), *self._shortlist(self._pipeline.traits)})
        matched = list(filter(None, self._clear_matches(people, len(self.gallery.people))))
        return set().union(*matched) if matched and not set.intersection(*matched) else set()

    def under_duress(self, known: Collection[str]) -> set[str]:
        """Whose duress finger this is: one of the `known`, or anyone's, whatever was claimed."""
        looks = self._looks(FINGER)
        if not looks or not self.gallery.has_duress_fingers:
            return set()
        people = self._shortlist([FINGER])
        evidence = self.evidence(FINGER, people)
        if self.gallery.tightening(FINGER):  # It must not hide whose finger calls for help.
            shipped = (
                self.gallery.evidence(FINGER, each, people, tightened=False) for each in looks
            )
            evidence = np.max([*shipped], axis=0)
        owners = _clear_matches(people, evidence, len(self.gallery.people))
        return {each for each in {*known, *owners} if signals_duress(self.gallery, looks, each)}

    def _clear_matches(self, people: Sequence[str], tries: int) -> list[set[str]]:
        """Those whom each trait clearly matched, for the traits that no two people share."""
        unique = [trait for trait in self._probes if self._pipeline.matchers[trait].unique]
        return [_clear_matches(people, self.evidence(each, people), tries) for each in unique]

    def _own_traits(self, person: str) -> list[str]:
        """A recent heartbeat counts only beside all the other traits, and never at `high`."""

        def is_own(trait: str, evidence: float) -> bool:
            is_unique = self._pipeline.matchers[trait].unique
            return evidence >= evidence_of_ownership(self.assurance, is_unique)

        others = [trait for trait in self._pipeline.factors if trait != HEART]
        own = [trait for trait in others if is_own(trait, self.evidence(trait, [person])[0])]
        if HEART not in self._pipeline.factors:
            return own
        with_recent = own == others and self.assurance is not Assurance.HIGH
        return [*own, HEART] if is_own(HEART, self._heart_ownership(person, with_recent)) else own

    def _heart_ownership(self, person: str, with_recent: bool) -> float:
        """A researcher's own model or scores have one look, and the trait's usual calibration."""
        is_scored = any(probe.is_scored for probe in self.probes(HEART))
        if is_scored or not isinstance(self._pipeline.matchers[HEART], EcgMatcher):
            return float(self.evidence(HEART, [person])[0])
        return self.gallery.heart_ownership(self.heartbeat.looks(), person, with_recent)

    def _is_assured(self, person: str, *also: str) -> bool:
        if self.assurance is Assurance.BASIC:  # It spares the comparisons.
            return True
        own, things = (*self._own_traits(person), *also), self.gallery.things_of(person)
        return is_assured(self.assurance, self._pipeline.factors, things, own)

    def _is_known_heart(self, person: str) -> bool:
        return self.heartbeat.is_known_as(person, self.gallery, self.assurance)

    def _must_hear_all(self, awaited: Collection[str]) -> bool:
        """A denial takes as long whatever matched, where it could tell a thief what had."""
        has_typed = self._check_pin or (self.claim and self.claim.has_pin)
        asks_whose_heart = self.assurance is not Assurance.BASIC and HEART in awaited
        return bool(asks_whose_heart or (has_typed and awaited))

    def _has_right_pin(self, person: str) -> bool:
        right = Claim(person, has_pin=True, pin_is_right=True)
        return self.assurance is not Assurance.HIGH and right in (self.claim, self._pin_guess)

    def _matched_with_a_pin(self, people: Sequence[str]) -> list[str]:
        """Those whom their PIN would match as `basic` asks, the best first."""
        if not people:
            return []
        evidence = np.stack([self.evidence(trait, people) for trait in self._probes], axis=1)
        passes = passes_with_pin(evidence, self._threshold)
        order = np.argsort(-evidence_beside_a_pin(evidence), kind="stable")
        return [people[row] for row in order if passes[row]]

    def _granted_with_a_pin(self, candidates: Sequence[str]) -> str | None:
        is_unchecked = self._check_pin and not self._pin_guess
        people = candidates if is_unchecked else list(filter(self._has_right_pin, candidates))
        would_pass = self._matched_with_a_pin(people)
        person = next((each for each in would_pass if self._is_assured(each, PIN)), None)
        if person and self._check_pin and is_unchecked:
            self._pin_guess = Claim(person, has_pin=True, pin_is_right=self._check_pin(person))
        return person if person and self._has_right_pin(person) else None

    def _unbarred_candidates(self) -> list[str]:
        return [each for each in self._candidates() if each not in self._barred]

    def _looks(self, trait: str) -> list[Probe]:
        return [*self._strips, *self.probes(trait)] if trait == FINGER else self.probes(trait)

    def _candidates(self) -> list[str]:
        if self.claim:
            return [self.claim.person]
        return self._shortlist(self._pipeline.traits)

    def _shortlist(self, traits: Sequence[str]) -> list[str]:
        has_only_strips = not (self.probes(FINGER) or self.probes(HEART) or self._previews)
        each = _STRIP_SHORTLIST if self._strips and has_only_strips else SHORTLIST
        return self.gallery.shortlist(self._rankings(traits), each)

    def _rankings(self, traits: Sequence[str]) -> list[Array]:
        """A trait's whole samples put candidates forward, or else its latest early look."""
        rankings: list[Array] = []
        if len(self.gallery.people) <= SHORTLIST:
            return rankings
        for trait in traits:
            early = [self._previews[trait]] if trait in self._previews else self._looks(trait)[-1:]
            for probe in self.probes(trait) or early:
                if probe.template and probe.ranks is None and trait in self._pipeline.searched:
                    probe.ranks = self.gallery.ranks(trait, probe)
                if probe.ranks is not None:
                    rankings.append(probe.ranks)
        return rankings

    def _may_find_others(self, awaited: Collection[str]) -> bool:
        """A trait that has yet to be seen may put forward someone who has not been compared."""
        if self.claim or len(self.gallery.people) <= SHORTLIST:
            return False
        return any(trait in self._probes and trait not in self._previews for trait in awaited)

    def _try_best_of_strips(self, awaited: Collection[str]) -> tuple[Step, str | None]:
        """Tries the person whom the strips matched best, which spares most grants a search."""
        seen = [
            (evidence, person)
            for strip in self._strips
            for person, evidence in strip.evidence.items()
            if evidence > 0 and person not in self._barred
        ]
        if self.claim or not seen:
            return Step.GO_ON, None
        return self._fuse([max(seen)[1]], awaited, self._is_assured)

    def _best_candidate(
        self, candidates: list[str], awaited: Collection[str]
    ) -> tuple[Step, str | None]:
        """The best finger's owner comes first, which spares most grants the other comparisons."""
        order = np.argsort(-self.evidence(FINGER, candidates), kind="stable")
        step, person = self._fuse([candidates[row] for row in order[:1]], awaited, self._is_assured)
        is_waiting_for_pulse = HEART in awaited and not self.heartbeat.verdict.live
        if not person and len(candidates) > 1 and not is_waiting_for_pulse:
            step, person = self._fuse(candidates, awaited, self._is_assured)
        if not person and (person := self._granted_with_a_pin(candidates)):
            step = Step.GRANT
        return step, person

    def _fuse(
        self,
        people: Sequence[str],
        awaited: Collection[str],
        is_assured: Callable[[str], bool],
        left_out: str = "",
    ) -> tuple[Step, str | None]:
        fuser = self._pipeline.fuser
        evidence = np.zeros((len(people), len(fuser.traits)))

        def pairing(row: int, trait: str) -> Pairing:
            probes = [probe.template for probe in self._looks(trait) if probe.template]
            return probes, [each.template for each in self.gallery.references(people[row], trait)]

        for stage, trait in enumerate(fuser.traits):
            if trait != left_out:
                evidence[:, stage] = self.evidence(trait, people)
            later = fuser.traits[stage + 1 :]
            if fuser.staged or not later:
                ruling = fuser.rule(
                    evidence,
                    {*awaited, *later},
                    self._threshold,
                    pairing,
                    lambda row: is_assured(people[row]),
                )
                if ruling.step is not Step.GO_ON:
                    break
        return ruling.step, None if ruling.candidate is None else people[ruling.candidate]

    def _hints_for_denial(self, awaited: Collection[str]) -> dict[str, Prompt]:
        """Hints depend on the samples alone, so they tell nothing of what matched."""
        return {
            trait: self._hints[trait]
            for trait, probes in self._probes.items()
            if trait not in awaited
            and all(
                each.quality < self._pipeline.matchers[trait].fair_quality
                or each.hint == residue.HINT
                for each in probes
            )
        }


def _clear_matches(people: Sequence[str], evidence: Array, tries: int) -> set[str]:
    return set(compress(people, best_of(evidence, tries) >= CLEAR_MATCH))

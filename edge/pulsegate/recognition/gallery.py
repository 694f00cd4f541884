"""The enrolled people as matching needs them. Only the first-pass indexes stay in memory.

Templates of several versions lie side by side. Each is compared by the models that made it.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.first_pass import FirstPass, lowest
from pulsegate.recognition.pipeline import Pipeline, Probe
from pulsegate.recognition.references import EnrolledThings, Reference, ReferenceSource
from pulsegate.recognition.tightening import Tightening
from pulsegate.recognition.traits.catalogue import HEART, RECENT_HEART
from pulsegate.recognition.traits.ecg.matcher import OWNERSHIP, EcgMatcher
from pulsegate.recognition.traits.template import Template

SHORTLIST = 10  # people whom one trait puts forward for a full comparison
_JOINT_SHORTLIST = 6  # and those who do fairly well on several

_PEOPLE_A_BATCH = 500  # whose summaries are read together. A smaller roster keeps none.
_MOST_COMPARED_HEARTS = 64  # of the door's people, to see how alike they are
Selection = Callable[[Reference], bool]


def everything(reference: Reference) -> bool:
    return True


def supervised(reference: Reference) -> bool:
    return not reference.is_learned


def duress(reference: Reference) -> bool:
    return reference.is_duress


def ordinary(reference: Reference) -> bool:
    return not reference.is_duress


class Gallery:
    """Who was enrolled at one moment. People go by their ids."""

    def __init__(
        self,
        pipeline: Pipeline,
        source: ReferenceSource,
        earlier: "Gallery | None" = None,
        further_tightenings: Mapping[str, Tightening] | None = None,
    ) -> None:
        """The indexes of an `earlier` gallery serve for all who have not changed since.

        The `further_tightenings`, by scale, hold beside those that the source has stored.
        """
        self.pipeline, self._source = pipeline, source
        self._further_tightenings = further_tightenings or {}
        self.revision, self._revisions = source.revision(), source.revisions()
        self.people = list(self._revisions)
        self.unusable: set[str] = set()  # those whose records were found damaged or outdated
        self._versions = {
            trait: {pipeline.matchers[trait].version} | (source.versions(trait) & matchers.keys())
            for trait, matchers in pipeline.matchers_by_version.items()
        }
        self._passes: dict[tuple[str, str], FirstPass] = {}
        self._earlier_passes: dict[tuple[str, str], FirstPass] = (
            earlier._earlier_passes | earlier._passes if earlier else {}
        )

    @property
    def has_duress_fingers(self) -> bool:
        """It is read afresh, as templates are: an outdated gallery matches a new duress finger."""
        return self._source.duress_is_enrolled()

    def references(self, person: str, trait: str) -> list[Reference]:
        """Those that can be compared. A duress finger is one of the person's fingers."""
        holding = self._source.holding(person, trait)
        usable = [self.pipeline.usable(trait, each) for each in holding.references]
        # An outdated template does no harm if the person has gained a newer one of its kind.
        kinds = {each.is_duress for each in holding.references}
        if holding.is_damaged or kinds != {each.is_duress for each in usable if each}:
            self.unusable.add(person)
        return [each for each in usable if each]

    def is_usable(self, person: str) -> bool:
        """Whether their record is sound in every trait of the mode."""
        for trait in self.pipeline.traits:
            self.references(person, trait)
        return person not in self.unusable

    def prepare(self, trait: str, probe: Probe) -> None:
        """Gives the probe a template for each earlier version in use, and lets its sample go."""
        if probe.sample is None:
            return
        for version in self._versions[trait] - {self.pipeline.matchers[trait].version}:
            matcher = self.pipeline.matchers_by_version[trait][version]
            with suppress(PoorSampleError):
                probe.earlier[version] = matcher.extract(probe.sample)
        probe.sample = None

    def evidence(
        self,
        trait: str,
        probe: Probe,
        people: Sequence[str],
        among: Selection = everything,
        *,
        tightened: bool = True,
    ) -> Array:
        """For each person, the best of their templates, less what several tries are worth.

        Evidence that can only raise an alarm or refuse need not be `tightened` for this door.
        """
        held = [list(filter(among, self.references(person, trait))) for person in people]
        best, tries = np.zeros(len(people)), np.zeros(len(people), int)
        for version, template in self._templates_of(trait, probe).items():
            matcher = self.pipeline.matchers_by_version[trait][version]
            each_persons = [self._comparable(trait, version, references) for references in held]
            counts = np.array([len(templates) for templates in each_persons], int)
            found = matcher.evidence(template, [one for many in each_persons for one in many])
            owners = np.repeat(np.arange(len(people)), counts)
            np.maximum.at(best, owners, found)
            tries += counts * matcher.looks
        if tightened and (tightening := self.tightening(trait)):
            best = tightening(best)
        return best_of(best, tries)

    def tightening(self, trait: str) -> Tightening | None:
        """The door's tightening of a trait's calibration, if it has one.

        It is read afresh, as the door's check of itself may have ended a moment ago.
        """
        return self._tightening_of(self.pipeline.scale(trait))

    def things_of(self, person: str) -> EnrolledThings:
        return self._source.things_of(person)

    def heart_ownership(self, looks: Sequence[Probe], person: str, with_recent: bool) -> float:
        """The evidence that the heart in an attempt's looks is this person's own.

        `with_recent` lets the heartbeats count that this door has heard at their recent grants.
        """
        held = self.references(person, HEART)
        if held and with_recent:
            recent = self._source.holding(person, RECENT_HEART).references
            held += filter(None, (self.pipeline.usable(HEART, each) for each in recent))
        probes, found = [self._templates_of(HEART, look) for look in looks], [0.0]
        tightening = self._tightening_of(OWNERSHIP)
        for version, matcher in self.pipeline.matchers_by_version[HEART].items():
            heard = [each[version] for each in probes if version in each]
            for merged in self._comparable(HEART, version, held) if heard else ():
                assert isinstance(matcher, EcgMatcher)
                own = matcher.ownership(heard, merged, self.excess_heart_likeness)
                if tightening:
                    own = min(own, float(tightening(np.array(matcher.ownership(heard, merged, 0)))))
                found.append(own)
        return float(best_of(np.array(max(found)), len(found) - 1))

    @cached_property
    def excess_heart_likeness(self) -> float:
        """Young people on one recorder have hearts more alike than a calibration on patients."""
        matcher, strangers = self.pipeline.matchers[HEART], []
        if not isinstance(matcher, EcgMatcher):
            return 0
        for person in self.people[:: math.ceil(len(self.people) / _MOST_COMPARED_HEARTS) or 1]:
            held = self.references(person, HEART)
            strangers += [each.template for each in held if each.version == matcher.version][:1]
        return matcher.excess_likeness(strangers)

    def ranks(self, trait: str, probe: Probe) -> Array:
        """Each person's place, from 1, in the trait's first pass. The probe has a template."""
        by_version = [
            self._first_pass(trait, version).ranks(template, partial(self._merged, trait, version))
            for version, template in self._templates_of(trait, probe).items()
        ]
        return np.asarray(np.min(by_version, axis=0))

    def shortlist(self, rankings: Sequence[Array], each: int = SHORTLIST) -> list[str]:
        if len(self.people) <= SHORTLIST:
            return self.people
        chosen = [lowest(ranks, each) for ranks in rankings]
        if len(rankings) > 1:
            chosen.append(lowest(np.log(rankings).sum(axis=0), _JOINT_SHORTLIST))
        return [self.people[row] for row in sorted({row for rows in chosen for row in rows})]

    def build_indexes(self, traits: Sequence[str] = ()) -> None:
        """Builds the first passes now, so that nobody waits for them. By default it builds all."""
        for trait in traits or self.pipeline.traits:
            for version in self._versions[trait]:
                self._first_pass(trait, version)
        if HEART in self.pipeline.factors:
            _ = self.excess_heart_likeness

    def _tightening_of(self, scale: str) -> Tightening | None:
        stored, further = self._source.tightening(scale), self._further_tightenings.get(scale)
        return stored.joined_with(further) if stored and further else stored or further

    def _templates_of(self, trait: str, probe: Probe) -> dict[str, Template]:
        if not probe.template:
            return {}
        self.prepare(trait, probe)
        return {self.pipeline.matchers[trait].version: probe.template} | probe.earlier

    def _comparable(self, trait: str, version: str, references: list[Reference]) -> list[Template]:
        templates = [each.template for each in references if each.version == version]
        matcher = self.pipeline.matchers_by_version[trait][version]
        return matcher.merge(templates) if templates else []

    def _merged(self, trait: str, version: str, person: str) -> list[Template]:
        return self._comparable(trait, version, self.references(person, trait))

    def _indexed(self, trait: str, version: str, people: Sequence[str]) -> Iterator[list[Template]]:
        """What the trait's index takes of each person: their summary, or else their templates."""
        matcher = self.pipeline.matchers_by_version[trait][version]
        is_large = len(self.people) >= _PEOPLE_A_BATCH
        summaries = self._source.summaries(trait, version) if is_large else None
        for start in range(0, len(people), _PEOPLE_A_BATCH):
            several = people[start : start + _PEOPLE_A_BATCH]
            batch = {each: self._revisions[each] for each in several}
            kept, made = summaries.read(batch) if summaries else {}, {}
            for person in batch:
                if person in kept:
                    yield [kept[person]]
                    continue
                merged = self._merged(trait, version, person)
                summary = matcher.summarise(merged) if merged else None
                # An unusable record is read at every start, so that its alarm is raised again.
                if summary and person not in self.unusable:
                    made[person] = summary
                yield [summary] if summary else merged
            if summaries and made:
                summaries.keep(batch, made)

    def _first_pass(self, trait: str, version: str) -> FirstPass:
        if (trait, version) not in self._passes:
            self._passes[trait, version] = FirstPass(
                self.pipeline.matchers_by_version[trait][version],
                self._revisions,
                partial(self._indexed, trait, version),
                self._earlier_passes.pop((trait, version), None),
            )
        return self._passes[trait, version]

"""Enrols a person, or adds to one, all or nothing."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError, PoorSampleError
from pulsegate.people import enrolment_checks as checks
from pulsegate.people.alarm_routes import duress_advice
from pulsegate.people.application import Application
from pulsegate.people.changes import NEWCOMER, RosterEvent, record_change, refuse_unless_may_enrol
from pulsegate.people.doors import has_a_door
from pulsegate.people.groups import checked_groups
from pulsegate.people.identity import look_up, refuse_a_mistyped_id, refuse_a_twin
from pulsegate.people.pins import check_new_pin, set_pin
from pulsegate.people.terms import admit_at_own_door, amend, checked_terms
from pulsegate.people.waiver import check_waiver, waiver_outlook
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.liveness.gate import is_fit_to_enrol
from pulsegate.recognition.pipeline import Probe
from pulsegate.recognition.traits.catalogue import DURESS, trait_of
from pulsegate.recognition.traits.ecg.front_end import front_end_advice
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.settings import Settings
from pulsegate.store import codec
from pulsegate.store.database import Store
from pulsegate.store.records import Change, Listing, Person, fold
from pulsegate.store.templates import StoredTemplate

_COMMIT_SECONDS = 60  # for the gallery to catch up with the roster
_AFTER_THE_ADVICE = "Then enrol the heartbeat again. Until then, they will often need their PIN."


class EnrolmentListener(Protocol):
    """An extension that hears of each enrolment.

    It is called in the enrolment's own transactions. `is_first` means no samples so far.
    """

    def began(self, is_first: bool) -> None: ...

    def stored(
        self, person: Person, samples: Mapping[str, Sequence[object]], is_first: bool
    ) -> None: ...


class Enrolment:
    """Starting one records the consent. Nothing else is stored before `commit`."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        galleries: Callable[[], Gallery],
        application: Application,
        listeners: Sequence[EnrolmentListener] = (),
    ) -> None:
        """`galleries` gives the gallery as it is at that moment."""
        self._store, self._settings, self._galleries = store, settings, galleries
        self._application, self._pipeline = application, galleries().pipeline
        self._known, self._listeners = self._look_up(), listeners
        self.person = self._known or Person.new(application.name)
        if not (self._known or application.is_new or application.badge):
            refuse_a_mistyped_id(store.people, application.name)
        refuse_unless_may_enrol(store, self.person)
        listing = store.people.listing(self.person.id) if self._known else None
        self.held = listing.samples if listing else {}
        self.waived = application.waived or (listing.waived if listing else None)
        if application.waived:
            check_waiver(application.waived, self._pipeline.traits, self.held)
        if application.badge:
            terms = checked_terms(store, self.person, {"badge": application.badge})
            if not (self._known or application.is_new):
                refuse_a_twin(store.people, terms)
        checked_groups(store.groups, application.groups)
        if application.pin:
            terms = listing.terms if listing else Terms(badge=application.badge)
            check_new_pin(application.pin, terms)
        if listing:
            _refuse_a_namesake(application, listing)
        self.is_vouched_for = application.is_vouched_for
        self.probes: dict[str, list[Probe]] = {}  # by kind of sample
        self._samples: dict[str, list[object]] = {}  # for the listeners, and never stored here
        self._ecg_advice: str | None = None
        with store.transaction():
            detail, change = "" if self._known else NEWCOMER, Change(is_newcomer=not self._known)
            store.log(RosterEvent.CONSENT, self.person, application.origin, detail, change=change)
            for listener in listeners:
                listener.began(is_first=not self.held)

    @property
    def needed(self) -> list[str]:
        return [trait for trait in self._pipeline.traits if trait != self.waived]

    @property
    def wanted(self) -> list[str]:
        """What the sensors take. With files, the heart that joins a lone finger may be left out."""
        return [trait for trait in self._pipeline.factors if trait != self.waived]

    def add(self, kind: str, sample: object) -> None:
        """Raises PoorSampleError, with a hint, for a sample that is not good enough."""
        probe = self._pipeline.probe(trait_of(kind), sample)
        if probe.template and isinstance(sample, Recording):
            models, beat = self._pipeline.models, probe.template.parts.get("beat")
            advice = front_end_advice(models, sample)
            if not is_fit_to_enrol(models, sample, beat, is_distorted=bool(advice)):
                raise PoorSampleError(f"no live heartbeat; {probe.hint}")
            self._ecg_advice = advice or self._ecg_advice
        if probe.quality < self._pipeline.matchers[trait_of(kind)].fair_quality:
            raise PoorSampleError(probe.hint)
        self.probes.setdefault(kind, []).append(probe)
        self._samples.setdefault(kind, []).append(sample)

    def may_be_a_strangers(self) -> bool:
        """Whether nothing shows that the samples are of the enrolled person whom they join."""
        if not self.held or self.is_vouched_for:
            return False
        return not checks.proves_identity(self._galleries(), self.person, self.probes)

    def commit(self) -> dict[str, Any]:
        """Reports who was enrolled, and how many templates of each kind were added."""
        store, deadline = self._store, time.monotonic() + _COMMIT_SECONDS
        # The checks can be slow, so they run outside the transaction, and again if overtaken.
        # Another enrolment may have given this same person samples since this one began.
        while True:
            gallery = self._galleries()
            self.held = store.templates.counts(self.person.id, learned=False)
            self._check(gallery)
            with store.transaction():
                if store.templates.revision() == gallery.revision:
                    self._store_all()
                    break
            if time.monotonic() > deadline:
                raise InputError("the checks could not catch up with the roster; enrol again later")
        report: dict[str, Any] = {"person": self.person.name, "person_id": self.person.id}
        report["added"] = self._added()
        listing = store.people.listing(self.person.id)
        report["has_pin"] = listing.has_pin
        report["has_a_door"] = has_a_door(store, self._settings, listing.terms)
        if listing.waived:
            report["waiver"] = waiver_outlook(store, self.person)
        if self._ecg_advice:
            report["ecg_advice"] = f"{self._ecg_advice} {_AFTER_THE_ADVICE}"
        if DURESS in self.probes:
            report["duress_alarm"] = duress_advice(store.site, self._settings)
        return report

    def _look_up(self) -> Person | None:
        return (
            None
            if self._application.is_new
            else look_up(self._store.people, self._application.name)
        )

    def _added(self) -> dict[str, int]:
        return {kind: len(probes) for kind, probes in self.probes.items()}

    def _check(self, gallery: Gallery) -> None:
        if not self.held:
            checks.require_each_trait(self.needed, self.probes.keys())
        checks.limit_templates(self.held, self._added())
        checks.refuse_duplicates(self._store.people, gallery, self.person, self.probes)
        checks.keep_duress_apart(gallery, self.person, self.probes)
        if self.may_be_a_strangers():
            raise InputError(
                f"no sample is like those of {self.person.name!r}; add one that is, pass --add if"
                " you know that these are theirs, or pass --new for a namesake"
            )

    def _store_all(self) -> None:
        store, origin, now = self._store, self._application.origin, self._store.time.now().stamp
        if self._look_up() != self._known:
            raise InputError(f"{self.person.name!r} was enrolled or erased meanwhile; enrol again")
        # Their name may have changed meanwhile, and each seal covers it.
        person = self.person = store.people.by_id(self.person.id) or self.person
        store.people.put(person)
        waived = None if self.waived in self.probes else self.waived
        store.people.note_consent(person.id, now, waived)
        store.people.note_use(person.id)
        self._drop_unusable()
        for kind, probes in self.probes.items():
            matcher = self._pipeline.matchers[trait_of(kind)]
            for template in filter(None, (probe.template for probe in probes)):
                content = codec.encode(matcher.for_storage(template))
                store.templates.add(person, StoredTemplate(kind, matcher.version, now, content))
        detail = ", ".join(f"{count} {kind}" for kind, count in self._added().items())
        if waived:
            detail += f"; no {waived}"
        record_change(store, RosterEvent.ENROLLED, person, origin, detail)
        if self._application.badge:
            amend(store, person, {"badge": self._application.badge}, origin)
        if self._application.groups:
            groups = (*store.people.terms(person.id).groups, *self._application.groups)
            amend(store, person, {"groups": groups}, origin)
        if not self._known:
            admit_at_own_door(store, person, origin)
        if self._application.pin:
            set_pin(store, person, self._application.pin, origin)
        for listener in self._listeners:
            listener.stored(person, self._samples, is_first=not self.held)

    def _drop_unusable(self) -> None:
        """New samples mend a damaged record, but never leave the person with less to show.

        So a damaged duress finger waits for a new one, as does a trait with no sound template.
        """
        stored = self._store.templates.of(self.person.id)
        sound = {each.kind for each in stored if each.content is not None and not each.learned}
        mended = {*self.probes, *(sound - {DURESS})}
        damaged = [
            each
            for each in stored
            if each.content is None and (each.learned or each.kind in mended)
        ]
        self._store.templates.delete(self.person.id, damaged)


def _refuse_a_namesake(application: Application, listing: Listing) -> None:
    """Someone with no samples yet cannot be told from a namesake, except by their badge."""
    given, held = application.badge, listing.terms.badge
    has_another_badge = given and held and fold(given) != fold(held)
    is_found_by_name = fold(application.name) == fold(listing.person.name)
    is_unproved = not (listing.samples or application.is_vouched_for)
    if has_another_badge and is_found_by_name and is_unproved:
        raise InputError(
            f"{listing.person.name!r} is on the roster with the badge {held}; pass --new for a"
            " namesake, or --add if this is the same person"
        )

"""Decides many attempts from files, by recognition alone. Each file is read and compared once."""

from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path

from pulsegate.access.case import Request, Rights, Way
from pulsegate.access.decision import Decision, Reason
from pulsegate.access.policy import decide_by_recognition
from pulsegate.door.admission import assurance_here, rights_of
from pulsegate.door.self_check import keep_checked
from pulsegate.errors import InputError
from pulsegate.evaluation.reports.provenance import sha256_of
from pulsegate.evaluation.research.homes import check_fits, study_gallery
from pulsegate.evaluation.research.own_scores import OwnScores
from pulsegate.events import FILES, EventKind
from pulsegate.files.samples import SampleReader
from pulsegate.people.identity import find_person
from pulsegate.people.pins import is_pin_of
from pulsegate.recognition.attempt import Attempt
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.heartbeat import Heartbeat
from pulsegate.recognition.match import Claim
from pulsegate.recognition.models import SHIPPED
from pulsegate.recognition.pipeline import Pipeline, Probe
from pulsegate.recognition.traits.catalogue import HEART, TRAITS
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.store.database import Store

_REMEMBERED_FILES = 8192


class BatchEvent(EventKind):
    REPLAY = "replay"


class Batch:
    def __init__(
        self,
        store: Store,
        pipeline: Pipeline,
        reader: SampleReader,
        folder: Path,
        own_scores: Mapping[str, OwnScores],
    ) -> None:
        """A relative path is looked for under `folder`, then under the working directory.

        `own_scores` take the place of the matchers of their traits.
        """
        self._store, self._pipeline, self._reader, self._folder = store, pipeline, reader, folder
        self._own_scores, self.traits = own_scores, pipeline.traits
        if unused := own_scores.keys() - self.traits:
            raise InputError(f"the {pipeline.mode} mode does not match {min(unused)}; see --mode")
        if pipeline.models.folder == SHIPPED:
            self._gallery = Gallery(pipeline, store.templates)
            keep_checked(store, self._gallery)
        else:
            check_fits(store.templates, pipeline, set(self.traits) - own_scores.keys())
            self._gallery = study_gallery(store.templates, pipeline)
        self._assurance = assurance_here(store)
        traits = [*pipeline.traits, HEART] if pipeline.needs_pulse else pipeline.traits
        self._trait_of = {TRAITS[trait].option: trait for trait in traits}
        self.columns = ("claim", *self._trait_of)
        self._heartbeat = lru_cache(_REMEMBERED_FILES)(self._make_heartbeat)
        self._probe = lru_cache(_REMEMBERED_FILES)(self._make_probe)
        # Hashing a PIN is slow on purpose.
        self._is_pin_of = lru_cache(_REMEMBERED_FILES)(partial(is_pin_of, store.people))
        self._rights_of = lru_cache(_REMEMBERED_FILES)(self._make_rights)

    def decide(self, trial: Mapping[str, str]) -> Decision:
        """A trial with an unusable file or an unknown name is a fault; the others go on."""
        try:
            attempt = self._attempt(trial)
        except InputError as error:
            return Decision(Reason.FAULT, str(error))
        match = attempt.conclude()
        if match.person:
            self._gallery.is_usable(match.person)  # This adds them to `unusable` if they are not.
        suspects = frozenset(attempt.suspects() if match.hints else ())
        request = Request(
            Way.FILES,
            FILES,
            claim=attempt.claim,
            match=match,
            suspects=suspects,
            unusable=frozenset(self._gallery.unusable),
        )
        named = {match.person, attempt.claim.person if attempt.claim else None, *suspects}
        people = {each: self._rights_of(each) for each in filter(None, named)}
        return decide_by_recognition(request, people)

    def evidence(self, trial: Mapping[str, str], decision: Decision) -> dict[str, float]:
        """Each usable trait's, for the person who was claimed or else granted."""
        if decision.cause is Reason.FAULT:
            return {}
        attempt = self._attempt(trial)
        person = attempt.claim.person if attempt.claim else decision.person and decision.person.id
        if not person:
            return {}
        found = {trait: attempt.evidence(trait, [person])[0] for trait in attempt.acquired()}
        return {trait: round(float(value), 3) for trait, value in found.items()}

    def hashes(self) -> dict[str, str]:
        """Those of the networks that have been used, and of the files of own scores."""
        hashes = self._pipeline.models.hashes()
        for trait, own in self._own_scores.items():
            hashes[f"own {trait} scores"] = sha256_of(own.file)
            hashes[f"own {trait} calibration"] = sha256_of(own.calibration_file)
        return hashes

    def _attempt(self, trial: Mapping[str, str]) -> Attempt:
        claim = (
            Claim(find_person(self._store.people, trial["claim"]).id) if trial["claim"] else None
        )
        attempt = Attempt(self._gallery, claim, assurance=self._assurance)
        if pin := trial.get("pin"):
            attempt.offer_pin(partial(self._is_pin_of, pin=pin))
        for column, trait in self._trait_of.items():
            if not (name := trial[column]):
                continue
            if trait == HEART:
                attempt.heartbeat = self._heartbeat(name)
            attempt.offer(trait, self._probe(trait, name))
        return attempt

    def _make_rights(self, person_id: str) -> Rights:
        return rights_of(self._store, self._store.people.listing(person_id))

    def _make_heartbeat(self, name: str) -> Heartbeat:
        recording = self._read(HEART, name)
        assert isinstance(recording, Recording)
        return Heartbeat(self._pipeline, recording)

    def _make_probe(self, trait: str, name: str) -> Probe | None:
        if trait in self._own_scores:
            return self._own_scores[trait].probe(name, self._gallery)
        if trait == HEART:
            return self._heartbeat(name).probe()
        return self._pipeline.probe(trait, self._read(trait, name))

    def _read(self, trait: str, name: str) -> object:
        beside = self._folder / name
        is_beside = beside.exists() or Path(f"{beside}.hea").exists()
        return self._reader.read(trait, beside if is_beside else Path(name))

"""Decides many attempts from files, by recognition alone. Each file is read and compared once."""

from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path

from pulsegate.access.decision import Decision, Holder, Reason
from pulsegate.access.policy import refusal_of
from pulsegate.errors import InputError
from pulsegate.events import EventKind
from pulsegate.files.samples import SampleReader
from pulsegate.people.identity import find_person
from pulsegate.people.pins import claim_of
from pulsegate.recognition.attempt import Attempt
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.heartbeat import Heartbeat
from pulsegate.recognition.match import Claim
from pulsegate.recognition.pipeline import Pipeline, Probe
from pulsegate.recognition.traits.catalogue import HEART, TRAITS
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.store.database import Store

_REMEMBERED_FILES = 8192


class BatchEvent(EventKind):
    REPLAY = "replay"


class Batch:
    def __init__(
        self, store: Store, pipeline: Pipeline, reader: SampleReader, folder: Path
    ) -> None:
        """A relative path is looked for under `folder`, then under the working directory."""
        self._store, self._pipeline, self._reader, self._folder = store, pipeline, reader, folder
        self._gallery = Gallery(pipeline, store.templates)
        traits = [*pipeline.traits, HEART] if pipeline.needs_pulse else pipeline.traits
        self._trait_of = {TRAITS[trait].option: trait for trait in traits}
        self.columns = ("claim", *self._trait_of)
        self._load = lru_cache(_REMEMBERED_FILES)(self._read)
        # Hashing a PIN is slow on purpose.
        self._claim_of = lru_cache(_REMEMBERED_FILES)(partial(claim_of, store))

    def decide(self, trial: Mapping[str, str]) -> Decision:
        """A trial with an unusable file or an unknown name is a fault; the others go on."""
        try:
            attempt = self._attempt(trial)
        except InputError as error:
            return Decision(Reason.FAULT, str(error))
        match = attempt.conclude()
        if not match.person:
            known = [attempt.claim.person] if attempt.claim else attempt.suspects()
            waived = [self._store.people.listing(each).waived for each in known if match.hints]
            return refusal_of(match, waived) or Decision(Reason.NO_MATCH)
        if not self._gallery.is_usable(match.person):
            return Decision(Reason.UNUSABLE_RECORD, live=match.live)
        person = self._store.people.listing(match.person).person
        return Decision(Reason.GRANTED, live=match.live, person=Holder(person.id, person.name))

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

    def _attempt(self, trial: Mapping[str, str]) -> Attempt:
        attempt = Attempt(self._gallery, self._claim(trial))
        for column, trait in self._trait_of.items():
            if not trial[column]:
                continue
            loaded = self._load(trait, trial[column])
            if isinstance(loaded, Heartbeat):
                attempt.heartbeat = loaded
                attempt.offer(trait, loaded.probe())
            else:
                attempt.offer(trait, loaded)
        return attempt

    def _claim(self, trial: Mapping[str, str]) -> Claim | None:
        pin = trial.get("pin", "")
        if trial["claim"]:
            return self._claim_of(find_person(self._store, trial["claim"]), pin)
        if pin:
            raise InputError("a PIN needs a claim")
        return None

    def _read(self, trait: str, name: str) -> Heartbeat | Probe:
        beside = self._folder / name
        is_beside = beside.exists() or Path(f"{beside}.hea").exists()
        sample = self._reader.read(trait, beside if is_beside else Path(name))
        if isinstance(sample, Recording):
            return Heartbeat(self._pipeline, sample)
        return self._pipeline.probe(trait, sample)

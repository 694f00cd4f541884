"""Decides a trial's kept samples again, perhaps with other models. The door is not touched."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pulsegate.errors import InputError, PoorSampleError, StoreError
from pulsegate.operations.attempt import Attempt, conclude, offer_samples
from pulsegate.operations.enrolment import matched_as
from pulsegate.operations.recogniser import Recogniser
from pulsegate.operations.trial_records import attempts, findings, kept_samples, scores
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.template import Template
from pulsegate.settings import Settings
from pulsegate.store.database import SNAPSHOT, Store
from pulsegate.store.records import DURESS, Person
from pulsegate.store.trials import Participant, TrialRow
from pulsegate.trials.reports.records import Trial, TrialAttempt


def replay_trial(store: Store, settings: Settings, models: Models, name: str) -> Trial:
    """Its roster holds only the participants, under their pseudonyms and a key of its own."""
    trial = store.trials.named(name)
    with (
        TemporaryDirectory(prefix=SNAPSHOT, dir=store.db.path.parent) as folder,
        closing(Store(Path(folder, "db"), Path(folder, "key"))) as roster,
    ):
        recogniser = Recogniser(models, settings, roster)
        for participant in store.trials.participants(trial).values():
            _enrol_again(store, participant, recogniser)
        again = list(_decide_again(store, trial, recogniser))
        enrolled = {person.name for person in roster.people()}
    if not again:
        raise InputError("no attempt of this trial has kept samples and a roster to try them on")
    found = findings(store, name, again)
    return replace(found, participants=enrolled, mode=settings.mode, traits=settings.traits)


def _enrol_again(store: Store, participant: Participant, recogniser: Recogniser) -> None:
    """From their enrolment's samples if those were kept, or else with templates that still fit."""
    samples = kept_samples(store, None, participant.id)
    templates: dict[str, list[Template]] = {}
    for trait in [*recogniser.settings.traits, DURESS]:
        matcher, several = recogniser.traits[matched_as(trait)], templates.setdefault(trait, [])
        for sample in samples.get(trait, ()):
            with suppress(PoorSampleError):
                several.append(matcher.extract(sample))
        if trait not in samples:
            try:
                several += store.templates(participant.person, trait, matcher.version)
            except StoreError:
                return
    if any(templates.values()):
        versions = {trait: recogniser.traits[matched_as(trait)].version for trait in templates}
        recogniser.store.add(Person.new(participant.pseudonym), templates, versions, "replay")


def _decide_again(store: Store, trial: TrialRow, recogniser: Recogniser) -> Iterator[TrialAttempt]:
    roster = recogniser.roster()
    people = {person.name: person for person in roster.people}
    for number, before in reversed(attempts(store, trial).items()):
        samples = kept_samples(store, number)
        if samples and {before.claim, before.victim or before.presenter} <= {None, *people}:
            attempt = Attempt(recogniser, roster, people.get(before.claim or ""))
            decision = conclude(attempt, offer_samples(recogniser, attempt, samples))
            yield replace(
                before,
                outcome=str(decision.outcome),
                granted=decision.person.name if decision.person else None,
                live=decision.live,
                seconds=None,
                acquired=set(attempt.acquired()),
                evidence={
                    trait: {person.name: value for person, value in by_person.items()}
                    for trait, by_person in scores(attempt, roster.people).items()
                },
            )

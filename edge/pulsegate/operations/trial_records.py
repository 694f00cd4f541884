"""Writes a trial's attempts and samples, and reads them back under pseudonyms."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass

import cv2
import numpy as np

from pulsegate.arrays import Array
from pulsegate.operations.attempt import Attempt
from pulsegate.operations.decision import Decision
from pulsegate.operations.trials import Label, take_label
from pulsegate.recognition.fusion.modes import MODE_TRAITS
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.template import Template
from pulsegate.store import codec
from pulsegate.store.database import Store
from pulsegate.store.records import Person
from pulsegate.store.trials import TrialRow
from pulsegate.trials.reports.records import Trial, TrialAttempt

Samples = Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class Observation:
    attempt: Attempt
    claim: Person | None
    decision: Decision
    seconds: float
    samples: Samples
    simulated: bool


def scores(attempt: Attempt, people: Sequence[Person]) -> dict[str, dict[Person, float]]:
    """Every trait that was acquired against everyone, with no early stop."""
    return {
        trait: dict(zip(people, attempt.evidence(trait, people).tolist(), strict=True))
        for trait in attempt.acquired()
    }


def record(store: Store, trial: TrialRow, seen: Observation) -> None:
    """Nothing is kept of an attempt by, or as, someone on the roster who is not taking part."""
    enrolled = set(store.people())
    found = scores(
        seen.attempt, [each for each in store.trials.participants(trial) if each in enrolled]
    )
    involved = {seen.claim, seen.decision.person, *seen.attempt.suspects(seen.decision)}
    with store.transaction():
        if store.trials.unstopped() is None or store.trials.numbered(trial.id).stopped:
            return
        joined, said = store.trials.participants(trial), take_label(store)
        numbers = {person: each.id for person, each in joined.items()}
        if said == Label() and not involved <= {None, *joined}:
            return
        if not {said.presenter, said.victim} <= {None, *numbers.values()}:  # they have withdrawn
            return
        claim, granted = (
            numbers.get(each) if each else None for each in (seen.claim, seen.decision.person)
        )
        attempt = store.db.value(
            f"INSERT INTO trial_attempts VALUES (NULL{', ?' * 12}) RETURNING id",
            *(trial.id, store.time.now().stamp, *astuple(said), claim, granted),
            *(
                str(seen.decision.outcome),
                seen.decision.live,
                seen.seconds,
                json.dumps(list(found)),
            ),
        )
        for trait, by_person in found.items():
            for person in by_person.keys() & numbers.keys():
                row = (attempt, numbers[person], trait, by_person[person])
                store.db.query("INSERT INTO trial_scores VALUES (?, ?, ?, ?)", *row)
        if seen.simulated:
            store.db.query("UPDATE trials SET simulated = 1 WHERE id = ?", trial.id)
        owner = granted if said == Label() else said.presenter
        willing = {each.id for each in joined.values() if each.keeps_samples}
        if owner and {owner, said.victim or owner} <= willing:
            _keep(store, seen.samples, attempt, owner, said.victim)


def count_enrolment(store: Store, made: bool) -> None:
    """Once as it starts, and once if it succeeds."""
    column = "enrolments_made" if made else "enrolments_tried"
    store.db.query(f"UPDATE trials SET {column} = {column} + 1 WHERE NOT stopped")


def keep_enrolment(store: Store, person: Person, samples: Samples) -> None:
    trial = store.trials.unstopped()
    joined = store.trials.participants(trial).get(person) if trial else None
    if joined and joined.keeps_samples:
        _keep(store, samples, None, joined.id, None)


def kept_samples(store: Store, attempt: int | None, owner: int | None = None) -> Samples:
    """Of an attempt, or of a participant's enrolment."""
    samples: dict[str, list[object]] = defaultdict(list)
    for number, trait, sealed in store.db.query(
        "SELECT owner, trait, sealed FROM trial_samples"
        " WHERE attempt IS ?1 AND (?1 OR owner = ?2) ORDER BY id",
        *(attempt, owner),
    ):
        parts = codec.decode(store.sealer.open(sealed, trait, "sample", str(number))).parts
        samples[trait].append(
            cv2.imdecode(parts["png"], cv2.IMREAD_UNCHANGED)
            if "png" in parts
            else Recording(parts["samples"], float(parts["rate"]))
        )
    return samples


def attempts(store: Store, trial: TrialRow, last: int = -1) -> dict[int, TrialAttempt]:
    """By number, the newest first."""
    alias = {each.id: each.pseudonym for each in store.trials.participants(trial).values()}
    found = {}
    for number, _, _, presenter, outsider, attack, victim, claim, granted, *rest in store.db.query(
        "SELECT * FROM trial_attempts WHERE trial = ? ORDER BY id DESC LIMIT ?", trial.id, last
    ):
        outcome, live, seconds, acquired = rest
        evidence: dict[str, dict[str, float]] = defaultdict(dict)
        for participant, trait, value in store.db.query(
            "SELECT participant, trait, evidence FROM trial_scores WHERE attempt = ?", number
        ):
            evidence[trait][alias[participant]] = value
        found[number] = TrialAttempt(
            outcome,
            presenter=alias.get(presenter, outsider),
            claim=alias.get(claim),
            attack=attack,
            victim=alias.get(victim),
            granted=alias.get(granted, "someone else" if outcome == "granted" else None),
            live=bool(live),
            seconds=seconds,
            acquired=set(json.loads(acquired)),
            evidence=dict(evidence),
        )
    return found


def findings(store: Store, name: str, instead: Iterable[TrialAttempt] | None = None) -> Trial:
    with store.transaction("DEFERRED"):
        trial, enrolled = store.trials.named(name), set(store.people())
        joined = store.trials.participants(trial).values()
        return Trial(
            trial.name,
            trial.kind if instead is None else "replay",
            {each.pseudonym for each in joined if each.person in enrolled},
            list(reversed(attempts(store, trial).values()) if instead is None else instead),
            mode=trial.mode,
            traits=MODE_TRAITS[trial.mode],
            started=trial.started,
            ends=trial.ends,
            simulated=bool(trial.simulated),
            enrolments_tried=trial.enrolments_tried,
            enrolments_failed=max(trial.enrolments_tried - trial.enrolments_made, 0),
        )


def _keep(
    store: Store, samples: Samples, attempt: int | None, owner: int, victim: int | None
) -> None:
    for trait, several in samples.items():
        for sample in several:
            sealed = store.sealer.seal(
                codec.encode(Template(_parts(sample), 0)), trait, "sample", str(owner)
            )
            row = (attempt, owner, victim, trait, sealed)
            store.db.query("INSERT INTO trial_samples VALUES (NULL, ?, ?, ?, ?, ?)", *row)


def _parts(sample: object) -> dict[str, Array]:
    if isinstance(sample, Recording):
        return {"samples": sample.samples, "rate": np.array(sample.rate)}
    return {"png": cv2.imencode(".png", np.asarray(sample))[1]}

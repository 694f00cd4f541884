"""Listens to the door's attempts, and records those that belong to the running trial."""

from collections.abc import Sequence
from dataclasses import dataclass

from pulsegate.access.case import Request
from pulsegate.access.decision import Outcome
from pulsegate.access.policy import refusal_of
from pulsegate.recognition.attempt import CLEAR_MATCH, Attempt
from pulsegate.store.database import Store
from pulsegate.store.trials import AttemptRow, Label, TrialRow
from pulsegate.trials.samples import Samples, keep, may_keep


@dataclass(frozen=True)
class Observation:
    attempt: Attempt
    request: Request  # It holds the matcher's own result, whatever the policy made of that.
    seconds: float
    samples: Samples
    label: Label  # as it stood when the attempt began


def scores(attempt: Attempt, people: Sequence[str]) -> dict[str, dict[str, float]]:
    """Every trait that was acquired against everyone, with no early stop."""
    return {
        trait: dict(zip(people, attempt.evidence(trait, people).tolist(), strict=True))
        for trait in attempt.acquired()
    }


def outcome_of(request: Request) -> Outcome:
    if request.fault:
        return Outcome.FAULT
    refusal = refusal_of(request.match)
    return refusal.outcome if refusal else Outcome.GRANTED


def record(store: Store, trial: TrialRow, seen: Observation) -> None:
    """Nothing is kept of an attempt by, or as, someone on the roster who is not taking part."""
    request, label, enrolled = seen.request, seen.label, set(seen.attempt.gallery.people)
    taking_part = [each.id for each in store.trials.participants(trial) if each.id in enrolled]
    found = scores(seen.attempt, taking_part)
    claim = request.claim.person if request.claim else None
    involved = {claim, request.match.person, *request.suspects} - {None}
    with store.transaction():
        if store.trials.unstopped() is None or store.trials.numbered(trial.id).stopped:
            return
        joined = store.trials.participants(trial)
        numbers = {person.id: each.id for person, each in joined.items()}
        is_outside = label == Label() and not involved <= numbers.keys()
        has_withdrawn = not {label.presenter, label.victim} <= {None, *numbers.values()}
        if is_outside or has_withdrawn:
            return
        row = AttemptRow(
            at=store.time.now().stamp,
            label=label,
            claim=numbers.get(claim or ""),
            granted=numbers.get(request.match.person or ""),
            outcome=outcome_of(request).value,
            live=request.match.live,
            seconds=seen.seconds,
            acquired=list(found),
            scores=[
                (numbers[person], trait, by_person[person])
                for trait, by_person in found.items()
                for person in by_person.keys() & numbers.keys()
            ],
            claim_digest=store.trials.digest(trial, claim),
            granted_digest=store.trials.digest(trial, request.match.person),
            enrolled={number: person in enrolled for person, number in numbers.items()},
        )
        attempt = store.trials.add_attempt(trial, row)
        if store.audit.simulated:
            store.trials.mark_simulated(trial)
        willing = {person.id for person, each in joined.items() if each.keeps_samples}
        is_allowed = may_keep(store, trial, row.owner, label.victim)
        if row.owner and is_allowed and _recognised(request, found) <= willing:
            keep(store, seen.samples, attempt, row.owner, label.victim)


def _recognised(request: Request, found: dict[str, dict[str, float]]) -> set[str]:
    """Everyone whose samples these may be, whatever the label says."""
    people = {request.match.person} if request.match.person else set()
    for by_person in found.values():
        people |= {person for person, evidence in by_person.items() if evidence >= CLEAR_MATCH}
    return people | request.suspects

"""Reads a trial's attempts back under pseudonyms."""

from collections import defaultdict
from collections.abc import Iterable

from pulsegate.access.decision import Outcome
from pulsegate.recognition.fusion.modes import MODE_TRAITS
from pulsegate.store.database import Store
from pulsegate.store.trials import AttemptRow, TrialRow
from pulsegate.trials.reports.records import Trial, TrialAttempt


def attempts(store: Store, trial: TrialRow, last: int = -1) -> dict[int, TrialAttempt]:
    """They are keyed by number, and the newest come first."""
    participants = store.trials.participants(trial).values()
    alias: dict[int | None, str] = {each.id: each.pseudonym for each in participants}
    rows = store.trials.attempts(trial, last)
    return {number: _under_pseudonyms(row, alias) for number, row in rows.items()}


def findings(store: Store, name: str, instead: Iterable[TrialAttempt] | None = None) -> Trial:
    with store.transaction("DEFERRED"):
        trial, enrolled = store.trials.named(name), set(store.people.enrolled())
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


def _under_pseudonyms(row: AttemptRow, alias: dict[int | None, str]) -> TrialAttempt:
    evidence: dict[str, dict[str, float]] = defaultdict(dict)
    for participant, trait, value in row.scores:
        evidence[trait][alias[participant]] = value
    return TrialAttempt(
        row.outcome,
        presenter=alias.get(row.label.presenter, row.label.outsider),
        claim=alias.get(row.claim),
        attack=row.label.attack,
        victim=alias.get(row.label.victim),
        granted=alias.get(row.granted, "someone else" if row.outcome == Outcome.GRANTED else None),
        live=row.live,
        seconds=row.seconds,
        acquired=set(row.acquired),
        evidence=dict(evidence),
    )

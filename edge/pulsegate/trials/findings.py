"""Reads a trial's attempts back under pseudonyms."""

from collections import defaultdict
from collections.abc import Iterable

from pulsegate.access.decision import Outcome
from pulsegate.recognition.fusion.modes import MODE_TRAITS
from pulsegate.store.database import Store
from pulsegate.store.trials import AttemptRow, Label, TrialRow
from pulsegate.trials.reports.records import Trial, TrialAttempt

_NOT_A_PARTICIPANT = "someone else"


class _Participants:
    def __init__(self, store: Store, trial: TrialRow) -> None:
        joined = store.trials.participants(trial).values()
        self._alias: dict[int | None, str] = {each.id: each.pseudonym for each in joined}
        self._enrolled_at = {e.id: store.templates.first_made_at(e.person.id) for e in joined}

    def described(self, label: Label) -> str:
        presenter = self._alias.get(label.presenter, label.outsider or "")
        if label.attack:
            return f"{presenter}, with {label.attack} of {self._alias.get(label.victim)}"
        return presenter

    def under_pseudonyms(self, row: AttemptRow) -> TrialAttempt:
        alias, label = self._alias, row.label
        evidence: dict[str, dict[str, float]] = defaultdict(dict)
        for participant, trait, value in row.scores:
            evidence[trait][alias[participant]] = value
        was_granted = row.outcome == Outcome.GRANTED
        return TrialAttempt(
            row.outcome,
            presenter=alias.get(label.presenter, label.outsider),
            was_enrolled=self._was_enrolled(row),
            claim=alias.get(row.claim, _NOT_A_PARTICIPANT if row.claim_digest else None),
            attack=label.attack.casefold() if label.attack else None,
            victim=alias.get(label.victim),
            granted=alias.get(row.granted, _NOT_A_PARTICIPANT if was_granted else None),
            live=row.live,
            at=row.at,
            seconds=row.seconds,
            acquired=set(row.acquired),
            evidence=dict(evidence),
        )

    def _was_enrolled(self, row: AttemptRow) -> bool:
        """The attempt says so itself, except of someone who joined afterwards."""
        presenter = row.label.presenter
        if presenter is None:
            return False
        if presenter in row.enrolled:
            return row.enrolled[presenter]
        since = self._enrolled_at[presenter]
        return presenter == row.granted or (since is not None and since <= row.at)


def attempts(
    store: Store, trial: TrialRow, last: int = -1, before: int | None = None
) -> dict[int, TrialAttempt]:
    """They are keyed by number, and the newest come first."""
    participants, rows = _Participants(store, trial), store.trials.attempts(trial, last, before)
    return {number: participants.under_pseudonyms(row) for number, row in rows.items()}


def waiting_label(store: Store, trial: TrialRow) -> str | None:
    label = None if trial.stopped else store.trials.next_label()
    return _Participants(store, trial).described(label) if label else None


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

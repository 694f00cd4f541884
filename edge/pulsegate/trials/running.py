"""Starts and ends field trials, takes people into them, and labels their attempts."""

import secrets
from datetime import date

from pulsegate.errors import InputError
from pulsegate.events import EventKind, Origin
from pulsegate.people.identity import find_person
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Person, tidy_name
from pulsegate.store.trials import Label, Participant, TrialRow

MAX_PARTICIPANTS = 200  # Each is compared in full at every attempt.
_LONGEST_DAYS = 366
_END_DATE = Origin("end date")


class TrialEvent(EventKind):
    STARTED = "trial started"
    ENDED = "trial ended"
    DELETED = "trial deleted"
    CONSENT = "trial consent"
    CONSENT_WITHDRAWN = "trial consent withdrawn"
    LABEL = "trial label"
    REPORT = "trial report"
    REPLAYED = "trial replayed"


def today(store: Store, settings: Settings) -> date:
    return store.time.now().utc.astimezone(settings.clock.tzinfo).date()


def running(store: Store, settings: Settings) -> TrialRow | None:
    """It only reads, so an attempt never waits for it."""
    trial = store.trials.unstopped()
    return trial if trial and today(store, settings) <= trial.ends else None


def stop_if_over(store: Store, settings: Settings) -> None:
    trial = store.trials.unstopped()
    if trial and not running(store, settings):
        stop(store, trial, _END_DATE)


def start(
    store: Store, settings: Settings, name: str, kind: str, ends: date, origin: Origin
) -> TrialRow:
    name, first = tidy_name(name), today(store, settings)
    if kind not in ("staged", "observing"):
        raise InputError("a trial is staged or observing")
    if not 0 <= (ends - first).days <= _LONGEST_DAYS:
        raise InputError(f"a trial must end between today, {first}, and a year from now")
    with store.transaction():
        stop_if_over(store, settings)
        if other := running(store, settings):
            raise InputError(f"the trial {other.name!r} is still running")
        if not store.trials.add(name, kind, settings.mode, first, ends):
            raise InputError(f"there is a trial named {name!r} already")
        store.log(TrialEvent.STARTED, None, origin, f"{name}: {kind}, until {ends}")
    return store.trials.named(name)


def stop(store: Store, trial: TrialRow, origin: Origin) -> None:
    with store.transaction():
        if store.trials.stop(trial, store.time.elapsed()):
            store.trials.set_next_label(None)
            store.log(TrialEvent.ENDED, None, origin, trial.name)


def delete(store: Store, trial: TrialRow, origin: Origin) -> None:
    stop(store, trial, origin)
    store.in_turns(store.trials.delete_attempts(trial))
    with store.transaction():
        store.trials.delete(trial)
        store.log(TrialEvent.DELETED, None, origin, trial.name)
    store.flush_deleted()


def join(
    store: Store,
    trial: TrialRow,
    person: Person,
    origin: Origin,
    *,
    consent: bool,
    keeps_samples: bool,
) -> None:
    """Joining again changes the consent to keep samples, and without it deletes them."""
    if not consent:
        raise InputError("taking part needs the person's consent; ask, then pass --consent")
    with store.transaction():
        others = store.trials.participants(trial)
        if len(others.keys() - {person}) >= MAX_PARTICIPANTS:
            raise InputError(f"a trial may have at most {MAX_PARTICIPANTS} participants")
        taken = {each.pseudonym for each in others.values()}
        pseudonym = secrets.choice(sorted({f"P{number}" for number in range(100, 1000)} - taken))
        now = store.time.now().stamp
        number = store.trials.put_participant(trial, person, pseudonym, keeps_samples, now)
        if not keeps_samples:
            store.trials.delete_samples_of(number)
        detail = f"{trial.name}: samples too" if keeps_samples else trial.name
        store.log(TrialEvent.CONSENT, person, origin, detail)
    if person in others and not keeps_samples:
        store.flush_deleted()


def withdraw(store: Store, trial: TrialRow, person: Person, origin: Origin) -> None:
    with store.transaction():
        store.trials.delete_participant(participant(store, trial, person))
        store.log(TrialEvent.CONSENT_WITHDRAWN, person, origin, trial.name)
    store.flush_deleted()


def participant(store: Store, trial: TrialRow, person: Person) -> Participant:
    found = store.trials.participants(trial).get(person)
    if not found:
        raise InputError(f"{person.name!r} has not joined the trial")
    return found


def make_label(
    store: Store, trial: TrialRow, presenter: str, outsider: str, attack: str, victim: str
) -> Label:
    """From what the tester typed. An outsider is someone who is not enrolled."""
    if bool(presenter) == bool(outsider):
        raise InputError("name either a participant or an outsider as the presenter")
    if bool(attack) != bool(victim):
        raise InputError("a fake needs both its kind and the participant whom it imitates")

    def number(name: str) -> int | None:
        return participant(store, trial, find_person(store, name)).id if name else None

    alias = None
    if outsider:  # The label reaches reports, so it is a pseudonym too.
        alias = "X" + store.sealer.derive(f"{trial.id} {tidy_name(outsider).casefold()}").hex()[:5]
    return Label(number(presenter), alias, tidy_name(attack) if attack else None, number(victim))


def label(store: Store, trial: TrialRow, attempt: int | None, said: Label, origin: Origin) -> None:
    """With no attempt's number, it is the next attempt that is labelled."""
    deleted = 0
    with store.transaction():
        if attempt is None:
            if store.trials.numbered(trial.id).stopped:
                raise InputError("the trial has ended")
            store.trials.set_next_label(said)
        elif store.trials.relabel(trial, attempt, said):
            # Samples were kept on the consent of whoever the attempt was taken for.
            deleted = store.trials.delete_samples_unlike(attempt, said)
        else:
            raise InputError(f"the trial has no attempt {attempt}")
        store.log(TrialEvent.LABEL, None, origin, f"{trial.name}: attempt {attempt or 'to come'}")
    if deleted:
        store.flush_deleted()

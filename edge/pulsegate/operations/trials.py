"""Starts and ends field trials, and takes people into them."""

import secrets
from dataclasses import asdict, dataclass
from datetime import date

from pulsegate.errors import InputError
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Person, tidy_name
from pulsegate.store.trials import Participant, TrialRow

MAX_PARTICIPANTS = 200  # each is compared in full at every attempt
_LONGEST_DAYS = 366
_NEXT = "next presentation"


@dataclass(frozen=True)
class Label:
    """What the tester says of one attempt. Participants go by their numbers."""

    presenter: int | None = None
    outsider: str | None = None
    attack: str | None = None
    victim: int | None = None


def today(store: Store, settings: Settings) -> date:
    return store.time.now().utc.astimezone(settings.clock.tzinfo).date()


def running(store: Store, settings: Settings) -> TrialRow | None:
    trial = store.trials.unstopped()
    if trial and today(store, settings) > trial.ends:
        stop(store, trial, "end date")
        return None
    return trial


def start(
    store: Store, settings: Settings, name: str, kind: str, ends: date, source: str
) -> TrialRow:
    name, first = tidy_name(name), today(store, settings)
    if kind not in ("staged", "observing"):
        raise InputError("a trial is staged or observing")
    if not 0 <= (ends - first).days <= _LONGEST_DAYS:
        raise InputError(f"a trial must end between today, {first}, and a year from now")
    with store.transaction():
        if other := running(store, settings):
            raise InputError(f"the trial {other.name!r} is still running")
        insert = "INSERT OR IGNORE INTO trials (name, kind, mode, started, ends) VALUES (?,?,?,?,?)"
        if not store.db.query(
            f"{insert} RETURNING id", name, kind, settings.mode, str(first), str(ends)
        ):
            raise InputError(f"there is a trial named {name!r} already")
        store.log("trial started", None, source, f"{name}: {kind}, until {ends}")
    return store.trials.named(name)


def stop(store: Store, trial: TrialRow, source: str) -> None:
    with store.transaction():
        if store.db.query(
            "UPDATE trials SET stopped = 1 WHERE id = ? AND NOT stopped RETURNING id", trial.id
        ):
            store.db.set_fact(_NEXT, None)
            store.log("trial ended", None, source, trial.name)


def delete(store: Store, trial: TrialRow, source: str) -> None:
    with store.transaction():
        stop(store, trial, source)
        store.db.query("DELETE FROM trials WHERE id = ?", trial.id)
        store.log("trial deleted", None, source, trial.name)
    store.flush_deleted()


def join(store: Store, trial: TrialRow, person: Person, keeps_samples: bool, source: str) -> None:
    """Joining again changes the consent to keep samples, and without it deletes them."""
    with store.transaction():
        others = store.trials.participants(trial)
        if len(others.keys() - {person}) >= MAX_PARTICIPANTS:
            raise InputError(f"a trial may have at most {MAX_PARTICIPANTS} participants")
        taken = {each.pseudonym for each in others.values()}
        pseudonym = secrets.choice([p for n in range(100, 1000) if (p := f"P{n}") not in taken])
        number = store.db.value(
            "INSERT INTO participants VALUES (NULL, ?1, ?2, ?3, ?4, ?5) ON CONFLICT (trial, person)"
            " DO UPDATE SET keeps_samples = ?4, joined_at = ?5 RETURNING id",
            *(trial.id, person.id, pseudonym, keeps_samples, store.time.now().stamp),
        )
        if not keeps_samples:
            store.db.query("DELETE FROM trial_samples WHERE ? IN (owner, victim)", number)
        store.log("trial consent", person, source, trial.name + ": samples too" * keeps_samples)
    if person in others and not keeps_samples:
        store.flush_deleted()


def withdraw(store: Store, trial: TrialRow, person: Person, source: str) -> None:
    with store.transaction():
        store.db.query(
            "DELETE FROM participants WHERE id = ?", participant(store, trial, person).id
        )
        store.log("trial consent withdrawn", person, source, trial.name)
    store.flush_deleted()


def participant(store: Store, trial: TrialRow, person: Person) -> Participant:
    if not (found := store.trials.participants(trial).get(person)):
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
        return participant(store, trial, store.person(name)).id if name else None

    # The label reaches reports, so it is a pseudonym too.
    alias = (
        outsider
        and "X" + store.sealer.derive(f"{trial.id} {tidy_name(outsider).casefold()}").hex()[:5]
    )
    return Label(
        number(presenter), alias or None, tidy_name(attack) if attack else None, number(victim)
    )


def label(store: Store, trial: TrialRow, attempt: int | None, said: Label, source: str) -> None:
    """With no attempt's number, it is the next attempt that is labelled."""
    with store.transaction():
        if attempt is None:
            if store.trials.numbered(trial.id).stopped:
                raise InputError("the trial has ended")
            store.db.set_fact(_NEXT, asdict(said))
        elif not store.db.query(
            "UPDATE trial_attempts SET presenter = ?, outsider = ?, attack = ?, victim = ?"
            " WHERE id = ? AND trial = ? RETURNING id",
            *(*asdict(said).values(), attempt, trial.id),
        ):
            raise InputError(f"the trial has no attempt {attempt}")
        # Samples were kept on the consent of whoever the attempt was taken for.
        deleted = store.db.query(
            "DELETE FROM trial_samples WHERE attempt = ? AND (owner IS NOT ? OR victim IS NOT ?)"
            " RETURNING id",
            *(attempt, said.presenter, said.victim),
        )
        store.log("trial label", None, source, f"{trial.name}: attempt {attempt or 'to come'}")
    if deleted:
        store.flush_deleted()


def next_label(store: Store) -> Label | None:
    said = store.db.fact(_NEXT)
    return Label(**said) if said else None


def take_label(store: Store) -> Label:
    """A label serves one attempt."""
    said = next_label(store)
    store.db.set_fact(_NEXT, None)
    return said or Label()

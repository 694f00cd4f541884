"""Deletes what has grown too old. Age is time that has really passed, never a change of date."""

import math
from collections.abc import Iterator
from itertools import takewhile
from threading import Event

from pulsegate.access.admission import local_time
from pulsegate.events import Origin
from pulsegate.people.identity import remove
from pulsegate.people.visitors import ended_passes
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Person
from pulsegate.trials import running

_EXPIRY = Origin("expiry")
_DAY_SECONDS = 86_400


def due_for_erasure(store: Store, settings: Settings) -> list[Person]:
    """At a site it is the station that knows who is idle."""
    days = settings.retention.unused_days
    if not days or store.site.is_member():
        return []
    return store.people.idle_since(store.time.elapsed() - days * _DAY_SECONDS)


def expire(store: Store, settings: Settings, stopping: Event | None = None) -> None:
    def run(steps: Iterator[None]) -> None:
        store.in_turns(takewhile(lambda _: not (stopping and stopping.is_set()), steps))

    store.time.keep()
    due = ended_passes(store, settings)
    if settings.retention.erase_unused:
        due += _to_erase(store, settings)
    if due:
        run(_erase_each(store, due))
        store.flush_deleted()
    if days := settings.retention.log_days:
        before = store.time.elapsed() - days * _DAY_SECONDS
        first_kept = store.site.undelivered_from() or math.inf
        run(store.audit.chain.expire(before, up_to=first_kept - 1))
        for trial in store.trials.all():
            if trial.stopped and trial.stopped_elapsed < before:
                running.delete(store, trial, _EXPIRY)


def _to_erase(store: Store, settings: Settings) -> list[Person]:
    """Someone whose last day is still ahead is expected, however long they have stayed away."""
    passed = local_time(store, settings).passed
    idle = ((person, store.people.terms(person.id)) for person in due_for_erasure(store, settings))
    return [person for person, terms in idle if not terms.valid_until or terms.has_ended(passed)]


def _erase_each(store: Store, people: list[Person]) -> Iterator[None]:
    for person in people:
        remove(store, person, _EXPIRY)
        yield

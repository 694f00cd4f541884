"""Records the zone that a person is in, and keeps the names in that record true."""

from collections.abc import Mapping

from pulsegate.access.case import Whereabouts
from pulsegate.store.database import Store
from pulsegate.store.passage import WhereaboutsTable
from pulsegate.store.people import People
from pulsegate.store.records import Person

_STEP_SECONDS = 0.001  # puts a record after the one that it replaces, whatever the clock says


def move(store: Store, person: Person, zone: str, door: str, at: float | None = None) -> None:
    """Puts the person in a zone. `at` is for a passage of the past, in seconds since 1970."""
    record = Whereabouts(
        person=person.id, at=_next_time(store, person.id, at), zone=zone, door=door
    )
    if record.is_inside:
        record = record.model_copy(update=_names(store.people, person))
    store.whereabouts.put(record)


def forget_whereabouts(store: Store, person_id: str) -> None:
    """Forgets where a person is.

    A bare record stays, so that it reaches every door and takes the name from each.
    """
    if store.whereabouts.of(person_id):
        store.whereabouts.put(Whereabouts(person=person_id, at=_next_time(store, person_id)))


def renew_names(store: Store, person: Person) -> None:
    """Updates a renamed or erased person's name in the roll call, as a host's name too."""
    guests = [visitor for visitor, _ in store.people.guests_of(person.id)]
    for each in (person, *guests):
        record = store.whereabouts.of(each.id)
        if record and record.is_inside and store.people.by_id(each.id):
            amend_record(store.whereabouts, record, _names(store.people, each))


def amend_record(
    whereabouts: WhereaboutsTable, record: Whereabouts, changes: Mapping[str, object]
) -> None:
    """Changes fields of a record of whereabouts.

    The time barely moves, so that any later passage at another door still wins.
    """
    whereabouts.put(record.model_copy(update={**changes, "at": record.at + _STEP_SECONDS}))


def _names(people: People, person: Person) -> dict[str, str]:
    host = people.by_id(people.terms(person.id).host or "")
    return {"name": person.name, "host": host.name if host else ""}


def _next_time(store: Store, person_id: str, at: float | None = None) -> float:
    now, known = store.time.now(), store.whereabouts.of(person_id)
    return max(at or max(now.moment.wall, now.passed), known.at + _STEP_SECONDS if known else 0)

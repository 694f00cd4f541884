"""Applies a checked import a little at a time, so that the door never waits for it.

The rows are first written to a queue and then accepted. A crash before that applies none of them,
and after it the next program to open the home applies the rest.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from pulsegate.access.terms import Terms
from pulsegate.durable import locked
from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.people.terms import amend, known_terms
from pulsegate.store.database import Store
from pulsegate.store.imports import ImportRow


def apply_rows(store: Store, rows: Sequence[ImportRow], origin: Origin) -> None:
    with _sole_importer(store, wait=True):
        store.in_turns(_drain(store))
        store.in_turns(_queue_and_drain(store, rows, origin))


def finish_interrupted_import(store: Store) -> None:
    """It leaves alone an import that is still running."""
    if store.imports.is_waiting():
        with suppress(BlockingIOError), _sole_importer(store, wait=False):
            store.in_turns(_drain(store))


def _sole_importer(store: Store, wait: bool) -> ExitStack:
    path = store.folder / "import.lock"
    path.touch()
    return locked(path, wait)


def _queue_and_drain(store: Store, rows: Sequence[ImportRow], origin: Origin) -> Iterator[None]:
    for row in rows:
        store.imports.add(row)
        yield
    store.imports.accept(origin)
    yield from _drain(store)


def _drain(store: Store) -> Iterator[None]:
    origin = store.imports.accepted_from()
    while row := store.imports.take():
        if origin:
            _apply(store, row, origin)
        yield


def _apply(store: Store, row: ImportRow, origin: Origin) -> None:
    is_there = bool(store.people.by_id(row.person.id))
    if not (row.is_new or is_there):
        return  # They were erased since the rows were checked.
    before = store.people.terms(row.person.id) if is_there else Terms()
    try:
        terms = known_terms(store, before.model_dump() | row.changes)
    except InputError:
        # Another change has overtaken the row. Its limits cannot be set, so nobody passes on it.
        terms = before.model_copy(update={"suspended": True})
    for term, holder in store.people.holders(terms).items():
        if holder != row.person:
            amend(store, holder, {term: None}, origin)
    if is_there:
        amend(store, row.person, terms.model_dump(), origin)
    else:
        store.people.put(row.person, terms)
        record_change(
            store, RosterEvent.PERSON_ADDED, row.person, origin, terms.differences(before)
        )

"""Reads from the station's store what one door has yet to get."""

from collections.abc import Iterator

from pulsegate.site.doors import cursors, lineage
from pulsegate.site.messages import Enrolled, Entry, TemplateBatch, TermsBatch
from pulsegate.store.database import Store
from pulsegate.store.site import SiteDoor

_MOST_ENTRIES = 2000
_TEMPLATE_BYTES = 500_000  # a revocation waits behind one batch at most


def terms_batch(store: Store, door: SiteDoor) -> TermsBatch:
    after, ours = cursors(door).terms, lineage(store)
    if door.removed:
        return TermsBatch(epoch=door.epoch, after=0, up_to=0, lineage=ours, removed=True)
    with store.transaction("DEFERRED"):
        head = store.changes.revision()
        entries = list(_entries(store, door, after, head))
        return TermsBatch(
            epoch=door.epoch,
            after=after,
            up_to=entries[-1].revision if len(entries) == _MOST_ENTRIES else head,
            lineage=ours,
            entries=entries,
            schedules=store.calendar.schedules(),
            holidays=store.calendar.holidays(),
        )


def template_batch(store: Store, door: SiteDoor) -> TemplateBatch:
    """Only as far as the door has the terms, so that a template never comes before its limits."""
    reached, people, size = cursors(door), [], 0
    up_to = reached.terms
    with store.transaction("DEFERRED"):
        for number, entry in enumerate(_entries(store, door, reached.templates, up_to), 1):
            if enrolled := entry.name and _enrolled(store, entry):
                people.append(enrolled)
                size += sum(len(content) for *_, content in enrolled.templates)
            if size >= _TEMPLATE_BYTES or number == _MOST_ENTRIES:
                up_to = entry.revision
                break
    return TemplateBatch(epoch=door.epoch, after=reached.templates, up_to=up_to, people=people)


def _entries(store: Store, door: SiteDoor, after: int, up_to: int) -> Iterator[Entry]:
    for revision, person_id in store.changes.between(after, up_to, _MOST_ENTRIES):
        person = store.people.by_id(person_id)
        if person and (terms := store.people.terms(person_id)).is_in(door.groups):
            pin_hash = store.people.pin_hash(person_id)
            yield Entry(
                revision=revision,
                person=person_id,
                name=person.name,
                terms=terms,
                pin_hash=pin_hash,
            )
        else:
            yield Entry(revision=revision, person=person_id)


def _enrolled(store: Store, entry: Entry) -> Enrolled | None:
    """Someone with a damaged template is sent with none, and so is stopped at every door."""
    listed, held = store.people.listing(entry.person), store.templates.of(entry.person)
    if not listed.consented_at:
        return None
    is_sound = all(each.content is not None for each in held)
    return Enrolled(
        revision=entry.revision,
        person=entry.person,
        consented_at=listed.consented_at,
        waived=listed.waived,
        templates=[
            (each.kind, each.version, each.created_at, each.content)
            for each in held
            if is_sound and each.content and not each.learned
        ],
    )

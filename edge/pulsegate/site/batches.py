"""Reads from the station's store what one door has yet to get."""

from collections.abc import Iterator

from pulsegate.access.terms import Terms
from pulsegate.site.doors import SiteDoor, cursors, lineage
from pulsegate.site.messages import Enrolled, Entry, TemplateBatch, TermsBatch
from pulsegate.store.database import Store, template_context
from pulsegate.store.records import Person

_MOST_ENTRIES = 2000
_TEMPLATE_BYTES = 500_000  # a revocation waits behind one batch at most


def terms_batch(store: Store, door: SiteDoor) -> TermsBatch:
    after, ours = cursors(door).terms, lineage(store)
    if door.removed:
        return TermsBatch(epoch=door.epoch, after=0, up_to=0, lineage=ours, removed=True)
    with store.transaction("DEFERRED"):
        head = store.roster_revision()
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
    """Read a little at a time, as a batch of templates needs only the first few."""
    for _ in range(_MOST_ENTRIES // 50):
        rows = store.db.query(
            "SELECT revision, person, name, terms FROM changes LEFT JOIN people ON id = person"
            " WHERE revision > ? AND revision <= ? ORDER BY revision LIMIT 50",
            *(after, up_to),
        )
        if not rows:
            return
        for after, person, name, text in rows:
            if name and (terms := Terms.model_validate_json(text)).is_in(door.groups):
                yield Entry(revision=after, person=person, name=name, terms=terms)
            else:
                yield Entry(revision=after, person=person)


def _enrolled(store: Store, entry: Entry) -> Enrolled | None:
    person = Person(entry.person, entry.name)
    if not (listed := store.directory.entry(person.id)).consented_at:
        return None
    rows = store.db.query(
        "SELECT trait, model_version, created_at, sealed FROM templates"
        " WHERE person = ? ORDER BY id",
        person.id,
    )
    return Enrolled(
        revision=entry.revision,
        person=person.id,
        consented_at=listed.consented_at,
        waived=listed.waived,
        templates=[
            (
                trait,
                version,
                at,
                store.sealer.open(sealed, *template_context(person, trait, version)),
            )
            for trait, version, at, sealed in rows
        ],
    )

"""A door's copy of the station's roster. A batch moves its cursor in the same transaction."""

import base64

from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.site.doors import SiteEvent
from pulsegate.site.messages import (
    Cursors,
    Entry,
    Invitation,
    Span,
    TemplateBatch,
    TermsBatch,
)
from pulsegate.store.database import Store
from pulsegate.store.records import Person
from pulsegate.store.templates import StoredTemplate

STATION = Origin("station")


def join(store: Store, invitation: Invitation, replace: bool, origin: Origin) -> None:
    with store.transaction():
        if any(not door.removed for door in store.site.doors()):
            raise InputError("this is a station; remove its doors first")
        if (known := membership(store)) and known.door == invitation.door:
            return
        if store.people.count() and not replace:
            raise InputError("this door has a roster of its own; --replace erases it")
        _start_afresh(store, Cursors())
        sealed = store.sealer.seal(invitation.model_dump_json().encode(), "site", "key")
        store.site.update(sealed_invitation=base64.b64encode(sealed).decode(), delivered=0)
        store.log(SiteEvent.JOINED, None, origin, invitation.name)
    store.flush_deleted()


def leave(store: Store, origin: Origin) -> None:
    """The roster goes too, as no revocation could reach it."""
    with store.transaction():
        if not membership(store):
            raise InputError("this door has joined no site")
        _start_afresh(store, Cursors())
        store.site.update(sealed_invitation=None, delivered=0)
        store.log(SiteEvent.LEFT, None, origin)
    store.flush_deleted()


def membership(store: Store) -> Invitation | None:
    if not (sealed := store.site.read().sealed_invitation):
        return None
    return Invitation.model_validate_json(
        store.sealer.open(base64.b64decode(sealed), "site", "key")
    )


def cursors(store: Store) -> Cursors:
    return Cursors.model_validate_json(store.site.read().cursors)


def apply_terms(store: Store, batch: TermsBatch) -> bool:
    """Whether it was news."""
    with store.transaction():
        reached, people = cursors(store), store.people.count()
        if is_new_epoch := (batch.epoch > reached.epoch or not reached.lineage) and not batch.after:
            _start_afresh(store, reached := Cursors(epoch=batch.epoch, lineage=batch.lineage))
        if batch.lineage != reached.lineage or not _follows(batch, reached.epoch, reached.terms):
            return is_new_epoch
        news = [entry for entry in batch.entries if entry.revision > reached.terms]
        erased = sum(_apply_entry(store, entry) for entry in news)
        store.calendar.replace_all(batch.schedules, batch.holidays)
        _move_cursors(store, reached.model_copy(update={"terms": batch.up_to}))
        store.log(SiteEvent.ROSTER_UPDATED, None, STATION, f"to revision {batch.up_to}")
    if erased or (is_new_epoch and people):
        store.try_flush()  # the next revocation must not wait; housekeeping tries again
    return True


def apply_templates(store: Store, batch: TemplateBatch) -> bool:
    with store.transaction():
        reached = cursors(store)
        if not _follows(batch, reached.epoch, reached.templates) or batch.up_to > reached.terms:
            return False
        for each in batch.people:
            if each.revision > reached.templates and (person := store.people.by_id(each.person)):
                store.templates.delete(person.id, store.templates.of(person.id))
                for template in each.templates:
                    store.templates.add(person, StoredTemplate(*template))
                store.people.note_consent(person.id, each.consented_at, each.waived)
        _move_cursors(store, reached.model_copy(update={"templates": batch.up_to}))
    return True


def _follows(batch: Span, epoch: int, cursor: int) -> bool:
    return batch.epoch == epoch and batch.after <= cursor < batch.up_to


def _apply_entry(store: Store, entry: Entry) -> bool:
    """Whether it erased someone."""
    if not entry.name:
        return store.people.delete(entry.person)
    # Whoever held this badge or card has a change of their own on its way.
    for term, holder in store.people.holders(entry.terms).items():
        store.people.put(holder, store.people.terms(holder.id).model_copy(update={term: None}))
    store.people.put(Person(entry.person, entry.name), entry.terms)
    store.people.set_pin_hash(entry.person, entry.pin_hash)
    return False


def _start_afresh(store: Store, at: Cursors) -> None:
    for person in store.people.all():
        store.people.delete(person.id)
    _move_cursors(store, at)


def _move_cursors(store: Store, to: Cursors) -> None:
    store.site.update(cursors=to.model_dump_json())

"""A door's copy of the station's roster. A batch moves its cursor in the same transaction."""

import base64

from pulsegate.errors import InputError
from pulsegate.site.messages import (
    Cursors,
    Entry,
    Invitation,
    Span,
    TemplateBatch,
    TermsBatch,
)
from pulsegate.store.database import Store
from pulsegate.store.records import DELIVERED, MEMBER, Person

_SOURCE, _CURSORS = "station", "site cursors"


def join(store: Store, invitation: Invitation, replace: bool, source: str) -> None:
    with store.transaction():
        if store.db.value("SELECT 1 FROM doors WHERE NOT removed"):
            raise InputError("this is a station; remove its doors first")
        if (known := membership(store)) and known.door == invitation.door:
            return
        if store.directory.count() and not replace:
            raise InputError("this door has a roster of its own; --replace erases it")
        _start_afresh(store, Cursors())
        sealed = store.sealer.seal(invitation.model_dump_json().encode(), "site", "key")
        store.db.set_fact(MEMBER, base64.b64encode(sealed).decode())
        store.db.set_fact(DELIVERED, 0)
        store.log("joined a site", None, source, invitation.name)
    store.flush_deleted()


def leave(store: Store, source: str) -> None:
    """The roster goes too, as no revocation could reach it."""
    with store.transaction():
        if not membership(store):
            raise InputError("this door has joined no site")
        _start_afresh(store, Cursors())
        for fact in (MEMBER, DELIVERED):
            store.db.set_fact(fact, None)
        store.log("left the site", None, source)
    store.flush_deleted()


def membership(store: Store) -> Invitation | None:
    if not (sealed := store.db.fact(MEMBER)):
        return None
    return Invitation.model_validate_json(
        store.sealer.open(base64.b64decode(sealed), "site", "key")
    )


def cursors(store: Store) -> Cursors:
    return Cursors.model_validate(store.db.fact(_CURSORS) or {})


def apply_terms(store: Store, batch: TermsBatch) -> bool:
    """Whether it was news."""
    with store.transaction():
        reached, people = cursors(store), store.directory.count()
        if is_new_epoch := (batch.epoch > reached.epoch or not reached.lineage) and not batch.after:
            _start_afresh(store, reached := Cursors(epoch=batch.epoch, lineage=batch.lineage))
        if batch.lineage != reached.lineage or not _follows(batch, reached.epoch, reached.terms):
            return is_new_epoch
        news = [entry for entry in batch.entries if entry.revision > reached.terms]
        erased = sum(_apply_entry(store, entry) for entry in news)
        store.calendar.replace_all(batch.schedules, batch.holidays)
        store.db.set_fact(_CURSORS, reached.model_dump() | {"terms": batch.up_to})
        store.log("roster updated", None, _SOURCE, f"to revision {batch.up_to}")
    if erased or (is_new_epoch and people):
        store.db.try_flush()  # the next revocation must not wait; housekeeping tries again
    return True


def apply_templates(store: Store, batch: TemplateBatch) -> bool:
    with store.transaction():
        reached = cursors(store)
        if not _follows(batch, reached.epoch, reached.templates) or batch.up_to > reached.terms:
            return False
        for each in batch.people:
            if each.revision > reached.templates and (person := store.directory.by_id(each.person)):
                store.db.query("DELETE FROM templates WHERE person = ?", person.id)
                for template in each.templates:
                    store.keep_template(person, *template)
                update = "UPDATE people SET consented_at = ?, waived = ? WHERE id = ?"
                store.db.query(update, each.consented_at, each.waived, person.id)
                store.next_revision(person.id)
        store.db.set_fact(_CURSORS, reached.model_dump() | {"templates": batch.up_to})
    return True


def _follows(batch: Span, epoch: int, cursor: int) -> bool:
    return batch.epoch == epoch and batch.after <= cursor < batch.up_to


def _apply_entry(store: Store, entry: Entry) -> bool:
    """Whether it erased someone."""
    if not entry.name:
        return store.delete(entry.person)
    # Whoever held this badge or card has a change of their own on its way.
    for term, holder in store.directory.holders(entry.terms).items():
        clear = "UPDATE people SET terms = json_remove(terms, ?) WHERE id = ?"
        store.db.query(clear, f"$.{term}", holder.id)
    store.put(Person(entry.person, entry.name), entry.terms)
    return False


def _start_afresh(store: Store, at: Cursors) -> None:
    store.db.query("DELETE FROM people")
    store.db.set_fact(_CURSORS, at.model_dump())
    store.next_revision()

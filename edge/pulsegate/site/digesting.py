"""Reads what is really stored of each person, and keeps their digests up to date."""

import hashlib
import math
from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from pulsegate.access.terms import Terms
from pulsegate.site.protocol.messages import Entry, TemplateData, digest_of
from pulsegate.site.shared_rules import read_shared_rules
from pulsegate.store.database import Store
from pulsegate.store.digests import PersonDigest, Place
from pulsegate.store.site_exchange import MergedTerms
from pulsegate.store.templates import Templates

NO_TEMPLATES, DAMAGED = "", "damaged"
_PEOPLE_A_QUERY = 200
_FEWEST_SCRUBBED, _MOST_SCRUBS_A_PASS = 3, 3600


class Record(BaseModel):
    """All that follows a person to a door, but their templates."""

    name: str
    terms: Terms = Terms()
    pin_hash: str | None = None
    consented_at: str | None = None
    waived: str | None = None
    learned_dropped: str = ""
    merged: MergedTerms | None = None  # for someone who was enrolled at a door


def rules_of(store: Store) -> str:
    return read_shared_rules(store).model_dump_json()


def supervised_templates(templates: Templates, person_id: str) -> tuple[TemplateData, ...] | None:
    """A person's templates without the learned ones, or None if one is damaged."""
    stored = [each for each in templates.of(person_id) if not each.learned]
    sound = tuple(
        TemplateData(each.kind, each.version, each.created_at, each.content)
        for each in stored
        if each.content is not None
    )
    return sound if len(sound) == len(stored) else None


def templates_digest(templates: Iterable[TemplateData] | None) -> str:
    if templates is None:
        return DAMAGED
    digests = sorted(
        digest_of(kind, version, created_at, hashlib.blake2b(content).hexdigest())
        for kind, version, created_at, content in templates
    )
    return digest_of(*digests) if digests else NO_TEMPLATES


def entry_of(store: Store, digest: PersonDigest) -> Entry | None:
    """Someone with a damaged template is given out with none, which stops them alone."""
    people = store.people
    if not people.by_id(digest.person):
        return None
    listing = people.listing(digest.person)
    record = Record(
        name=listing.person.name,
        terms=listing.terms,
        pin_hash=people.pin_hash(digest.person),
        consented_at=listing.consented_at,
        waived=listing.waived,
        learned_dropped=digest.learned_dropped,
        merged=store.site.field_enrolments.merged(digest.person),
    )
    if digest.place == Place.SAMPLED:  # The door answers for what its station gave it.
        record.consented_at = record.waived = None
        record.pin_hash = None if digest.may_set_pin else record.pin_hash
    templates = digest.promised
    if templates is None:
        templates = (
            NO_TEMPLATES if digest.templates == DAMAGED else digest.templates or NO_TEMPLATES
        )
    text = record.model_dump_json(exclude_defaults=True)
    return Entry(digest.person, text, templates, listing.terms.suspended)


def is_digested(store: Store) -> bool:
    return store.site.read().marked == store.changes.revision()


def digest_changes(store: Store) -> Iterator[PersonDigest]:
    """Steps for `Store.in_turns`. In the turn that ends them, every digest is up to date."""
    done = store.site.read().marked
    while changes := store.changes.between(done, store.changes.revision(), _PEOPLE_A_QUERY):
        for done, person_id in changes:
            digest = _measured(store, store.site.digests.of(person_id))._replace(version=0)
            store.site.digests.put(digest)
            store.site.update(marked=done - 1)  # Only the last step may say that all is done.
            yield digest
    store.site.update(marked=store.changes.revision())


class Scrubber:
    """Reads the roster again and again, a little at a time, as a failing card fires no trigger."""

    def __init__(self, store: Store) -> None:
        self._store, self._last = store, ""

    def check_some(self) -> None:
        """Called once a second, it reads a roster of any size within an hour."""
        store, digests = self._store, self._store.site.digests
        count = max(_FEWEST_SCRUBBED, math.ceil(store.people.count() / _MOST_SCRUBS_A_PASS))
        people = digests.next_people(self._last, count)
        self._last = people[-1] if len(people) == count else ""
        for person_id in people:
            with store.transaction("DEFERRED"):
                digest = digests.of(person_id)
                is_right = _measured(store, digest._replace(templates=None)) == digest
            if not is_right:
                digests.touch(person_id)


def _measured(store: Store, digest: PersonDigest) -> PersonDigest:
    if digest.templates is None:
        digest = digest._replace(
            templates=templates_digest(supervised_templates(store.templates, digest.person))
        )
    entry = entry_of(store, digest)
    return digest._replace(entry=entry.digest if entry else None)

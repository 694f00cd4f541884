"""People who were enrolled at a door, away from the station, and how they join the roster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pulsegate.access.alarms import AlarmKind
from pulsegate.errors import InputError, PulsegateError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.people.terms import checked_terms
from pulsegate.site import marking, replica, wire
from pulsegate.site.events import SiteEvent
from pulsegate.site.protocol.messages import TemplateData
from pulsegate.store import codec
from pulsegate.store.database import Store
from pulsegate.store.marks import Place
from pulsegate.store.records import Person, tidy_name
from pulsegate.store.site import SiteDoor, Standing

if TYPE_CHECKING:
    from pulsegate.recognition.gallery import Gallery


@dataclass(slots=True)
class Recruit:
    person: str
    record: str
    templates: tuple[TemplateData, ...]


@dataclass
class Merged:
    added: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # each with its reason

    @property
    def lines(self) -> list[str]:
        return [*(f"merged {name}" for name in self.added), *(f"refused {e}" for e in self.refused)]


def recruits_of(store: Store) -> Iterator[Recruit]:
    """At a door, those whom the station has yet to take or refuse."""
    return filter(None, (recruit_of(store, each) for each in store.site.marks.placed(Place.FIELD)))


def recruit_of(store: Store, person_id: str) -> Recruit | None:
    """None until they have given their samples."""
    entry = marking.entry_of(store, store.site.marks.of(person_id))
    templates = marking.supervised_templates(store, person_id)
    return Recruit(person_id, entry.record, templates) if entry and templates else None


def receive(store: Store, door_id: str, recruit: Recruit) -> None:
    """Nobody who has ever been on the roster is taken, so an old file revives nobody."""
    with store.transaction():
        door = store.site.door(door_id)
        may_enrol = door and door.may_enrol and door.standing is Standing.LISTED
        if may_enrol and not store.changes.knows(recruit.person):
            sealed = store.sealer.seal(wire.encode(recruit), "field", "enrolment", recruit.person)
            store.site.recruits.put(recruit.person, door_id, sealed)


def merge(store: Store, galleries: Callable[[], "Gallery"], origin: Origin) -> Merged:
    """Each is checked against the whole roster, with those who were merged before them.

    One who is refused counts as erased, so the door that enrolled them erases them too.
    """
    merged = Merged()
    for person_id, door_id in store.site.recruits.waiting():
        door = store.site.door(door_id) or SiteDoor(door_id, door_id)
        opened = store.sealer.open(
            store.site.recruits.sealed(person_id), "field", "enrolment", person_id
        )
        recruit = wire.decode(Recruit, opened)
        record = marking.Record.model_validate_json(recruit.record)
        try:
            _refuse_duplicate(store, galleries(), Person(person_id, record.name), recruit)
            _add(store, door, recruit, record, origin)
            merged.added.append(record.name)
        except InputError as reason:
            _refuse(store, door, person_id, origin)
            merged.refused.append(f"{record.name} from {door.name}: {reason}")
    if merged.refused:
        store.flush_deleted()
    return merged


def _refuse_duplicate(store: Store, gallery: "Gallery", person: Person, recruit: Recruit) -> None:
    from pulsegate.people.enrolment_checks import refuse_duplicates
    from pulsegate.recognition.pipeline import Probe
    from pulsegate.recognition.traits.catalogue import trait_of

    probes: dict[str, list[Probe]] = {}
    for each in recruit.templates:
        trait = trait_of(each.kind)
        if trait not in gallery.pipeline.traits:
            continue
        if each.version != gallery.pipeline.matchers[trait].version:
            raise PulsegateError(f"{person.name} was enrolled by another release; update both")
        probes.setdefault(each.kind, []).append(Probe(codec.decode(each.content)))
    refuse_duplicates(store, gallery, person, probes)


def _add(
    store: Store, door: SiteDoor, recruit: Recruit, record: marking.Record, origin: Origin
) -> None:
    """A door can give its own groups and no others."""
    person, levels = (
        Person(recruit.person, tidy_name(record.name)),
        store.door_rules.of(door.name).levels,
    )
    groups = [group for group in record.terms.groups if group in levels] or list(levels)
    with store.transaction():
        if store.changes.knows(person.id):
            raise InputError("they were merged meanwhile")
        terms = checked_terms(store, person, record.terms.model_dump() | {"groups": groups})
        store.people.put(person, terms)
        store.people.set_pin_hash(person.id, record.pin_hash)
        store.site.marks.copy_consent(person.id, record.consented_at, record.waived)
        replica.put_templates(store, person.id, recruit.templates)
        record_change(store, RosterEvent.ENROLLED, person, origin, f"in the field, at {door.name}")
        store.site.recruits.delete(person.id)


def _refuse(store: Store, door: SiteDoor, person_id: str, origin: Origin) -> None:
    with store.transaction():
        store.site.recruits.delete(person_id)
        store.changes.note(person_id)
        store.log(SiteEvent.RECRUIT_REFUSED, Person(person_id, ""), origin, door.name)
        store.alarms.sound_about(AlarmKind.DUPLICATE_ENROLMENT, door.name, origin)

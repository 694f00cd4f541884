"""People who were enrolled at a door, away from the station, and how they join the roster.

A door may add someone new, or take the first samples of someone whom the station lists. It never
replaces samples, and gives nobody a further door unless an operator confirms that.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import ValidationError

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.terms import Terms
from pulsegate.errors import InputError, NotFoundError, PulsegateError, StoreError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, record_change
from pulsegate.people.terms import checked_terms, known_terms
from pulsegate.people.widening import read_access
from pulsegate.settings import Settings
from pulsegate.site import digesting, replica, wire
from pulsegate.site.events import SiteEvent
from pulsegate.site.merged_people import enrolled_at, follow_terms, note_merged, was_enrolled_at
from pulsegate.site.protocol.messages import TemplateData
from pulsegate.store import codec
from pulsegate.store.database import Store
from pulsegate.store.digests import Place
from pulsegate.store.records import Listing, Person, fold, tidy_name
from pulsegate.store.site import SiteDoor
from pulsegate.validation import validated

if TYPE_CHECKING:
    from pulsegate.recognition.gallery import Gallery

_HOW_TO_CONFIRM = "if you trust that, run `pulsegate site merge --widen`"
_HOW_TO_SETTLE = "allow it with `site set NAME --enrols`, or run `site merge --refuse NAME`"


class _NotYetError(PulsegateError):
    """What keeps this one person from being merged can be mended, so they are not erased."""


class _EnrolledTwiceError(InputError):
    """The same person gave samples in two places, which is no cause for an alarm."""


@dataclass(slots=True)
class FieldEnrolment:
    person: str
    record: str
    templates: tuple[TemplateData, ...]


@dataclass
class Merged:
    added: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # each with its reason
    kept: list[str] = field(default_factory=list)  # They go on waiting, and each has its reason.

    @property
    def lines(self) -> list[str]:
        outcomes = {"merged": self.added, "refused": self.refused, "could not yet merge": self.kept}
        return [f"{outcome} {each}" for outcome, people in outcomes.items() for each in people]


def enrolments_of(store: Store) -> Iterator[FieldEnrolment]:
    """A door's field enrolments that the station has yet to take or refuse."""
    return filter(None, (enrolment_of(store, each) for each in store.site.digests.unmerged()))


def enrolment_of(store: Store, person_id: str) -> FieldEnrolment | None:
    """A person's field enrolment, or None until they have given their samples."""
    entry = digesting.entry_of(store, store.site.digests.of(person_id)._replace(place=Place.FIELD))
    templates = digesting.supervised_templates(store.templates, person_id)
    return FieldEnrolment(person_id, entry.record, templates) if entry and templates else None


def receive(store: Store, door_id: str, enrolment: FieldEnrolment) -> None:
    """At the station, takes an enrolment to wait for its merge, or a later change to a merged one.

    Nobody who has ever been on the roster is taken anew, so an old file revives nobody. One from a
    door that may no longer enrol waits too, as the person passes there until they are refused.
    """
    with store.transaction():
        door, person = store.site.door(door_id), store.people.by_id(enrolment.person)
        if not door or door.is_removed:
            return
        with suppress(ValidationError):
            if person and was_enrolled_at(store, person, door.name):
                record = digesting.Record.model_validate_json(enrolment.record)
                follow_terms(store, door, person, record.terms)
            elif _is_news(store, enrolment):
                sealed = store.sealer.seal(wire.encode(enrolment), *_context(enrolment.person))
                store.site.field_enrolments.put(enrolment.person, door_id, sealed)
                for earlier in store.site.doors():  # The same card may have joined again.
                    if earlier.is_removed and earlier.name == door.name:
                        store.site.field_enrolments.delete(enrolment.person, earlier.id)


def merge(
    store: Store,
    settings: Settings,
    galleries: Callable[["Gallery | None"], "Gallery"],
    origin: Origin,
    only_door: str | None = None,
    may_widen: bool = False,
) -> Merged:
    """Adds the waiting field enrolments to the station's roster.

    Each is checked against the whole roster, with those who were merged before them. `galleries` is
    given the last gallery, whose indexes serve again. What is refused is erased at the door that
    enrolled it too.
    """
    merged, gallery = Merged(), None
    for person_id, door_id in store.site.field_enrolments.waiting(only_door):
        door, name = store.site.door(door_id) or SiteDoor(door_id, door_id), "someone"
        try:
            present = _in_place_of(store, door)
            if not present:
                raise InputError("that door may no longer enrol")
            enrolment, record = _read_waiting(store, person_id, door_id)
            listed = store.people.by_id(person_id)
            name = listed.name if listed else tidy_name(record.name)
            if not present.enrols_now:
                raise _NotYetError(f"that door may not enrol; {_HOW_TO_SETTLE}")
            if door.is_removed and not may_widen:  # It may have been stolen or cloned.
                raise _NotYetError(f"that door has since been replaced; {_HOW_TO_CONFIRM}")
            gallery = galleries(gallery)
            _check_samples(store, gallery, Person(person_id, name), enrolment)
            if listed:
                with store.transaction():
                    if not may_widen:
                        _refuse_further_doors(store, settings, door, listed)
                    _add_first_samples(store, door, enrolment, record, origin)
            else:
                _add(store, door, enrolment, record, origin)
            merged.added.append(name)
        except _NotYetError as reason:
            merged.kept.append(f"{name} from {door.name}: {reason}")
        except InputError as reason:
            _refuse(store, door, person_id, origin, not isinstance(reason, _EnrolledTwiceError))
            merged.refused.append(f"{name} from {door.name}: {reason}")
    if merged.refused:
        store.flush_deleted()
    return merged


def refuse_waiting(store: Store, door_name: str, origin: Origin) -> Merged:
    """Refuses every enrolment that waits from this door, which erases them when it next hears."""
    doors = [each for each in store.site.doors() if fold(each.name) == fold(door_name)]
    if not doors:
        raise NotFoundError(f"there is no door named {door_name!r}")
    merged = Merged()
    for door in doors:
        for person_id, _ in store.site.field_enrolments.waiting(door.id):
            _refuse(store, door, person_id, origin, is_alarming=False)
            merged.refused.append(f"someone from {door.name}")
    store.flush_deleted()
    return merged


def _is_news(store: Store, enrolment: FieldEnrolment) -> bool:
    """Whether it has been neither merged nor refused, and is not of someone who was erased."""
    if not store.people.by_id(enrolment.person):
        return not store.changes.knows(enrolment.person)
    held = digesting.supervised_templates(store.templates, enrolment.person) or ()
    record = digesting.Record.model_validate_json(enrolment.record)
    is_refused = record.learned_dropped != store.site.digests.of(enrolment.person).learned_dropped
    return not (is_refused or set(enrolment.templates) <= set(held))


def _in_place_of(store: Store, door: SiteDoor) -> SiteDoor | None:
    """The door itself or, if it is removed, the one that now has its name."""
    if not door.is_removed:
        return door
    present = (each for each in store.site.doors() if not each.is_removed)
    return next((each for each in present if each.name == door.name), None)


def _context(person_id: str) -> tuple[str, ...]:
    return "field", "enrolment", person_id


def _read_waiting(
    store: Store, person_id: str, door_id: str
) -> tuple[FieldEnrolment, digesting.Record]:
    sealed = store.site.field_enrolments.sealed(person_id, door_id)
    try:
        enrolment = wire.decode(FieldEnrolment, store.sealer.open(sealed, *_context(person_id)))
        return enrolment, validated(digesting.Record, enrolment.record.encode())
    except (StoreError, InputError) as error:
        raise _NotYetError("the record cannot be read; have that door send it again") from error


def _check_samples(
    store: Store, gallery: "Gallery", person: Person, enrolment: FieldEnrolment
) -> None:
    from pulsegate.people.enrolment_checks import proves_identity, refuse_duplicates
    from pulsegate.recognition.pipeline import Probe
    from pulsegate.recognition.traits.catalogue import HEART, trait_of

    probes: dict[str, list[Probe]] = {}
    for each in enrolment.templates:
        trait = trait_of(each.kind)
        if trait not in gallery.pipeline.traits:
            continue
        if each.version != gallery.pipeline.matchers[trait].version:
            raise _NotYetError("another release enrolled them; update both, and enrol them again")
        probes.setdefault(each.kind, []).append(Probe(codec.decode(each.content)))
    if store.people.by_id(person.id) and _is_enrolled(store.people.listing(person.id)):
        if probes.keys() - {HEART} and proves_identity(gallery, person, probes):
            raise _EnrolledTwiceError("they are enrolled already, and keep those samples")
        raise InputError("they are enrolled already, with samples that are NOT like these")
    refuse_duplicates(store.people, gallery, person, probes)


def _is_enrolled(listing: Listing) -> bool:
    return bool(listing.samples or listing.consented_at)


def _refuse_further_doors(store: Store, settings: Settings, door: SiteDoor, person: Person) -> None:
    """A stolen kiosk could send its thief's samples under the name of anyone not yet enrolled.

    So it is believed only about those who may go no further than someone whom it could add.
    """
    terms, rules = store.people.terms(person.id), store.door_rules.of(door.name)
    if not rules.is_for(terms):
        raise _NotYetError(f"they do not belong at that door; {_HOW_TO_CONFIRM}")
    newcomer = Terms(groups=tuple(rules.levels))
    further = [
        each.name
        for each in read_access(store, settings, ()).doors.values()
        if each.rules.levels_of(terms, each.groups)
        and not each.rules.levels_of(newcomer, each.groups)
    ]
    if further:
        raise _NotYetError(f"the samples would open {', '.join(further)} too; {_HOW_TO_CONFIRM}")


def _add_first_samples(
    store: Store,
    door: SiteDoor,
    enrolment: FieldEnrolment,
    record: digesting.Record,
    origin: Origin,
) -> None:
    """Their name and terms stay as the station has them, and so does a PIN that it has."""
    listing = store.people.listing(enrolment.person)
    person = listing.person
    if _is_enrolled(listing) or listing.terms.is_visitor:
        raise InputError("they were enrolled meanwhile, or are a visitor")
    if not listing.has_pin:
        store.people.set_pin_hash(person.id, record.pin_hash)
    store.people.note_use(person.id)
    _take_samples(store, door, enrolment, record)
    record_change(store, RosterEvent.ENROLLED, person, origin, f"first samples, at {door.name}")


def _add(
    store: Store,
    door: SiteDoor,
    enrolment: FieldEnrolment,
    record: digesting.Record,
    origin: Origin,
) -> None:
    """A door can give its own groups and no others."""
    person = Person(enrolment.person, tidy_name(record.name))
    rules = store.door_rules.of(door.name)
    groups = [group for group in rules.levels if record.terms.is_in([group])]
    if not (groups or rules.everyone):
        groups = list(rules.levels)
    with store.transaction():
        if store.changes.knows(person.id):
            raise _NotYetError("they were merged or erased meanwhile")
        values = record.terms.model_dump() | {"groups": groups}
        try:
            known_terms(store, values)
        except InputError as error:  # Their schedule may have been removed since.
            raise _NotYetError(str(error)) from error
        store.people.put(person, checked_terms(store, person, values))
        store.people.set_pin_hash(person.id, record.pin_hash)
        _take_samples(store, door, enrolment, record)
        record_change(store, RosterEvent.ENROLLED, person, origin, enrolled_at(door.name))
        note_merged(store, door, person, record.terms)
        store.site.field_enrolments.note_unheard(person.id, door.name)


def _take_samples(
    store: Store, door: SiteDoor, enrolment: FieldEnrolment, record: digesting.Record
) -> None:
    """Stores the templates with the consent to them, which ends the enrolment's wait."""
    store.site.digests.copy_consent(enrolment.person, record.consented_at, record.waived)
    replica.put_templates(store, enrolment.person, enrolment.templates)
    store.site.field_enrolments.delete(enrolment.person, door.id)


def _refuse(
    store: Store, door: SiteDoor, person_id: str, origin: Origin, is_alarming: bool
) -> None:
    """Someone new counts as erased. Someone who is listed stays, and doors drop the samples."""
    with store.transaction():
        store.site.field_enrolments.delete(person_id, door.id)
        store.changes.note(person_id)
        if store.people.by_id(person_id):
            store.site.digests.note_learned_dropped(person_id)
        store.log(SiteEvent.ENROLMENT_REFUSED, Person(person_id, ""), origin, door.name)
        if is_alarming:
            store.alarms.sound_about(AlarmKind.DUPLICATE_ENROLMENT, door.name, origin)

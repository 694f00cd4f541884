"""The state of people's records: which are damaged, and which came from earlier models."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from pulsegate.access.alarms import AlarmKind
from pulsegate.errors import ModelError
from pulsegate.events import CONTROLLER
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.catalogue import kinds_of
from pulsegate.store.alarms import Alarms
from pulsegate.store.database import Store
from pulsegate.store.people import VOID_PIN
from pulsegate.store.records import Person
from pulsegate.store.templates import Templates

if TYPE_CHECKING:
    from pulsegate.recognition.gallery import Gallery

_MOST_NAMED = 10


def damaged(store: Store) -> list[Person]:
    """The people who have a template that cannot be unsealed. It reads every template."""
    return [
        person
        for person in store.people.enrolled()
        if any(template.content is None for template in store.templates.of(person.id))
    ]


def with_a_void_pin(store: Store) -> list[Person]:
    """The people whose PIN matches nothing, as it is damaged or was voided."""
    return [each for each in store.people.all() if store.people.pin_hash(each.id) == VOID_PIN]


def outdated(store: Store, gallery: "Gallery", excused: Collection[str] = ()) -> list[Person]:
    """The people with a trait whose templates these models can neither match nor convert."""
    pipeline, found = gallery.pipeline, set()
    for trait in pipeline.traits:
        known = pipeline.matchers_by_version[trait].keys()
        for version in store.templates.versions(trait) - known - set(excused):
            holders = (store.templates.holders(kind, version) for kind in kinds_of(trait))
            for person_id in set().union(*holders):
                is_damaged = store.templates.holding(person_id, trait).is_damaged
                if not is_damaged and not gallery.is_usable(person_id):
                    found.add(person_id)
    return [person for person in store.people.enrolled() if person.id in found]


def require_matchable(store: Store, gallery: "Gallery") -> None:
    """Raises ModelError if this release would shut out people whom the one before let in.

    A version that the last service could not match either is one person's trouble, such as a
    template from a newer station, and does not keep the whole door down.
    """
    pipeline, before = gallery.pipeline, store.door.read().release_versions
    in_use = set().union(*(store.templates.versions(trait) for trait in pipeline.traits))
    excused = in_use - set(before.split()) if before else set()
    if people := outdated(store, gallery, excused):
        raise ModelError(
            f"this release cannot match the templates of {named(people)};"
            " go back to the release that made them"
        )


def matchable_versions(gallery: "Gallery") -> str:
    """The template versions that this release can match, with a space between each.

    The service notes these, so that `require_matchable` can hold the next release to them.
    """
    by_trait = gallery.pipeline.matchers_by_version
    return " ".join(sorted(version for versions in by_trait.values() for version in versions))


def raise_alarms(alarms: Alarms, people: list[Person]) -> None:
    for person in people:
        alarms.sound(AlarmKind.UNUSABLE_RECORD, person, CONTROLLER)


def on_earlier_models(templates: Templates, traits: Collection[str]) -> int:
    """How many people have a trait in which all their templates are an earlier release's."""
    behind: set[str] = set()
    for trait in traits:
        earlier, stored = Models().earlier_versions(trait), templates.versions(trait)
        if stored.isdisjoint(earlier):
            continue
        holders = {version: templates.holders(trait, version) for version in stored}
        old = set().union(*(holders[version] for version in holders.keys() & earlier))
        new = set().union(*(holders[version] for version in holders.keys() - earlier))
        behind |= old - new
    return len(behind)


def named(people: list[Person]) -> str:
    names = ", ".join(person.name for person in people[:_MOST_NAMED])
    more = len(people) - _MOST_NAMED
    return f"{names} and {more:,} more" if more > 0 else names

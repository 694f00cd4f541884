"""Who lacks something that a door's assurance counts on, and what an operator should do."""

from dataclasses import dataclass
from functools import partial

from pulsegate.people.doors import door_names
from pulsegate.recognition.fusion.rules import is_held_to_basic
from pulsegate.recognition.match import Assurance
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Person


@dataclass(frozen=True)
class Shortfalls:
    without_a_pin: list[Person]  # They have no way in on a day when a trait fails.
    held_to_basic: list[Person]  # They have too few things enrolled ever to meet `standard`.


def shortfalls(store: Store, settings: Settings) -> Shortfalls:
    """Who has no PIN, and who has too little enrolled to meet `standard`.

    Nobody is listed unless some door of this home asks for `standard`.
    """
    asked = {store.door_rules.of(door).assurance for door in door_names(store.site)}
    if Assurance.STANDARD not in asked:
        return Shortfalls([], [])
    whose_things = store.templates.people_whose_things
    return Shortfalls(
        without_a_pin=whose_things(lambda held: not held.has_pin),
        held_to_basic=whose_things(partial(is_held_to_basic, Assurance.STANDARD, settings.factors)),
    )

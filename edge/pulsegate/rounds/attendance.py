"""Counts those who come to a round, at this door and at a site's others."""

from collections.abc import Iterable

from pulsegate.events import Origin
from pulsegate.people.doors import own_door
from pulsegate.rounds.events import RoundEvent, detail_of, round_id_in
from pulsegate.rounds.round import Round, Turn
from pulsegate.store.chain import Entry
from pulsegate.store.database import Store
from pulsegate.store.records import Person
from pulsegate.store.rounds import Arrival


def round_at(store: Store, door: str) -> Round | None:
    """The round that the door is serving."""
    return next((each for each in store.rounds.open() if door in each.doors), None)


def round_here(store: Store) -> Round | None:
    return round_at(store, own_door(store))


def turn_of(store: Store, round_id: str | None, person_id: str) -> Turn | None:
    """An id of None means the round that this door is serving, and an empty one no round."""
    if round_id is None:
        served = round_here(store)
        round_id = served.id if served else ""
    if not round_id:
        return None
    return Turn(store.rounds.by_id(round_id), store.rounds.has_come(round_id, person_id))


def count(store: Store, turn: Turn, granted: Iterable[str], origin: Origin) -> None:
    """Call it in the transaction that decides, so that no second try can slip in between."""
    for person in map(store.people.by_id, granted):
        if turn.round and person:
            store.log(RoundEvent.CAME, person, origin, detail_of(turn.round))
            _add(store, turn.round, person, store.time.now().stamp, own_door(store))


def take_event(store: Store, event: Entry) -> None:
    """A station hears of an arrival at one of its doors, perhaps long after the round closed."""
    if event.kind != RoundEvent.CAME:
        return
    round_ = store.rounds.by_id(round_id_in(event.detail))
    person = store.people.by_id(event.person or "")
    if not (round_ and person):
        return
    if store.rounds.has_come(round_.id, person.id):
        store.log(RoundEvent.DOUBLE, person, Origin(f"door {event.door}"), detail_of(round_))
    _add(store, round_, person, event.at, event.door)


def for_the_doors(store: Store) -> list[Round]:
    """The open rounds and who has come. A door gives back just what its station sent."""

    def came(round_id: str) -> tuple[str, ...]:
        if store.site.is_member():
            return store.rounds.came_by_the_station(round_id)
        return tuple(sorted({arrival.person for arrival in store.rounds.arrivals(round_id)}))

    return [each.model_copy(update={"came": came(each.id)}) for each in store.rounds.open()]


def _add(store: Store, round_: Round, person: Person, at: str, door: str) -> None:
    store.rounds.add_arrival(round_.id, Arrival(person.id, at, door))
    if not store.site.is_member():  # A station's doors must hear of it.
        store.changes.note()

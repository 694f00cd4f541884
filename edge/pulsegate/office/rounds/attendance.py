"""Counts those who come to a round, at this door and at a site's others."""

from pulsegate.access.case import Case, Round
from pulsegate.access.effects import Effects
from pulsegate.events import EventKind, Origin
from pulsegate.store.chain import ChainEntry
from pulsegate.store.database import Store
from pulsegate.store.rounds import Arrival

_SITTINGS_TOLD = 2  # One door's clock may already be in the next.


class RoundEvent(EventKind):
    OPENED = "round opened"
    CLOSED = "round closed"
    REMOVED = "round removed"
    EXPORTED = "round exported"
    CAME = "came to a round"
    DOUBLE = "came twice to a round"


def detail_of(round_: Round, sitting: str = "") -> str:
    """Names a round in an event's detail.

    It holds the id, as a late event must not count in a new round of the same name.
    """
    return f"{round_.name} ({f'{round_.id} {sitting}'.rstrip()})"


def count_arrivals(store: Store, case: Case, effects: Effects) -> None:
    """Listens to the door's decisions. The doorway lets no second try in before it has run."""
    if not (case.turn and (round_ := case.turn.round)):
        return
    sitting = case.turn.sitting or ""
    for person in filter(None, map(store.people.by_id, effects.entered)):
        store.log(RoundEvent.CAME, person, case.request.origin, detail_of(round_, sitting))
        _add(store, round_, Arrival(person.id, store.time.now().stamp, case.door.name, sitting))


def take_event(store: Store, event: ChainEntry) -> None:
    """A station hears of an arrival at one of its doors, perhaps long after the round closed."""
    if event.kind != RoundEvent.CAME:
        return
    round_id, _, sitting = event.detail.rpartition("(")[2].removesuffix(")").partition(" ")
    round_, person = store.rounds.by_id(round_id), store.people.by_id(event.person or "")
    if not (round_ and person):
        return
    if store.rounds.has_come(round_.id, person.id, sitting):
        origin = Origin(f"door {event.door}")
        store.log(RoundEvent.DOUBLE, person, origin, detail_of(round_, sitting))
    _add(store, round_, Arrival(person.id, event.at, event.door, sitting))


def for_the_doors(store: Store) -> list[Round]:
    """The open rounds and who has come. A door gives back just what its station sent."""
    rounds = store.rounds

    def came(round_id: str) -> tuple[str, ...]:
        if store.site.is_member():
            return rounds.came_by_the_station(round_id)
        latest = rounds.sittings(round_id)[:_SITTINGS_TOLD]
        return tuple(
            sorted(each + who for each in latest for who in rounds.who_came(round_id, each))
        )

    return [each.model_copy(update={"came": came(each.id)}) for each in rounds.open()]


def _add(store: Store, round_: Round, arrival: Arrival) -> None:
    store.rounds.add_arrival(round_.id, arrival)
    if not store.site.is_member():  # A station's doors must hear of it.
        store.changes.note()

"""The rules that are no one person's, and that a station gives to every door."""

from datetime import date

from pydantic import BaseModel

from pulsegate.access.case import Round
from pulsegate.access.door_rules import DoorRules
from pulsegate.office.rounds import attendance
from pulsegate.store.database import Store


class SharedRules(BaseModel):
    schedules: dict[str, str] = {}
    holidays: list[date] = []
    doors: dict[str, DoorRules] = {}
    rounds: list[Round] = []
    lost_cards: dict[int, str] = {}  # with the id of each holder


def read_shared_rules(store: Store, with_arrivals: bool = True) -> SharedRules:
    """Equal rules give equal JSON, so that two homes can compare digests of them.

    The arrivals at open rounds may be a whole crowd, too many to read at every tick.
    """
    lost = store.site.lost_cards
    return SharedRules(
        schedules=store.calendar.schedules(),
        holidays=store.calendar.holidays(),
        doors=store.door_rules.all(),
        rounds=attendance.for_the_doors(store) if with_arrivals else store.rounds.open(),
        lost_cards=lost.as_given() if store.site.is_member() else lost.on_the_roster(),
    )


def replace_shared_rules(store: Store, rules: SharedRules) -> None:
    store.calendar.replace_all(rules.schedules, rules.holidays)
    store.door_rules.replace_all(rules.doors)
    store.rounds.replace_all(rules.rounds)
    store.site.lost_cards.replace_given(rules.lost_cards)

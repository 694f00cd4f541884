"""The list of who has come to a round, and who has not."""

from collections import defaultdict
from datetime import tzinfo
from enum import StrEnum

from pydantic import BaseModel, Field

from pulsegate.access.case import LocalTime, Round
from pulsegate.errors import NotFoundError
from pulsegate.events import Origin
from pulsegate.office.reports.report import local
from pulsegate.office.rounds.attendance import RoundEvent, detail_of
from pulsegate.store.database import Store
from pulsegate.store.rounds import Rounds


class Presence(StrEnum):
    TWICE = "came twice"
    CAME = "came"
    NOT_COME = "not come"


class Grant(BaseModel):
    at: str
    door: str


class RegisterLine(BaseModel):
    person_id: str
    name: str
    badge: str | None
    staff_number: str | None
    status: Presence
    grants: list[Grant] = Field(description="Several mean that doors were out of touch")


class RoundSummary(BaseModel):
    id: str
    name: str
    is_open: bool
    doors: list[str]
    groups: list[str]
    schedule: str | None = Field(description="It begins afresh in each period of this")
    sitting: str = Field(description="The start of the period that is counted, if it recurs")
    came: int


class Register(RoundSummary):
    not_come: int
    doubles: int
    is_partial: bool = Field(description="A kiosk knows its own people, and what it was last told")
    people: list[RegisterLine] = Field(
        description="Doubles come first, and then all others by name"
    )

    def rows(self, time_zone: tzinfo | None) -> list[list[str]]:
        """Times are local, and each has its offset."""
        return [
            [
                line.name,
                line.badge or "",
                line.status.value,
                "; ".join(local(grant.at, time_zone) for grant in line.grants),
                "; ".join(grant.door for grant in line.grants),
            ]
            for line in self.people
        ]


def find_sitting(rounds: Rounds, round_: Round, time: LocalTime, asked: str | None = None) -> str:
    """The one that starts when asked; or else the one that is running, or the last with anyone."""
    running = round_.sitting_at(time)
    known = [*([] if running is None else [running]), *rounds.sittings(round_.id)]
    if asked and asked not in known:
        latest = f"; the latest is {known[0]!r}" if any(known) else ""
        raise NotFoundError(f"nobody came to {round_.name!r} in a sitting from {asked!r}{latest}")
    return asked or next(iter(known), "")


def summary_of(rounds: Rounds, round_: Round, sitting: str = "") -> RoundSummary:
    came = len(rounds.who_came(round_.id, sitting)) if sitting or not round_.schedule else 0
    return RoundSummary(**round_.model_dump(exclude={"came"}), sitting=sitting, came=came)


def summaries(rounds: Rounds, time: LocalTime) -> list[RoundSummary]:
    """The newest come first."""
    return [summary_of(rounds, each, find_sitting(rounds, each, time)) for each in rounds.all()]


def register_of(store: Store, round_: Round, sitting: str = "") -> Register:
    """Whoever came stays on it, even if they have since left the round's groups."""
    return search_register(store, round_, sitting)[0]


def search_register(
    store: Store,
    round_: Round,
    sitting: str,
    status: str = "",
    text: str = "",
    limit: int | None = None,
) -> tuple[Register, int]:
    """The register with only the first lines that a search finds, and how many it finds in all.

    The totals are of everyone. They come from ids alone, as a page asks every few seconds.
    """
    with store.transaction("DEFERRED"):
        came = store.rounds.who_came(round_.id, sitting)
        twice = store.rounds.who_came_twice(round_.id, sitting)
        everyone = store.people.ids_in(round_.groups, came)
        with_status: dict[str, list[str]] = {
            "": everyone,
            Presence.TWICE: [each for each in everyone if each in twice],
            Presence.CAME: [each for each in everyone if each in came],  # once or more
            Presence.NOT_COME: [each for each in everyone if each not in came],
        }
        found = sorted(with_status.get(status, []), key=twice.__contains__, reverse=True)
        if text:
            found = list(filter(store.people.ids_with_words(text).__contains__, found))
        register = Register(
            **summary_of(store.rounds, round_, sitting).model_dump(),
            is_partial=store.site.is_member(),
            not_come=len(with_status[Presence.NOT_COME]),
            doubles=len(with_status[Presence.TWICE]),
            people=_lines(store, round_, sitting, found[:limit], came),
        )
    return register, len(found)


def export(
    store: Store, round_: Round, sitting: str, time_zone: tzinfo | None, origin: Origin
) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of a CSV file."""
    rows = register_of(store, round_, sitting).rows(time_zone)
    store.log(RoundEvent.EXPORTED, None, origin, detail_of(round_, sitting))
    return ["name", "badge", "status", "at", "door"], rows


def _lines(
    store: Store, round_: Round, sitting: str, people: list[str], came: set[str]
) -> list[RegisterLine]:
    """A line for each of the people with these ids, in the same order."""
    grants: dict[str, list[Grant]] = defaultdict(list)
    for arrival in store.rounds.arrivals_of(people, round_.id, sitting):
        grants[arrival.person].append(Grant(at=arrival.at, door=arrival.door))
    lines = {
        person.id: RegisterLine(
            person_id=person.id,
            name=person.name,
            badge=terms.badge,
            staff_number=terms.staff_number,
            status=_status(len(grants[person.id]), person.id in came),
            grants=grants[person.id],
        )
        for person, terms in store.people.with_terms_by_id(people)
    }
    return [lines[each] for each in people]


def _status(grants: int, has_come: bool) -> Presence:
    if grants > 1:
        return Presence.TWICE
    return Presence.CAME if has_come else Presence.NOT_COME

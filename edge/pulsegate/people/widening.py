"""Reads who may pass from the store, and refuses a change that widens it unconfirmed."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

from pulsegate.access.case import DoorState
from pulsegate.access.widening import SIDE_EFFECTS, Access, Entrant, Gain, Widening, widenings
from pulsegate.errors import InputError
from pulsegate.people.doors import own_door
from pulsegate.people.schedules import local_time
from pulsegate.settings import Settings
from pulsegate.store.database import Store

_SENTENCES_IN_A_LINE = 5


class WideningError(InputError):
    """A change would widen access, and nobody has confirmed that."""

    def __init__(self, found: Sequence[Widening]) -> None:
        super().__init__(f"this widens access, and needs confirming: {in_one_line(found)}")
        self.found, self.digest = found, digest_of(found)


def read_access(store: Store, settings: Settings, people: Collection[str] | None = None) -> Access:
    """The doors and the calendar, with everyone or with the people of these ids."""
    with store.transaction("DEFERRED"):
        return Access(
            people=read_entrants(store, people),
            doors={door.name: door for door in _doors(store, settings)},
            schedules=store.calendar.schedules(),
            holidays=store.calendar.holidays(),
            now=local_time(store, settings).passed,
            factors=settings.factors,
        )


def read_entrants(store: Store, people: Collection[str] | None = None) -> dict[str, Entrant]:
    templates = store.templates
    revisions: Mapping[str, int | None]
    if people is None:
        roster = store.people.with_terms()
        revisions, things = templates.revisions(), templates.everyones_things()
    else:
        known = filter(None, map(store.people.by_id, people))
        roster = [(person, store.people.terms(person.id)) for person in known]
        revisions = {each: templates.revision_of(each) for each in people}
        things = {each: held for each in people if (held := templates.things_of(each)).traits}
    return {
        person.id: Entrant(
            name=person.name,
            terms=terms,
            pin_hash=store.people.working_pin_hash(person.id),
            templates_revision=revisions.get(person.id),
            things=things.get(person.id),
        )
        for person, terms in roster
    }


@contextmanager
def refusing_to_widen(
    store: Store,
    settings: Settings,
    confirmed: bool | str = False,
    people: Collection[str] | None = None,
    gains: Collection[Gain] = tuple(Gain),
) -> Iterator[None]:
    """A transaction that is undone, with a WideningError, if it widens access unconfirmed.

    `confirmed` is True for whatever widens, or the `digest` of the error that an operator was
    shown, which confirms just that. Only these `gains` need confirming.
    """
    with store.transaction():
        before = read_access(store, settings, people)
        yield
        after = read_access(store, settings, people)
        found = [each for each in widenings(before, after) if each.gain in gains]
        if found and confirmed not in (True, digest_of(found)):
            raise WideningError(found)


def editing_calendar(
    store: Store, settings: Settings, confirmed: bool | str
) -> AbstractContextManager[None]:
    """A transaction for an operator's new hours or holiday, whose side effects need confirming.

    Doors' rules use schedules too, so a door may be left asking for less, or standing unlocked.
    """
    return refusing_to_widen(store, settings, confirmed, (), {Gain.RULE})


def editing_person(
    store: Store, settings: Settings, confirmed: bool | str, person_id: str
) -> AbstractContextManager[None]:
    """A transaction for an operator's edit of a person, whose side effects need confirming."""
    return refusing_to_widen(store, settings, confirmed, [person_id], SIDE_EFFECTS)


def editing_door_groups(
    store: Store, settings: Settings, confirmed: bool | str
) -> AbstractContextManager[None]:
    """A transaction for an operator's list of a door's groups, whose side effects need confirming.

    A group that is new at a door for everyone frees its members from their other groups' hours.
    """
    return refusing_to_widen(store, settings, confirmed, (), {Gain.HOURS})


def in_one_line(found: Sequence[Widening]) -> str:
    shown = "; ".join(each.sentence for each in found[:_SENTENCES_IN_A_LINE])
    more = len(found) - _SENTENCES_IN_A_LINE
    return f"{shown}; and {more:,} more" if more > 0 else shown


def digest_of(found: Sequence[Widening]) -> str:
    """Names a list of findings, so that a stale page cannot confirm another."""
    return hashlib.sha256("\n".join(sorted(each.sentence for each in found)).encode()).hexdigest()


def _doors(store: Store, settings: Settings) -> list[DoorState]:
    """The home's own door, and those of a station's site. A station with no lock is no door."""
    others = [
        DoorState(
            name=door.name,
            rules=store.door_rules.of(door.name),
            lockdown=door.lockdown or door.own_lockdown not in ("", door.ends),
        )
        for door in store.site.doors()
        if not door.is_removed
    ]
    if others and not settings.has_lock:
        return others
    own = DoorState(
        name=own_door(store.site),
        rules=store.door_rules.of(own_door(store.site)),
        groups=tuple(settings.door.groups),
        lockdown=store.door.read().lockdown,
        panel_card_limit=settings.osdp.card_limit if settings.osdp.port else None,
    )
    return [own, *others]

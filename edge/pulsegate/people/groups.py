"""Groups, and their access levels: the schedule that each has at each door."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pulsegate.access.door_rules import HERE
from pulsegate.errors import InputError, NotFoundError
from pulsegate.events import Origin
from pulsegate.people.changes import RosterEvent, quoted, record_change
from pulsegate.people.doors import find_door, put_rules
from pulsegate.people.schedules import MAX_LABEL, spelling
from pulsegate.people.typos import is_a_typo
from pulsegate.store.database import Store
from pulsegate.store.records import ABSENT, Change, search_form, tidy_name
from pulsegate.store.rules import Groups


@dataclass(frozen=True)
class Group:
    name: str
    members: int
    doors: dict[str, str | None]  # its schedule at each; None is any hour


def all_groups(store: Store) -> list[Group]:
    names = {name.casefold(): name for name in store.groups.names()}
    members = dict.fromkeys(names, 0)
    doors: dict[str, dict[str, str | None]] = {key: {} for key in names}
    for _, terms in store.people.with_terms():
        for key in {group.casefold() for group in terms.groups} & names.keys():
            members[key] += 1
    for door, rules in store.door_rules.all().items():
        for group, hours in rules.levels.items():
            doors.get(group.casefold(), {})[door] = hours
    return [Group(name, members[key], doors[key]) for key, name in names.items()]


def find_group(groups: Groups, name: str) -> str:
    """The name of a group as it was first written. Raises NotFoundError, with advice, if none."""
    if spelt := groups.spelling(name.strip()):
        return spelt
    known = {search_form(each): each for each in groups.names()}
    close = difflib.get_close_matches(search_form(name), known, n=1)
    advice = f"did you mean {known[close[0]]!r}? If it is new," if close else "if it is new,"
    raise NotFoundError(f"there is no group named {name!r}; {advice} use `pulsegate group add`")


def checked_groups(groups: Groups, names: Iterable[str]) -> tuple[str, ...]:
    """These groups' names as they were first written.

    A new name passes only if it is like no other, and no group was ever declared.
    """
    checked = []
    for name in names:
        spelt = groups.spelling(name)
        if not spelt and (groups.any_is_declared() or is_a_typo(name, groups.names())):
            spelt = find_group(groups, name)
        checked.append(spelt or _new_name(name))
    return tuple(dict.fromkeys(checked))


def add_group(store: Store, name: str, origin: Origin) -> str:
    """Declares a group. From then on, no group is made by merely naming it."""
    name = _new_name(name)
    with store.transaction():
        known = store.groups.spelling(name)
        store.groups.declare(known or name)
        if not known:
            record_change(store, RosterEvent.GROUP_ADDED, None, origin, name)
    return known or name


def remove_group(store: Store, name: str, origin: Origin) -> None:
    with store.transaction():
        name = find_group(store.groups, name)
        group = next(each for each in all_groups(store) if each.name.casefold() == name.casefold())
        if group.members:
            raise InputError(f"{name!r} is still a group of {group.members} on the roster")
        for door in group.doors:
            rules = store.door_rules.of(door)
            _put_levels(store, door, rules.everyone, _without(rules.levels, name), origin)
        store.groups.delete(name)
        record_change(store, RosterEvent.GROUP_REMOVED, None, origin, name)


def set_level(store: Store, group: str, door: str, schedule: str | None, origin: Origin) -> None:
    """Lets a group use a door, during a schedule or at any hour.

    The first level at a home's own door keeps it to its groups. A site's door stays as it was set.
    """
    with store.transaction():
        group, door = find_group(store.groups, group), find_door(store.site, door)
        rules = store.door_rules.of(door)
        everyone = rules.everyone and (door != HERE or bool(rules.levels))
        levels = _without(rules.levels, group) | {
            group: schedule and spelling(store.calendar, schedule)
        }
        _put_levels(store, door, everyone, levels, origin)


def remove_level(store: Store, group: str, door: str, origin: Origin) -> None:
    """Takes away a group's level at a door.

    A door that loses its last level admits nobody. It never falls back to everyone.
    """
    with store.transaction():
        group, door = find_group(store.groups, group), find_door(store.site, door)
        rules = store.door_rules.of(door)
        kept = _without(rules.levels, group)
        if rules.everyone and any(rules.levels[lost] for lost in rules.levels.keys() - kept):
            raise InputError(
                f"the door {door!r} is for everyone, so without this level {group!r} would enter"
                " at any hour; keep the door to its groups first, or allow them any hour"
            )
        _put_levels(store, door, rules.everyone, kept, origin)


def set_door_groups(store: Store, door: str, groups: Iterable[str], origin: Origin) -> None:
    """Keeps a door of the site to these groups, or with none gives it to everyone."""
    if door.casefold() == HERE:
        raise InputError(f"{HERE!r} is the name of the station's own door; choose another")
    with store.transaction():
        groups = checked_groups(store.groups, groups)
        store.groups.add_all(groups)
        had = {key.casefold(): hours for key, hours in store.door_rules.of(door).levels.items()}
        levels = {group: had.get(group.casefold()) for group in groups}
        _put_levels(store, door, not groups, levels, origin)


def _new_name(name: str) -> str:
    """Checks a new group's name. It may hold no comma or semicolon, which part a typed list."""
    if "," in name or ";" in name:
        raise InputError("a group's name cannot hold a comma or a semicolon")
    return tidy_name(name, MAX_LABEL)


def _put_levels(
    store: Store, door: str, everyone: bool, levels: Mapping[str, str | None], origin: Origin
) -> None:
    before = store.door_rules.of(door)
    after = before.model_copy(update={"everyone": everyone, "levels": levels})
    put_rules(store, door, after, origin)
    for group in [*sorted(before.levels.keys() - levels.keys()), *levels]:
        old, new = before.levels.get(group, ABSENT), levels.get(group, ABSENT)
        if old != new:
            kind = RosterEvent.LEVEL_SET if group in levels else RosterEvent.LEVEL_REMOVED
            now = f": {_level_in_words(new)}" if group in levels else ""
            detail = f"{quoted(group)} at {quoted(door)}{now} (was {_level_in_words(old)})"
            change = Change(door=door, new={group: new}, old={group: old})
            record_change(store, kind, None, origin, detail, change)


def _level_in_words(hours: object) -> str:
    return "no level" if hours is ABSENT else str(hours or "at any hour")


def _without(levels: Mapping[str, str | None], group: str) -> dict[str, str | None]:
    return {key: hours for key, hours in levels.items() if key.casefold() != group.casefold()}

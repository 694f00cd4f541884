"""Compares who may pass, where and on what terms, before and after a change.

Restores, imports, merges and forms all ask here. If the policy would grant some request after the
change that it would refuse before, `widenings` lists a finding. Lockouts, rounds and whereabouts
are passing states, and are not compared.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from pulsegate.access.case import DoorState
from pulsegate.access.door_rules import Credentials, DoorRules
from pulsegate.access.sampled_hours import Hours, hours_in, panel_takes, readable
from pulsegate.access.terms import MOST_CARDS, Terms, card_text
from pulsegate.recognition.fusion.rules import is_held_to_basic
from pulsegate.recognition.references import EnrolledThings

# Each rule's values from the loosest to the strictest, and what a step back means.
RULE_ORDERS: dict[str, tuple[Sequence[object], str]] = {
    "everyone": ((True, False), "admits people who have no level there"),
    "takes_passes": ((True, False), "takes a visitor's pass alone"),
    "first_grant": ((False, True), "no longer waits for a first grant before its open hours"),
    "two_person": ((False, True), "no longer needs two people"),
    "rounds_only": ((False, True), "grants outside its rounds too"),
    "passback": (("off", "warn", "deny"), "has anti-passback set to {new}, not {old}"),
    "assurance": (("basic", "standard", "high"), "asks for {new} assurance, not {old}"),
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Gain(StrEnum):
    """The kinds of widening."""

    PERSON = "person"  # They were not on the roster.
    DOOR = "door"  # A person or a group gains one, or it is new.
    HOURS = "hours"
    RELEASE = "release"  # They leave the groups whose hours held them at a door for everyone.
    START = "start"
    END = "end"
    SUSPENSION = "suspension"
    CARD = "card"
    PIN = "pin"
    TEMPLATES = "templates"
    ASSURANCE = "assurance"  # They have lost a trait or their PIN, and so are asked for less.
    PASS = "pass"  # They become a visitor, cease to be one, or have another code.
    RULE = "rule"  # A door asks for less.
    LOCKDOWN = "lockdown"


# Taking away a group or a PIN looks like a restriction, but can lift one.
SIDE_EFFECTS = (Gain.RELEASE, Gain.ASSURANCE)


@dataclass(frozen=True)
class Widening:
    gain: Gain
    sentence: str
    person: str | None = None  # their id; None if it is about a door or a group
    door: str | None = None


@dataclass(frozen=True)
class Entrant:
    """What decides whether one person may pass."""

    name: str
    terms: Terms
    pin_hash: str | None = None  # None if they have no PIN that works
    templates_revision: int | None = None  # None if they have none
    things: EnrolledThings | None = None  # None if they are not enrolled


@dataclass(frozen=True)
class Access:
    """Who may pass, where and on what terms, at one time."""

    people: Mapping[str, Entrant]  # by id
    doors: Mapping[str, DoorState]  # by name
    schedules: Mapping[str, str]
    holidays: Collection[date]
    now: datetime  # The local time. What lies before it is not compared.
    factors: Sequence[str] = ()  # the traits that the doors can ask to be a person's own


def widenings(before: Access, after: Access) -> list[Widening]:
    """All that `after` allows and `before` does not. Findings about doors come first."""
    comparison, found = _Comparison(before, after), list[Widening]()
    for name, door in after.doors.items():
        found += comparison.of_door(before.doors.get(name), door)
    for person_id, entrant in after.people.items():
        for gain, text, where in comparison.of_person(before.people.get(person_id), entrant):
            found.append(Widening(gain, f"{entrant.name} {text}", person_id, where))
    return found


def calendar_widens(before: Access, after: Access) -> bool:
    """Whether other schedules or holidays would let anyone in anew, now or once they are used.

    Each schedule is tried on a made-up person too, as its holders may be suspended or yet to come.
    """
    holders = {name: Entrant(name, Terms(schedule=name)) for name in before.schedules}
    at_any_door = (
        replace(each, people=holders, doors={"": DoorState()}) for each in (before, after)
    )
    return bool(widenings(before, after) or widenings(*at_any_door))


def stricter_terms(current: Terms, other: Terms, access: Access) -> Terms:
    """The current terms, with each further restriction of the other's. They never allow more.

    Where neither is the stricter, as with two shifts, the current one stands. `access` gives the
    doors and the calendar.
    """
    comparison, kept = _Comparison(access, access), current
    lost = tuple(dict.fromkeys((*current.lost_cards, *other.lost_cards)))[:MOST_CARDS]
    held = {*other.cards, *other.lost_cards}
    steps: list[dict[str, Any]] = [
        {"suspended": current.suspended or other.suspended},
        {"lost_cards": lost},
        {"card": current.card if current.card in held else None},
        {"more_cards": tuple(card for card in current.more_cards if card in held)},
        {"valid_until": min(current.valid_until, other.valid_until, key=comparison.end)},
        {"valid_from": max(current.valid_from, other.valid_from, key=comparison.start)},
        {"schedule": other.schedule or current.schedule},
        {"groups": tuple(group for group in current.groups if other.is_in([group]))},
        {"groups": other.groups},
    ]
    for step in steps:
        with suppress(ValidationError):
            tried = Terms.model_validate(kept.model_dump() | step)
            if not any(comparison.of_terms(kept, tried)):
                kept = tried
    return kept


def stricter_rules(door: DoorState, other: DoorRules, access: Access) -> DoorRules:
    """A door's rules, with each further restriction of the other's. They never allow more.

    Where neither is the stricter, the current rule stands. `access` gives the calendar.
    """
    comparison, current, kept = _Comparison(access, access), door.rules, door.rules

    def take(**step: object) -> None:
        nonlocal kept
        with suppress(ValidationError):
            tried = DoorRules.model_validate(kept.model_dump() | step)
            if not any(comparison.of_door(replace(door, rules=kept), replace(door, rules=tried))):
                kept = tried

    take(**other.model_dump())
    for rule, value in other.model_dump().items():
        take(**{rule: value})
    for group in current.levels:
        if not other.is_for(Terms(groups=(group,))):
            take(levels={name: hours for name, hours in kept.levels.items() if name != group})
    for group, hours in other.levels.items():
        if group in kept.levels or current.everyone:
            take(levels=kept.levels | {group: hours})
    return kept


_Found = tuple[Gain, str, str | None]  # with the rest of a sentence about a person, and the door


class _Comparison:
    def __init__(self, before: Access, after: Access) -> None:
        self._before, self._after = before, after
        calendars = [(each.schedules, set(each.holidays)) for each in (before, after)]
        self._same_calendar = calendars[0] == calendars[1]
        self._same_doors = self._same_calendar and before.doors == after.doors
        doors = (*before.doors.values(), *after.doors.values())
        self._card_limits = {door.panel_card_limit for door in doors} - {None}
        self._doors_gained: dict[object, list[_Found]] = {}

    def of_door(self, old: DoorState | None, new: DoorState) -> Iterator[Widening]:
        if old is None:
            yield Widening(Gain.DOOR, f"The door {new.name} is new", door=new.name)
        elif not (old == new and self._same_calendar):
            if old.lockdown and not new.lockdown:
                yield Widening(Gain.LOCKDOWN, f"The lockdown at {new.name} ends", door=new.name)
            for text in self._looser_rules(old.rules, new.rules):
                yield Widening(Gain.RULE, f"The door {new.name} {text}", door=new.name)
            yield from self._of_levels(old, new)

    def of_person(self, old: Entrant | None, new: Entrant) -> Iterator[_Found]:
        """Someone who is suspended, or whose access has ended, gains nothing now.

        The side effects of a change to such a person are listed all the same, as the operator who
        lets them back in would not know of those.
        """
        if old == new and self._same_doors:
            return
        if not self._is_kept_out(new.terms):
            yield from self._gains_of(old, new)
        elif old and old != new and self._is_kept_out(old.terms):
            yield from (found for found in self._gains_of(old, new) if found[0] in SIDE_EFFECTS)

    def _is_kept_out(self, terms: Terms) -> bool:
        return terms.suspended or terms.has_ended(self._after.now)

    def _gains_of(self, old: Entrant | None, new: Entrant) -> Iterator[_Found]:
        if old is None:
            yield Gain.PERSON, "is added to the roster", None
            return
        yield from self.of_terms(old.terms, new.terms)
        if new.pin_hash not in (None, old.pin_hash):
            yield Gain.PIN, "gets another PIN" if old.pin_hash else "gets a PIN", None
        if new.templates_revision not in (None, old.templates_revision):
            yield Gain.TEMPLATES, "gets templates that they did not have", None
        if self._falls_to_basic(old.things, new.things):
            text = "is left with too little enrolled for standard assurance, and is held to basic"
            yield Gain.ASSURANCE, text, None

    def of_terms(self, old: Terms, new: Terms) -> Iterator[_Found]:
        if old != new:
            yield from ((gain, text, None) for gain, text in self._looser_terms(old, new))
        # Many people are alike in all that gives them doors, and are compared only once.
        key = tuple(
            (each.groups, each.schedule, *(panel_takes(each, n) for n in self._card_limits))
            for each in (old, new)
        )
        if key not in self._doors_gained:
            self._doors_gained[key] = [
                (*gained, name)
                for name, door in self._after.doors.items()
                if (gained := self._hours_gained(old, self._before.doors.get(name), new, door))
            ]
        yield from self._doors_gained[key]

    def start(self, limit: date | None) -> timedelta:
        return self._since_1970(limit or date.min, time.min)

    def end(self, limit: date | None) -> timedelta:
        return self._since_1970(limit, time.max) if limit else timedelta.max

    def _since_1970(self, limit: date, of_a_day: time) -> timedelta:
        moment = limit if isinstance(limit, datetime) else datetime.combine(limit, of_a_day)
        return moment.replace(tzinfo=moment.tzinfo or self._after.now.tzinfo or UTC) - _EPOCH

    def _falls_to_basic(self, old: EnrolledThings | None, new: EnrolledThings | None) -> bool:
        """Whether some door now holds the person to `basic` for what they no longer have."""
        if old is None or new is None or old == new:
            return False
        factors = self._after.factors
        return any(
            is_held_to_basic(asked, factors, new) and not is_held_to_basic(asked, factors, old)
            for asked in {door.rules.assurance for door in self._after.doors.values()}
        )

    def _looser_terms(self, old: Terms, new: Terms) -> Iterator[tuple[Gain, str]]:
        if old.suspended and not new.suspended:
            yield Gain.SUSPENSION, "is no longer suspended"
        is_earlier = self.start(new.valid_from) < self.start(old.valid_from)
        if is_earlier and not old.has_begun(self._after.now):
            yield Gain.START, f"starts {new.valid_from or 'at once'}, not {old.valid_from}"
        if self.end(new.valid_until) > self.end(old.valid_until):
            until = f"until {new.valid_until}" if new.valid_until else "with no end"
            yield Gain.END, f"has access {until}, not only until {old.valid_until}"
        for card in new.cards:
            if card not in (*old.cards, *old.lost_cards):
                yield Gain.CARD, f"gets the card {card_text(card)}"
        for card in old.lost_cards:
            if card in new.cards:
                yield Gain.CARD, f"gets back the card {card_text(card)}, which was reported lost"
            elif card not in new.lost_cards:
                yield Gain.CARD, f"no longer has the card {card_text(card)} marked as lost"
        if new.is_visitor and not old.is_visitor:
            yield Gain.PASS, "becomes a visitor, whose pass may open a door alone"
        elif old.is_visitor and not new.is_visitor:
            yield Gain.PASS, "counts as staff, and no longer as a visitor"
        elif new.is_visitor and new.badge not in (None, old.badge):
            yield Gain.PASS, "gets another pass number"

    def _looser_rules(self, old: DoorRules, new: DoorRules) -> Iterator[str]:
        was, now = self._hours
        for rule in filter(RULE_ORDERS.__contains__, DoorRules.model_fields):
            order, text = RULE_ORDERS[rule]
            first, second = getattr(old, rule), getattr(new, rule)
            if order.index(second) < order.index(first):
                yield text.format(old=first, new=second)
        for shown in Credentials:
            if now.sufficient(shown, new) & ~was.sufficient(shown, old):
                yield f"opens for {shown} alone at times when it did not"
                break
        if now.standing_open(new) & ~was.standing_open(old):
            yield f"stands unlocked at times when it did not, during {new.open_hours}"
        if "off" not in (old.passback, new.passback) and new.passback_hours < old.passback_hours:
            yield f"forgives passback after {new.passback_hours:g} h, which is sooner"
        # Anti-passback at any door relies on the zones that the others lead between.
        all_rules = (old, *(door.rules for door in self._before.doors.values()))
        has_moved = old.to_zone and (old.from_zone, old.to_zone) != (new.from_zone, new.to_zone)
        if has_moved and any(each.passback != "off" for each in all_rules):
            yield f"no longer leads from {old.from_zone} into {old.to_zone}, for anti-passback"

    def _of_levels(self, old: DoorState, new: DoorState) -> Iterator[Widening]:
        """A group's gain is listed even while it has no members."""
        old, new = (replace(door, panel_card_limit=None) for door in (old, new))
        for group in dict.fromkeys((*old.rules.levels, *new.rules.levels, *new.groups)):
            # At a door for everyone, a new level also frees those whom another level held.
            is_new = old.rules.everyone and group not in old.rules.levels
            others = [(other,) for other in old.rules.levels] if is_new else []
            for also in ((), *others):
                member = Terms(groups=(group, *also))
                if gained := self._hours_gained(member, old, member, new):
                    who = f"Anyone in {' and '.join(member.groups)}"
                    yield Widening(gained[0], f"{who} {gained[1]}", door=new.name)
                    break

    def _hours_gained(
        self, old: Terms, old_door: DoorState | None, new: Terms, new_door: DoorState
    ) -> tuple[Gain, str] | None:
        was, now = self._hours
        had = was.admitted(old, old_door)
        if not now.admitted(new, new_door) & ~had:
            return None
        text = f"may enter {new_door.name}" + (" at more hours" if had else "")
        if _enters_as_anyone(new, new_door) and not _enters_as_anyone(old, new_door):
            return Gain.RELEASE, text
        return Gain.HOURS if had else Gain.DOOR, text

    @cached_property
    def _hours(self) -> tuple[Hours, Hours]:
        sides = (self._before, self._after)
        calendars = ((tuple(readable(each.schedules)), frozenset(each.holidays)) for each in sides)
        return hours_in(*calendars, self._after.now)


def _enters_as_anyone(terms: Terms, door: DoorState) -> bool:
    return None in door.rules.levels_of(terms, door.groups)

"""Whether a door is open to people at all, and whether one person has the right to use it."""

from pulsegate.access.case import DoorState, LocalTime
from pulsegate.access.decision import Reason
from pulsegate.access.door_rules import Credentials, DoorRules
from pulsegate.access.terms import Terms


def closure(door: DoorState) -> Reason | None:
    """Why the door lets nobody in on the strength of its roster."""
    if door.lockdown:
        return Reason.LOCKDOWN
    if door.roster_is_unconfirmed:
        return Reason.ROSTER_UNCONFIRMED
    return Reason.ROSTER_TOO_OLD if door.roster_is_too_old else None


def lack_of_right(terms: Terms, door: DoorState, time: LocalTime) -> Reason | None:
    """Why this person may not use this door now, however well they are recognised."""
    levels = door.rules.levels_of(terms, door.groups)
    if not levels:
        return Reason.WRONG_GROUP
    limit, card = door.panel_card_limit, terms.main_card
    if limit and (card is None or card >= limit):
        return Reason.NO_CARD_NUMBER
    if terms.suspended:
        return Reason.SUSPENDED
    # A time that a trusted clock has passed stays passed, whatever the clock says now.
    if terms.has_ended(time.passed):
        return Reason.EXPIRED
    if not terms.has_begun(time.passed):
        return Reason.NOT_STARTED if time.now else Reason.CLOCK_NOT_SET
    if terms.valid_until and not time.now:
        return Reason.CLOCK_NOT_SET
    if time.is_within(terms.schedule) and any(map(time.is_within, levels.values())):
        return None
    return Reason.OUT_OF_HOURS if time.now else Reason.CLOCK_NOT_SET


def credentials_asked(rules: DoorRules, time: LocalTime) -> Credentials:
    """Where schedules overlap, or the time is in doubt, the door asks for the most."""
    during = rules.credentials_during
    if time.is_steady:
        possible = [asked for schedule, asked in during.items() if time.is_within(schedule)]
    else:
        possible = [rules.credentials, *during.values()]
    return max(possible, key=list(Credentials).index, default=rules.credentials)


def needs_one_thing(terms: Terms, rules: DoorRules, time: LocalTime) -> bool:
    """Whether the owner has chosen to let this person in on a card, or a visitor's code, alone."""
    has_pass = rules.takes_passes and terms.is_visitor
    return has_pass or credentials_asked(rules, time) is Credentials.CARD

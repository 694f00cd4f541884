"""Tells an operator whether a person can enter each door now, and why not.

It holds no rule: it puts the best requests that the person could make to the policy.
"""

from collections.abc import Callable
from dataclasses import dataclass

from pulsegate.access.case import Case, DoorState, LocalTime, Request, Way
from pulsegate.access.decision import Decision, Reason
from pulsegate.access.door_rules import Credentials
from pulsegate.access.policy import decide
from pulsegate.access.rights import credentials_asked, needs_one_thing
from pulsegate.access.terms import Terms
from pulsegate.door.admission import door_state, rights_of
from pulsegate.events import CONTROLLER
from pulsegate.office.snapshot import door_states
from pulsegate.people.doors import own_door
from pulsegate.people.schedules import local_time
from pulsegate.recognition.match import Claim, Match
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Listing

# With these the door asks for another credential, and has nothing against the person.
_ASKING = (Reason.CARD_NEEDED, Reason.PIN_NEEDED, Reason.BIOMETRICS_NEEDED, Reason.NO_PASSES)
# The door's own words for these are spoken to the person.
_FOR_AN_OPERATOR = {Reason.PASSBACK: "nobody saw them leave; anti-passback must forgive them"}
_Ask = Callable[[Way, bool], Decision]  # It takes the way in, and whether their card is shown.


@dataclass(frozen=True)
class DoorAccess:
    """How one person stands at one door."""

    door: str
    when: str  # in words; empty if the door is not for them
    asks_for: str  # one of the Credentials, or `pass` for a visitor's card or code
    can_enter_now: bool
    why_not: str


def access_of(store: Store, settings: Settings, listing: Listing) -> list[DoorAccess]:
    with store.transaction("DEFERRED"):
        time, terms, found = local_time(store, settings), listing.terms, []
        for door in door_states(store, settings):
            takes_pass = terms.is_visitor and needs_one_thing(terms, door.rules, time)
            asked = "pass" if takes_pass else credentials_asked(door.rules, time).value
            why_not = _why_not(listing, asked, _asking(store, settings, listing, door, time))
            found.append(DoorAccess(door.name, _when(terms, door), asked, not why_not, why_not))
    return found


def _asking(
    store: Store, settings: Settings, listing: Listing, door: DoorState, time: LocalTime
) -> _Ask:
    """Gives the policy's answer at this door, if the person is recognised and knows their PIN."""
    person_id = listing.person.id
    people = {person_id: rights_of(store, listing)}
    if (first := door.first_of_two) and store.people.by_id(first.person):
        people[first.person] = rights_of(store, store.people.listing(first.person))
    is_damaged = any(each.content is None for each in store.templates.of(person_id))
    has_pin = store.people.working_pin_hash(person_id) is not None
    turn = store.rounds.turn_of(person_id, door.name, None, time)

    def ask(way: Way, shows_card: bool) -> Decision:
        at_sensors = way is Way.SENSORS
        request = Request(
            way,
            CONTROLLER,
            opens=True,
            claim=Claim(person_id, has_pin=has_pin, pin_is_right=has_pin),
            match=Match(person_id, live=True) if at_sensors else Match(),
            unusable=frozenset([person_id] if at_sensors and is_damaged else []),
            card=listing.terms.main_card if shows_card else None,
        )
        # Each way in has its own lockout, and a station knows only those of its own door.
        state = door_state(store, settings, way) if door.name == own_door(store.site) else door
        holder = person_id if shows_card else None
        return decide(Case(request, people, state, time, card_holder=holder, turn=turn)).decision

    return ask


def _why_not(listing: Listing, asked: str, ask: _Ask) -> str:
    """Empty if some request of theirs is granted."""
    terms, with_card = listing.terms, ask(Way.CARD, True)
    answers = [with_card] if terms.cards else []
    if listing.samples:
        answers.append(ask(Way.SENSORS, bool(terms.cards) and with_card.cause.accepts_card))
    if terms.is_visitor and listing.has_pin:
        answers.append(ask(Way.PASS_CODE, False))
    if any(each.granted for each in answers):
        return ""
    if not answers and with_card.cause not in (Reason.GRANTED, Reason.SECOND_PERSON_NEEDED):
        answers = [with_card]  # They have nothing to show, but that may be the lesser obstacle.
    answers.sort(key=lambda each: each.cause is not Reason.SECOND_PERSON_NEEDED)  # It is nearest.
    for answer in answers:
        if answer.cause not in _ASKING:
            return _FOR_AN_OPERATOR.get(answer.cause, answer.detail)
    if asked != Credentials.BIOMETRICS and not terms.cards:
        return "they have no card"
    if asked == Credentials.CARD_AND_PIN:
        return "they have no PIN"
    return "the door does not take passes" if terms.is_visitor else "they are not enrolled yet"


def _when(terms: Terms, door: DoorState) -> str:
    schedules = set(door.rules.levels_of(terms, door.groups).values())
    if not schedules:
        return ""
    if None in schedules:
        return f"during {terms.schedule}" if terms.schedule else "at any hour"
    during = "during " + " or ".join(sorted(filter(None, schedules)))
    return f"{during}, within their own {terms.schedule}" if terms.schedule else during

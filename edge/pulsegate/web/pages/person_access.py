"""The parts of a person's page that say and change where and when they can enter."""

from datetime import date, datetime

from flask import Blueprint, request
from werkzeug.wrappers import Response

from pulsegate.access.terms import parse_card
from pulsegate.admin.permissions import Permission
from pulsegate.errors import InputError
from pulsegate.office.explaining import DoorAccess, access_of
from pulsegate.people import cards
from pulsegate.people.changes import RosterEvent
from pulsegate.people.terms import amend, from_text, parse_groups
from pulsegate.people.widening import editing_person
from pulsegate.store.records import Listing
from pulsegate.web.context import origin, person_with, settings, store
from pulsegate.web.declare import needs
from pulsegate.web.disclosure import card_reference
from pulsegate.web.forms import check_unchanged
from pulsegate.web.pages.common import done, field, latest_event

pages = Blueprint("person_access", __name__, url_prefix="/people")
_TIME_FIELDS = {"valid_from": "from_time", "valid_until": "until_time"}


@pages.app_template_global()
def access_fields(entry: Listing) -> dict[str, object]:
    terms = entry.terms
    fields: dict[str, object] = terms.model_dump(include={"badge", "staff_number", "schedule"})
    for day, time in _TIME_FIELDS.items():
        fields[day], fields[time] = _day_and_time(getattr(terms, day))
    return fields | {"groups": ", ".join(terms.groups)}


@pages.app_template_global()
def door_access(entry: Listing) -> list[DoorAccess]:
    return access_of(store(), settings(), entry)


@pages.app_template_global()
def group_names() -> list[str]:
    return store().groups.names()


@pages.app_template_global()
def latest_loss(entry: Listing) -> dict[str, object]:
    """What the buttons show that would end a card's being lost."""
    lost = list(map(card_reference, entry.terms.lost_cards))
    return latest_event(RosterEvent.CARD_LOST, entry.person.id) | {"lost": lost}


@pages.post("/<person_id>/terms")
@needs(Permission.CHANGE_PEOPLE)
def set_terms(person_id: str) -> Response:
    with editing_person(store(), settings(), field("confirmed"), person_id):
        entry = store().people.listing(person_id)
        shown = access_fields(entry)
        check_unchanged(shown)
        changes = from_text(_changed_terms(shown))
        if "groups" in changes:
            changes["groups"] = _typed_groups(entry.terms.groups)
        amend(store(), entry.person, changes, origin())
    return done("Saved.")


@pages.post("/<person_id>/cards")
@needs(Permission.GIVE_CARDS)
def give_card(person_id: str) -> Response:
    cards.give_card(store(), person_with(person_id), parse_card(field("card")), origin())
    return done("The card is theirs.")


@pages.post("/<person_id>/cards/lost")
@needs(Permission.MARK_CARD_LOST)
def card_lost(person_id: str) -> Response:
    with store().transaction():
        cards.set_lost(store(), _their_card(person_id), True, origin())
    return done("The card opens nothing now, and its use raises an alarm.")


@pages.post("/<person_id>/cards/found")
@needs(Permission.GIVE_CARDS)
def card_found(person_id: str) -> Response:
    with store().transaction():
        check_unchanged(latest_loss(store().people.listing(person_id)))
        cards.set_lost(store(), _their_card(person_id), False, origin())
    return done("The card works again.")


@pages.post("/<person_id>/cards/remove")
@needs(Permission.GIVE_CARDS)
def take_card_back(person_id: str) -> Response:
    with store().transaction():
        check_unchanged(latest_loss(store().people.listing(person_id)))
        cards.take_back(store(), _their_card(person_id), origin())
    return done("The card is nobody's now.")


def _changed_terms(shown: dict[str, object]) -> dict[str, str]:
    """The terms that the operator changed on the form.

    A term that was left as it was shown stays as it is, with whatever the form cannot show of
    it: the seconds and offset of a time, or a comma in a group's name.
    """
    sent = [name for name in shown if name in request.form]
    changed = {name: field(name) for name in sent if field(name) != shown.get(name)}
    for day, time in _TIME_FIELDS.items():
        if day in changed or time in changed:
            if field(time) and not field(day):
                raise InputError("a time of day needs its day")
            changed.pop(time, None)
            changed[day] = f"{field(day)} {field(time)}"
    return changed


def _typed_groups(held: tuple[str, ...]) -> tuple[str, ...]:
    """The groups that were typed into the form.

    An old group named "vault, annex" must not turn into the groups "vault" and "annex".
    """
    text = field("groups")
    whole = [group for group in held if parse_groups(group) != (group,) and group in text]
    for group in whole:
        text = text.replace(group, "")
    return (*whole, *parse_groups(text))


def _their_card(person_id: str) -> int:
    terms = store().people.terms(person_id)
    for card in (*terms.cards, *terms.lost_cards):
        if card_reference(card) == field("card"):
            return card
    raise InputError("that card is no longer theirs")


def _day_and_time(limit: date | None) -> tuple[str, str]:
    if not isinstance(limit, datetime):
        return str(limit or ""), ""
    local = limit.astimezone(settings().clock.tzinfo) if limit.tzinfo else limit
    return local.date().isoformat(), f"{local:%H:%M}"

"""A door joins a site, and leaves it."""

from collections.abc import Iterator

from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.recognition.traits.catalogue import ModeName
from pulsegate.site import replica
from pulsegate.site.events import SiteEvent
from pulsegate.site.shared_rules import SharedRules, replace_shared_rules
from pulsegate.site.wire import Invitation
from pulsegate.store.database import Store
from pulsegate.store.home import Home
from pulsegate.store.site import Membership, Orders


def invitation_of(store: Store) -> Invitation | None:
    """This door's invitation to its site.

    A door that has left keeps it until it has told the station so.
    """
    text = store.site.invitation(store.sealer)
    return Invitation.model_validate_json(text) if text else None


def join(store: Store, invitation: Invitation, replace: bool, origin: Origin) -> None:
    """A door keeps its roster only if it is invited again to the same site under the same name."""
    if store.site.has_doors():
        raise InputError("this is a station; remove its doors first, with --forget if need be")
    known = invitation_of(store) if store.site.is_member() else None
    if known and known.door == invitation.door:
        return
    is_new_site = not known or known.site != invitation.site
    if is_new_site and store.people.count() and not replace:
        raise InputError("this door has a roster of its own; --replace erases it")
    is_other_door = not is_new_site and store.site.door_name() != invitation.name
    if is_other_door and store.site.digests.unmerged() and not replace:
        raise InputError("people who were enrolled here are not merged yet; --replace erases them")

    def steps() -> Iterator[None]:
        if is_new_site:
            yield from erase_roster(store)
            store.site.update(proved_elapsed=store.time.elapsed())
            if store.site.read().joined != invitation.site:
                store.site.update(versions="{}", carried_at=0)
        if is_other_door:
            for person in store.people.all():
                replica.withdraw(store, person.id)
                yield
        store.site.forget_doors()
        store.site.digests.forget_dropped()
        store.site.put_invitation(store.sealer, invitation.model_dump_json())
        store.site.put_orders(Orders(name=invitation.name))
        store.site.update(membership=Membership.MEMBER, joined=invitation.site)
        store.site.update(delivered=0)
        _own_the_lockdown(store)
        store.log(SiteEvent.JOINED, None, origin, invitation.name)

    store.in_turns(steps())
    store.flush_deleted()


def take_mode(home: Home, mode: ModeName | None) -> str:
    """Gives a door that joins its station's mode, unless its owner has set one. Says what it did.

    A mode decides how much a door asks, so no later message from the station changes it.
    """
    own = home.settings.mode
    if mode is None or mode == own:
        return ""
    if "mode" in home.settings.model_fields_set:
        return f"this door keeps the {own} mode of its settings, though the station's is {mode}"
    home.change_settings({"mode": mode})
    return f"this door takes the station's {mode} mode in place of {own}; restart it if it runs"


def leave(
    store: Store, origin: Origin, how: Membership = Membership.LEFT, discard: bool = False
) -> None:
    """The roster goes too, as no revocation could reach it. It goes first, in case power fails."""
    invitation = invitation_of(store)
    if not invitation or not store.site.is_member():
        raise InputError("this door has joined no site")
    if not discard and (unmerged := store.site.digests.unmerged()):
        raise InputError(
            f"{len(unmerged)} people who were enrolled here are not known to be merged; bring them"
            " to the station and its answer back first, or erase them with --discard"
        )

    def steps() -> Iterator[None]:
        yield from erase_roster(store)
        store.site.update(membership=how, joined=invitation.site)
        store.log(SiteEvent.LEFT, None, origin)

    store.in_turns(steps())
    store.flush_deleted()


def erase_roster(store: Store) -> Iterator[None]:
    """Steps for `Store.in_turns`."""
    while people := store.people.all():
        for person in people:
            replica.erase(store, person.id)
            yield
    replace_shared_rules(store, SharedRules())
    store.whereabouts.clear()


def _own_the_lockdown(store: Store) -> None:
    """Keeps a lockdown that stands as a door joins, until someone ends it."""
    if store.door.read().lockdown and not store.site.read().own_lockdown:
        store.site.update(own_lockdown="joined")

"""A door's store, as the protocol sees it."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from pulsegate.door.switches import switch_lockdown
from pulsegate.errors import NotFoundError, PulsegateError
from pulsegate.events import Origin
from pulsegate.people.roster_age import NOTE_SECONDS
from pulsegate.site import digesting, membership, replica, restrictions
from pulsegate.site.events import STATION, SiteEvent
from pulsegate.site.protocol.homes import Amendment, MemberState
from pulsegate.site.protocol.messages import ActiveAlarm, TemplateData, digest_of
from pulsegate.site.shared_rules import SharedRules, read_shared_rules, replace_shared_rules
from pulsegate.site.stored_home import StoredHome
from pulsegate.store.database import Store
from pulsegate.store.digests import PersonDigest, Place
from pulsegate.store.site import Membership, Orders
from pulsegate.store.site_exchange import Held, LinkedEvent, Position


class StoredDoor(StoredHome):
    def __init__(
        self,
        store: Store,
        health: Callable[[], dict[str, Any]],
        unlock: Callable[[Origin], None] | None = None,
    ) -> None:
        super().__init__(store)
        self._health, self._unlock = health, unlock
        self._digests: dict[str, str] = {}
        self._lacking: dict[str, None] = {}  # an ordered set
        self._digest, self._revision = 0, -1
        self._rules_digest = 0
        self._rules_digested: tuple[str, SharedRules] | None = None

    def state(self) -> MemberState:
        store = self._store
        with store.transaction("DEFERRED"):
            site, orders, lockdown = store.site.read(), store.site.orders(), store.is_locked_down()
        versions = {int(version): code for version, code in json.loads(site.versions).items()}
        return MemberState(
            site.membership, versions, orders, lockdown, site.own_lockdown, site.delivered
        )

    def person_digests(self) -> Mapping[str, str]:
        self._catch_up()
        return self._digests

    def digest(self) -> int:
        self._catch_up()
        store = self._store
        with store.transaction("DEFERRED"):
            # The arrivals at a round change only with an update, so they are read only after one.
            rules = store.site.read().versions, read_shared_rules(store, with_arrivals=False)
            if rules != self._rules_digested:
                self._rules_digest = int(digest_of(digesting.rules_of(store)), 16)
                self._rules_digested = rules
        return self._digest ^ self._rules_digest

    def others(self) -> Mapping[str, bool]:
        placed = self._store.site.digests.placed
        return dict.fromkeys(placed(Place.PARKED), False) | dict.fromkeys(placed(Place.FIELD), True)

    def holdings(self) -> str:
        return restrictions.holdings_of(self._store)

    def inventory(self) -> dict[str, Held]:
        """Someone whose templates are not the promised ones has no entry, and so is sent again."""
        entries, digests = self.person_digests(), self._store.site.digests
        return {
            each: Held(
                "" if each in self._lacking else entries.get(each, ""),
                digests.of(each).templates or "",
            )
            for each in (*entries, *digests.placed(Place.FIELD))
        }

    def lacking(self) -> list[str]:
        self._catch_up()
        return list(self._lacking)

    def amend(self, amendment: Amendment) -> None:
        self._rules_digested = None
        self._store.in_turns(self._amending(amendment))
        if amendment.erased or amendment.withdrawn:
            self._store.try_flush()  # The next revocation must not wait; housekeeping tries again.

    def take_templates(self, people: Mapping[str, Sequence[TemplateData]]) -> None:
        self._store.in_turns(self._taking(people))

    def obey_lockdown(self, orders: Orders, on: bool, own_lockdown: str) -> None:
        self._store.site.put_orders(orders)
        self._store.site.update(own_lockdown=own_lockdown)
        if on != self._store.door.read().lockdown:
            switch_lockdown(self._store, on, STATION)

    def note_proved(self, age_seconds: float) -> None:
        proved_elapsed = self.now() - age_seconds
        if proved_elapsed - self._store.site.read().proved_elapsed >= NOTE_SECONDS:
            self._store.site.update(proved_elapsed=proved_elapsed)

    def last_event(self) -> int:
        return self._store.audit.last_id()

    def position(self, number: int) -> Position:
        return self._store.site.links.own_position(number)

    def events_after(self, number: int, limit: int) -> list[LinkedEvent]:
        return self._store.site.links.own_after(number, limit)

    def note_delivered(self, number: int) -> None:
        if number != self._store.site.read().delivered:
            with self._store.transaction():
                self._store.site.update(delivered=number)
                self._store.site.links.drop_exits(number)

    def alarms(self) -> tuple[ActiveAlarm, ...]:
        own = (each for each in self._store.alarms.active() if not each.door)
        return tuple(ActiveAlarm(each.id, each.kind, each.person_id or "") for each in own)

    def clear_alarms(self, numbers: Collection[int]) -> None:
        for number in numbers:
            with suppress(NotFoundError):
                self._store.alarms.clear(number, STATION)

    def health(self) -> dict[str, Any]:
        return self._health()

    def unlock(self, actor: str) -> str:
        if not self._unlock:
            return "no controller is running"
        try:
            self._unlock(Origin(STATION.source, actor))
        except PulsegateError as refusal:
            return str(refusal)
        return ""

    def obey_removal(self) -> None:
        membership.leave(self._store, STATION, Membership.REMOVED, discard=True)

    def forget_site(self) -> None:
        self._store.site.update(sealed_invitation=None)

    def _catch_up(self) -> None:
        """Takes in whoever has been written to since the last time, by anything at all."""
        store = self._store
        if store.changes.revision() == self._revision:
            return
        if not digesting.is_digested(store):
            store.in_turns(digesting.digest_changes(store))
        with store.transaction("DEFERRED"):
            marked = store.site.read().marked
            for _, person_id in store.changes.between(self._revision, marked):
                digest = store.site.digests.of(person_id)
                self._digest ^= int(self._digests.pop(person_id, "0"), 16)
                if digest.entry and digest.place in (Place.STATION, Place.SAMPLED):
                    self._digests[person_id] = digest.entry
                    self._digest ^= int(digest.entry, 16)
                if digest.entry and _awaits_templates(digest):
                    self._lacking[person_id] = None
                else:
                    self._lacking.pop(person_id, None)
            self._revision = marked

    def _taking(self, people: Mapping[str, Sequence[TemplateData]]) -> Iterator[None]:
        for person_id, templates in people.items():
            digest = self._store.site.digests.of(person_id)
            is_promised = digesting.templates_digest(templates) == digest.promised
            if is_promised and _awaits_templates(digest):
                replica.put_templates(self._store, person_id, templates)
            yield

    def _amending(self, amendment: Amendment) -> Iterator[None]:
        store = self._store
        for _ in self._changes(amendment):
            yield
            if not store.site.is_member():  # An operator has taken it out of the site meanwhile.
                return
        if count := len(amendment.erased) + len(amendment.withdrawn) + len(amendment.entries):
            store.log(SiteEvent.ROSTER_UPDATED, None, STATION, f"{count} changed")

    def _changes(self, amendment: Amendment) -> Iterator[None]:
        """The versions move first, so that no older update can undo what follows."""
        store = self._store
        if not store.site.is_member():
            return
        store.site.update(versions=json.dumps(amendment.versions))
        store.site.put_orders(amendment.orders)
        if amendment.rules not in (None, digesting.rules_of(store)):
            with suppress(ValidationError):  # The digest will tell the station.
                replace_shared_rules(store, SharedRules.model_validate_json(amendment.rules or ""))
        for person_id in amendment.erased:
            replica.erase(store, person_id, Place.DROPPED)
            yield
        for person_id in amendment.withdrawn:
            replica.withdraw(store, person_id, Place.DROPPED)
            yield
        for entry in sorted(amendment.entries, key=lambda each: not each.is_suspended):
            replica.put_entry(store, entry)
            yield


def _awaits_templates(digest: PersonDigest) -> bool:
    return digest.promised not in (None, digest.templates) and digest.place != Place.SAMPLED

"""A station's store, as the protocol sees it."""

from collections.abc import Container, Iterator

from pydantic import ValidationError

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.door_rules import DoorRules
from pulsegate.door.switches import order_lockdown, set_lockdown
from pulsegate.errors import NotFoundError
from pulsegate.events import Origin
from pulsegate.settings.links import SiteSettings
from pulsegate.site import digesting, restrictions, wire
from pulsegate.site.arrivals import take_event
from pulsegate.site.events import SITE
from pulsegate.site.protocol.contact import Contact
from pulsegate.site.protocol.homes import Edition
from pulsegate.site.protocol.messages import ActiveAlarm, Entry, PersonChanged, TemplateData, Unlock
from pulsegate.site.shared_rules import SharedRules, read_shared_rules
from pulsegate.site.stored_home import StoredHome
from pulsegate.site.unknown_cards import follow_exit
from pulsegate.store.database import Store
from pulsegate.store.site import SiteDoor, SiteTables, Standing
from pulsegate.store.site_exchange import LinkedEvent

UNLOCK_ORDER_SECONDS = 3.0  # After this, an order that has not been sent never is.


def contact_of(site: SiteTables, door_id: str) -> Contact:
    """What the station last heard from a door.

    A record that cannot be read counts as that of a door that has never been heard.
    """
    try:
        return wire.decode(Contact, (site.contact(door_id) or "{}").encode())
    except ValidationError:
        return Contact()


def doubt_roster(store: Store) -> None:
    """The station's own door closes too, as it would admit those revoked in the lost time."""
    with store.transaction():
        if not store.door.read().restored_from:
            store.door.update(restored_from=store.time.now().stamp)
            store.alarms.sound(AlarmKind.STATION_WENT_BACK, None, SITE)
            store.changes.note()


class StoredStation(StoredHome):
    def __init__(self, store: Store, settings: SiteSettings) -> None:
        super().__init__(store)
        self._settings, self._rules = settings, SharedRules()
        self._edition = Edition(  # No version is -1, so the first `publish` replaces it.
            version=-1, confirmed=0, is_doubted=False, rules="", doors={}, audiences={}
        )

    def publish(self) -> Edition:
        store = self._store
        with store.transaction("DEFERRED"):
            if digesting.is_digested(store) and (head := store.site.head()):
                if head != self._edition.version:
                    self._edition = self._read_edition(head)
                return self._edition
        store.in_turns(self._give_out_changes())
        return self._edition

    def check_rules(self) -> None:
        """Notices shared rules that have changed with no note of it. Each arrival is noted."""
        store = self._store
        if (
            digesting.is_digested(store)
            and read_shared_rules(store, with_arrivals=False) != self._rules
        ):
            store.changes.note()

    def mac_of(self, fact: str) -> str:
        return self._store.sealer.derive(f"voucher {fact}").hex()[:16]

    def has_version(self, version: int) -> bool:
        return self._store.site.has_version(version)

    def versions_from(self, version: int, limit: int | None) -> list[int]:
        return self._store.site.versions_from(version, limit)

    def doubt(self, version: int) -> None:
        store = self._store
        with store.transaction():
            site = store.site.read()
            if version > site.confirmed:
                doubt_roster(store)
            if version > site.highest:
                store.site.update(highest=version)
                store.changes.note()

    def changes(self, audience: str, since: int) -> list[PersonChanged]:
        rules, found = DoorRules.model_validate_json(audience), []
        with self._store.transaction("DEFERRED"):
            for person_id, digest in self._store.site.digests.since(since):
                try:
                    terms = self._store.people.terms(person_id)
                except NotFoundError:
                    found.append(PersonChanged(person_id, None, True, False))
                else:
                    given = digest if rules.is_for(terms) else None
                    found.append(PersonChanged(person_id, given, False, terms.suspended))
        return found

    def entry(self, person: str) -> Entry | None:
        with self._store.transaction("DEFERRED"):
            return digesting.entry_of(self._store, self._store.site.digests.of(person))

    def templates(self, person: str) -> tuple[TemplateData, ...]:
        found, digests = (
            digesting.supervised_templates(self._store.templates, person),
            self._store.site.digests,
        )
        if found is None and digests.of(person).templates != digesting.DAMAGED:
            digests.touch(person)
        return found or ()

    def door(self, door_id: str) -> SiteDoor:
        return self._store.site.door(door_id) or self._edition.doors[door_id]

    def put_door(self, door: SiteDoor) -> None:
        self._store.site.put_door(door)

    def join_lockdown(self, door: SiteDoor) -> None:
        if self._store.door.read().lockdown:
            order_lockdown(self._store, [door], True)

    def contact(self, door_id: str) -> Contact:
        return contact_of(self._store.site, door_id)

    def put_contact(self, door_id: str, contact: Contact) -> None:
        self._store.site.put_contact(door_id, wire.encode(contact).decode())

    def has_event(self, link: str) -> bool:
        return self._store.site.links.is_received(link)

    def take_event(self, door: SiteDoor, event: LinkedEvent) -> None:
        """Copies a door's event into the station's log.

        A door that was given up must not speak in the name of the one that replaced it.
        """
        store, site = self._store, self._store.site
        name = f"{door.name} (removed)" if door.standing is Standing.FORGOTTEN else door.name
        entry = event.as_entry(name)
        number = site.links.unlinked_copy(door.id, event.number, entry)
        site.links.note_received(number or take_event(store, entry), event.link)
        if event.unknown_exit and not door.is_removed:
            follow_exit(store, door.name, event.unknown_exit)

    def keep_restrictions(self, door: SiteDoor, holdings: str) -> None:
        restrictions.keep_from_holdings(self._store, door, holdings)

    def take_over(self, door: SiteDoor, people: Container[str], agreed: int) -> None:
        self._store.site.field_enrolments.note_heard(door.name, people, agreed)

    def raise_alarm(self, kind: AlarmKind, door: SiteDoor) -> None:
        self._store.alarms.sound_about(kind, door.name, SITE)

    def is_alarm_active(self, door: SiteDoor, alarm: ActiveAlarm) -> bool:
        return self._store.alarms.find(alarm.kind, alarm.person, door.name) is not None

    def spread_lockdown(self, door: SiteDoor) -> None:
        if self._settings.spread_lockdown:
            set_lockdown(self._store, True, Origin(f"lockdown input of {door.name}"))

    def unlock_orders(self) -> dict[str, Unlock]:
        orders = self._store.site.unlocks.unanswered()
        if not orders:
            return {}
        now = self._store.time.now().moment
        return {
            order.door: Unlock(order.id, order.actor)
            for order in orders
            if now.same_boot(order.given) and now.since(order.given) <= UNLOCK_ORDER_SECONDS
        }

    def answer_unlock(self, door_id: str, order_id: str, refusal: str) -> None:
        self._store.site.unlocks.answer(order_id, door_id, refusal)

    def _give_out_changes(self) -> Iterator[None]:
        store = self._store
        for digest in digesting.digest_changes(store):
            if digest.templates == digesting.DAMAGED:
                store.alarms.sound(
                    AlarmKind.UNUSABLE_RECORD, store.people.by_id(digest.person), SITE
                )
            yield
        version = store.site.add_version(store.time.now().moment.wall)
        store.site.digests.give_out(version)
        self._edition = self._read_edition(version)

    def _read_edition(self, version: int) -> Edition:
        store, doors = self._store, self._store.site.doors()
        audience = {"everyone", "levels"}
        self._rules = read_shared_rules(store, with_arrivals=False)
        return Edition(
            version=version,
            confirmed=store.site.read().confirmed,
            is_doubted=store.door.read().restored_from is not None,
            rules=digesting.rules_of(store),
            doors={door.id: door for door in doors},
            audiences={
                door.id: store.door_rules.of(door.name).model_dump_json(include=audience)
                for door in doors
            },
        )

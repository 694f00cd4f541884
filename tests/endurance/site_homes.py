"""A station's and a door's homes in memory, for the real protocol code to run on."""

from contextlib import nullcontext
from copy import copy

from pulsegate.site.protocol.contact import Contact
from pulsegate.site.protocol.homes import Edition, MemberState
from pulsegate.site.protocol.messages import (
    ActiveAlarm,
    Entry,
    News,
    PersonChanged,
    TemplateData,
    digest_of,
)
from pulsegate.store.site import Membership, Orders, version_after
from pulsegate.store.site_exchange import Held, LinkedEvent, Position

EVERYONE = "everyone"
NO_TRANSACTION = nullcontext()
DIGESTS = {}  # Digests are most of the cost of a history, and the same few come again and again.


class PowerCutError(Exception):
    pass


def digest_of_entry(entry):
    return DIGESTS.get(entry) or DIGESTS.setdefault(entry, entry.digest)


class MemoryHome:
    """`world` gives the time and chance. All else is on the card, and is copied with it."""

    def __init__(self, world):
        self.world = world

    def image(self, world):
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, value.copy() if type(value) in (dict, list, set) else value)
        twin.world = world
        return twin

    def now(self):
        return self.world.time

    def token(self):
        self.world.tokens += 1
        return f"t{self.world.tokens}"

    def transaction(self):
        return NO_TRANSACTION

    def news_after(self, cursor):
        return News(cursor, cursor)

    def take_news(self, items):
        pass


class MemoryStation(MemoryHome):
    def __init__(self, world):
        super().__init__(world)
        self.people = {}  # each one's entry and group
        self.digests = {}  # the version at which each last changed, and their digest then
        self.touched, self.is_changed = set(), True
        self.versions, self.confirmed, self.highest, self.is_doubted = [], 0, 0, False
        self.rules, self.doors, self.audiences, self.contacts = "rules", {}, {}, {}
        self.log, self.links, self.alarms = [], set(), set()
        self.edition = None

    def put_person(self, person, entry_and_group):
        if entry_and_group:
            self.people[person] = entry_and_group
        else:
            self.people.pop(person, None)
        self.touched.add(person)
        self.is_changed = True

    def set_audience(self, door_id, audience):
        self.audiences[door_id], self.is_changed = audience, True
        self.touched.update(self.people)

    def confirm(self):
        self.confirmed, self.is_doubted, self.is_changed = self._next_version(), False, True

    def publish(self):
        if self.is_changed:
            self.versions.append(version := self._next_version())
            self.world.made_at[version] = self.world.time
            for person in sorted(self.touched):
                held = self.people.get(person)
                self.digests[person] = version, held and digest_of_entry(held[0])
            self.touched, self.is_changed = set(), False
            audiences = {door: self.audiences.get(door, EVERYONE) for door in self.doors}
            self.edition = Edition(
                version, self.confirmed, self.is_doubted, self.rules, dict(self.doors), audiences
            )
        return self.edition

    def mac_of(self, fact):
        return "vouched"

    def has_version(self, version):
        return version in self.versions

    def versions_from(self, version, limit):
        return [each for each in self.versions if each >= version]

    def doubt(self, version):
        self.is_changed |= not self.is_doubted or version > self.highest
        self.is_doubted, self.highest = True, max(self.highest, version)

    def changes(self, audience, since):
        found = []
        for person, (version, digest) in self.digests.items():
            if version > since:
                entry, group = self.people.get(person, (None, None))
                given = digest if entry and audience in (EVERYONE, group) else None
                found.append(
                    PersonChanged(person, given, not entry, bool(entry and entry.is_suspended))
                )
        return found

    def entry(self, person):
        return self.people.get(person, (None,))[0]

    def templates(self, person):
        """A template's version stands in for its digest."""
        entry = self.entry(person)
        return (TemplateData("ecg", entry.templates, "", b""),) if entry and entry.templates else ()

    def door(self, door_id):
        return self.doors[door_id]

    def put_door(self, door):
        self.doors[door.id], self.is_changed = door, True

    def join_lockdown(self, door):
        pass

    def contact(self, door_id):
        return copy(self.contacts[door_id]) if door_id in self.contacts else Contact()

    def put_contact(self, door_id, contact):
        self.contacts[door_id] = Contact(*[getattr(contact, name) for name in Contact.__slots__])

    def has_event(self, link):
        return link in self.links

    def take_event(self, door, event):
        self.log.append(event.link)
        self.links.add(event.link)
        if event.kind == "alarm":
            self.alarms.add((door.id, event.detail))

    def keep_restrictions(self, door, holdings):
        pass

    def take_over(self, door, people, agreed):
        pass

    def raise_alarm(self, kind, door):
        self.alarms.add((door.id, kind.value))

    def is_alarm_active(self, door, alarm):
        return (door.id, alarm.kind) in self.alarms

    def spread_lockdown(self, door):
        pass

    def unlock_orders(self):
        return {}

    def _next_version(self):
        self.highest = version_after(self.highest, self.world.time, self.world.rng.getrandbits(20))
        return self.highest


class MemoryDoor(MemoryHome):
    def __init__(self, world, door_id):
        super().__init__(world)
        self.id, self.has_key, self.membership = door_id, True, Membership.MEMBER
        self.versions, self.orders, self.rules = {}, Orders(name=door_id), ""
        self.lockdown, self.own_lockdown, self.delivered = False, "", 0
        self.people, self.held_templates, self.log, self.active_alarms = {}, {}, [], ()
        self.revoked_at = {}  # when the station revoked each person whom this card dropped
        self.known_digest = None

    def write(self, kind, detail=""):
        self.log.append(LinkedEvent(len(self.log) + 1, self.token(), "", kind, detail=detail))
        if kind == "alarm":
            self.active_alarms = (ActiveAlarm(len(self.log), detail, ""),)

    def admits(self, person):
        return person in self.people and not self.people[person].is_suspended

    def holdings(self):
        return ""

    def contents(self):
        templates = {person: self.held_templates.get(person, "") for person in self.people}
        return dict(self.people), templates, self.rules

    def leave(self, how):
        self.people, self.held_templates, self.rules, self.known_digest = {}, {}, "", None
        self.membership = how
        self.write("left")

    def state(self):
        return MemberState(
            self.membership,
            self.versions,
            self.orders,
            self.lockdown,
            self.own_lockdown,
            self.delivered,
        )

    def person_digests(self):
        return {person: digest_of_entry(entry) for person, entry in self.people.items()}

    def digest(self):
        if self.known_digest is None:
            self.known_digest = int(digest_of(self.rules), 16)
            for digest in self.person_digests().values():
                self.known_digest ^= int(digest, 16)
        return self.known_digest

    def inventory(self):
        lacking = self.lacking()
        return {
            person: Held("" if person in lacking else digest, self.held_templates.get(person, ""))
            for person, digest in self.person_digests().items()
        }

    def others(self):
        return {}

    def lacking(self):
        held = self.held_templates
        return [
            each for each, entry in self.people.items() if entry.templates != held.get(each, "")
        ]

    def amend(self, amendment):
        self.versions, self.orders, self.known_digest = amendment.versions, amendment.orders, None
        self.rules = self.rules if amendment.rules is None else amendment.rules
        for person in sorted((*amendment.erased, *amendment.withdrawn)):
            self._put(person, None)
        for entry in amendment.entries:
            self._put(entry.person, entry)

    def take_templates(self, people):
        for person in self.lacking():
            given = people.get(person)
            if given is not None and "".join(e.version for e in given) == self.people[person][2]:
                self.held_templates[person] = self.people[person].templates

    def obey_lockdown(self, orders, on, own_lockdown):
        self.orders, self.lockdown, self.own_lockdown = orders, on, own_lockdown

    def note_proved(self, age_seconds):
        pass

    def last_event(self):
        return len(self.log)

    def position(self, number):
        is_held = 0 < number <= len(self.log)
        return Position(number, self.log[number - 1].link) if is_held else Position()

    def events_after(self, number, limit):
        return self.log[number : number + 3]  # A small batch makes the log go in several parts.

    def note_delivered(self, number):
        self.delivered = number

    def alarms(self):
        return self.active_alarms

    def clear_alarms(self, numbers):
        self.active_alarms = tuple(each for each in self.active_alarms if each.id not in numbers)

    def health(self):
        return {}

    def obey_removal(self):
        self.leave(Membership.REMOVED)

    def forget_site(self):
        self.has_key = False

    def _put(self, person, entry: Entry | None):
        self.world.maybe_cut_power()
        was_admitted = self.admits(person)
        if entry:
            self.people[person] = entry
        else:
            self.people.pop(person, None)
        if not entry or not entry.templates:
            self.held_templates.pop(person, None)
        if was_admitted and not self.admits(person):
            self.revoked_at[person] = self.world.made_at[max(self.versions)]
        elif self.admits(person) and person in self.revoked_at:
            self.world.check_return(self, person, self.revoked_at.pop(person))

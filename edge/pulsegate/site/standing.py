"""How each door of a station stands. Whatever is in doubt is listed as a trouble."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pulsegate.people.records import named
from pulsegate.site import marking
from pulsegate.site.earlier.messages import last_report
from pulsegate.site.presence import is_listening
from pulsegate.site.protocol.contact import RECENT_SECONDS, Contact
from pulsegate.site.station_home import contact_of
from pulsegate.store.database import Store
from pulsegate.store.site import Membership, SiteDoor, Standing

_OLD_RELEASE = "it runs release 0.2.0, which proves nothing and obeys no lockdown or door rule"
_STANDING_TROUBLES = {
    Standing.UNKNOWN: "the station has lost its record; adopt it with `pulsegate site set`",
    Standing.REMOVED: "it was removed, but has not confirmed that and may still admit people",
}


@dataclass(frozen=True)
class DoorStanding:
    id: str
    name: str
    standing: Standing
    everyone: bool
    groups: list[str]
    is_carried: bool
    may_enrol: bool
    old_release: bool
    online: bool
    silent_seconds: int | None
    in_step: bool
    roster_age_seconds: int | None  # since it was last known to be the station's
    changes_behind: int
    enrolments_behind: int
    events_behind: int | None
    lockdown: bool | None  # as the door last said
    lockdown_ordered: bool
    lockdown_confirmed: bool  # whether the door is known to have obeyed the last order
    people_on_earlier_models: int | None
    troubles: list[str]
    health: dict[str, Any] | None

    @property
    def link(self) -> str:
        if self.silent_seconds is None:
            return "not joined yet"
        if self.online:
            return "online"
        return "by file" if self.is_carried else "offline"

    @property
    def roster(self) -> str:
        if self.old_release:
            return "old release"
        if self.in_step:
            return "in step" if self.online else "as its last file said"
        behind = self.enrolments_behind
        return f"{behind} changes behind" if behind else "not proved"

    @property
    def audience(self) -> str:
        return "everyone" if self.everyone else ", ".join(self.groups) or "nobody"

    @property
    def condition(self) -> str:
        """Only a door that is heard now, has proved its roster and has no trouble is working."""
        if not (self.online and self.in_step and self.health) or self.troubles:
            return ""
        position = {True: "open", False: "shut", None: None}[self.health.get("door_open")]
        return ", ".join(filter(None, ("Working", self.health.get("lock"), position)))

    @property
    def notes(self) -> list[str]:
        """These are no troubles."""
        notes = []
        if self.roster_age_seconds is not None and not (self.online and self.in_step):
            notes.append(f"its roster is {span(self.roster_age_seconds)} old")
        if self.events_behind:
            notes.append(f"{self.events_behind} events to come")
        if self.people_on_earlier_models:
            notes.append(f"{self.people_on_earlier_models} people on earlier models")
        return notes


def site_standing(store: Store) -> list[DoorStanding]:
    site = _Site(store)
    with store.transaction("DEFERRED"):
        doors = [door for door in store.site.doors() if door.standing is not Standing.FORGOTTEN]
        return [site.standing(door) for door in doors]


def span(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} seconds"


class _Site:
    def __init__(self, store: Store) -> None:
        self._store, self._time, self._now = store, store.time.now(), store.time.elapsed()
        # What a home that is not running says of its doors may be from an old copy of it.
        self._is_listening = is_listening(store.folder)
        self._alarms: dict[str, list[str]] = defaultdict(list)
        for alarm in store.alarms.standing():
            self._alarms[alarm.door].append(alarm.kind)

    def standing(self, door: SiteDoor) -> DoorStanding:
        store, contact = self._store, contact_of(self._store, door.id)
        status, rules = contact.status, store.door_rules.of(door.name)
        online = self._is_listening and contact.is_online(self._now)
        silence = max(self._now - contact.heard_at, 0) if status else None
        health = status.health if status else None
        changes = store.site.marks.count_since(status.newest if status else 0)
        changes += store.changes.count_after(store.site.read().marked)
        enrolments = max(changes, status.lacking if status else 0)
        events = max(status.last_event - contact.log.number, 0) if status else None

        earlier, moment = store.site.earlier.of(door.id), self._time.moment
        report, heard = last_report(earlier), earlier.heard
        is_recent = bool(heard and moment.same_boot(heard) and moment.since(heard) < RECENT_SECONDS)
        is_old = bool(report and not online and (is_recent or not status))
        if is_old and report and heard:
            online, health = self._is_listening and is_recent, report.health
            silence, events = moment.since(heard), max(report.last_event - earlier.events, 0)
            changes = store.changes.count_after(report.cursors.terms)
            enrolments = store.changes.count_after(report.cursors.templates)

        is_heard = not is_old and (online or contact.came_by_file)
        is_published = marking.is_marked(store) and not store.door.read().restored_from
        in_step = is_heard and is_published and contact.is_in_step(store.site.head(), self._now)
        troubles = [*self._link_troubles(door, contact, online, silence)]
        if is_old:
            troubles.append(_OLD_RELEASE)
        if door.lockdown and not (status and status.lockdown):
            troubles.append("it has not obeyed the lockdown")
        troubles += _health_troubles(health) if health else ()
        alarms = (
            *self._alarms[door.name],
            *(each.kind for each in (status.alarms if status else ())),
        )
        troubles += [f"alarm: {kind}" for kind in dict.fromkeys(alarms)]
        has_obeyed = bool(
            status
            and (status.orders.lockdown_stamp, status.lockdown)
            == (door.lockdown_stamp, door.lockdown)
        )
        return DoorStanding(
            id=door.id,
            name=door.name,
            standing=door.standing,
            everyone=rules.everyone and door.standing is Standing.LISTED,
            groups=list(rules.levels),
            is_carried=door.is_carried,
            may_enrol=door.may_enrol,
            old_release=is_old,
            online=online,
            silent_seconds=None if silence is None else round(silence),
            in_step=in_step,
            roster_age_seconds=None if is_old else self._roster_age(contact),
            changes_behind=changes,
            enrolments_behind=enrolments,
            events_behind=events,
            lockdown=status.lockdown if status else None,
            lockdown_ordered=door.lockdown,
            lockdown_confirmed=is_heard and has_obeyed and not contact.is_cloned(self._now),
            people_on_earlier_models=(health or {}).get("people_on_earlier_models"),
            troubles=troubles,
            health=health,
        )

    def _roster_age(self, contact: Contact) -> int | None:
        if contact.status and contact.came_by_file:
            made_at = contact.status.health.get("file_made_at")
            return max(round(self._time.moment.wall - made_at), 0) if made_at else None
        return None if contact.agreed_at is None else max(round(self._now - contact.agreed_at), 0)

    def _link_troubles(
        self, door: SiteDoor, contact: Contact, online: bool, silence: float | None
    ) -> Iterator[str]:
        if door.standing in _STANDING_TROUBLES:
            yield _STANDING_TROUBLES[door.standing]
        if contact.status and contact.status.membership is not Membership.MEMBER:
            yield "it has left the site"
        elif silence is None:
            yield "it has not joined yet"
        elif not (online or door.is_carried):
            is_heard = self._is_listening
            yield f"silent for {span(silence)}" if is_heard else "the station is not running"
        if contact.is_cloned(self._now):
            yield "two devices are running with its key; use `pulsegate site replace`"
        if self._store.door.read().restored_from:
            yield "it gets only revocations until the station's roster is confirmed"
            if people := list(filter(None, map(self._store.people.by_id, contact.differing or ()))):
                yield f"confirming would give it the station's old record of {named(people)}"


def _health_troubles(health: Mapping[str, Any]) -> list[str]:
    sensors = (fault for fault in health.get("sensors", {}).values() if fault != "ok")
    flags = {
        "its fire alarm input is on": health.get("fire"),
        "it has been tampered with": health.get("tamper"),
        "a staged trial is running, so it admits nobody": health.get("in_staged_trial"),
        "its clock is not set, so it denies whoever has dates or hours": not health.get("clock"),
        "its clock has jumped": health.get("clock_jumped"),
    }
    found = [health.get("closed"), *(text for text, is_so in flags.items() if is_so)]
    return [*filter(None, found), *sensors, *health.get("faults", {}).values()]

"""An overview of each door of a station. Whatever is in doubt is listed as a trouble."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pulsegate.errors import PulsegateError
from pulsegate.office import zones
from pulsegate.people.records import named
from pulsegate.recognition.traits.catalogue import MODE_TRAITS
from pulsegate.settings import Settings
from pulsegate.site import digesting
from pulsegate.site.health import health_troubles, lacks_a_clock
from pulsegate.site.presence import is_listening
from pulsegate.site.protocol.contact import Contact
from pulsegate.site.protocol.messages import HEARTBEAT_SECONDS, RETRY_SECONDS
from pulsegate.site.station_home import contact_of
from pulsegate.store.database import Store
from pulsegate.store.home import SETTINGS, read_settings
from pulsegate.store.site import Membership, SiteDoor, Standing

_OTHER_RELEASE = (
    "it runs another release, so it obeys no revocation or lockdown from here;"
    " upgrade the station and its doors to the same one"
)
_OVERDUE_SECONDS = HEARTBEAT_SECONDS + RETRY_SECONDS  # A door has then missed a status.
_STANDING_TROUBLES = {
    Standing.UNKNOWN: "the station has lost its record; adopt it with `pulsegate site set`",
    Standing.REMOVED: "it was removed, but has not confirmed that and may still admit people",
}


@dataclass(frozen=True)
class DoorOverview:
    id: str
    name: str
    standing: Standing
    everyone: bool
    groups: list[str]
    is_carried: bool
    may_enrol: bool
    old_release: bool  # It speaks another protocol than the station.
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
        if self.old_release:
            return "other release"
        if self.silent_seconds is None:
            return "not joined yet"
        if self.online:
            return "online"
        return "by file" if self.is_carried else "offline"

    @property
    def roster(self) -> str:
        if self.in_step:
            return "in step" if self.online else "as its last file said"
        if lacks_a_clock(self.health):
            return "needs a clock"
        behind = self.enrolments_behind
        return f"{behind} changes behind" if behind else "not proved"

    @property
    def audience(self) -> str:
        return "everyone" if self.everyone else ", ".join(self.groups) or "nobody"

    @property
    def runs(self) -> str:
        """Its release and its mode, as it last said."""
        if self.old_release or not (self.health and "version" in self.health):
            return ""
        return f"version {self.health['version']}, {self.health.get('mode')} mode"

    @property
    def condition(self) -> str:
        """Describes a working door, and gives nothing for any other.

        Only a door that is heard now, has proved its roster and has no trouble is working.
        """
        if not (self.online and self.in_step and self.health) or self.troubles:
            return ""
        words = ["Working"]
        if self.health.get("lock"):
            words.append(str(self.health["lock"]))
        if self.health.get("door_open"):
            words.append("standing open")
        return ", ".join(words)

    @property
    def notes(self) -> list[str]:
        """What is worth knowing of the door, but is no trouble."""
        notes = []
        if self.roster_age_seconds is not None and not (self.online and self.in_step):
            notes.append(f"its roster is {span(self.roster_age_seconds)} old")
        if self.health and not self.health.get("clock") and not lacks_a_clock(self.health):
            notes.append("its clock is not set")
        if self.events_behind:
            notes.append(f"{self.events_behind} events to come")
        if self.people_on_earlier_models:
            notes.append(f"{self.people_on_earlier_models} people on earlier models")
        return notes


def site_overview(store: Store) -> list[DoorOverview]:
    survey = _Survey(store)
    with store.transaction("DEFERRED"):
        doors = [door for door in store.site.doors() if door.standing is not Standing.FORGOTTEN]
        return [survey.overview(door) for door in doors]


def roll_call_doubts(store: Store) -> list[str]:
    """Why the roll call may be wrong. At a station, that includes each door that is not heard."""
    doubts = zones.doubts(store)
    for door in site_overview(store):
        if store.door_rules.of(door.name).to_zone and (why := _why_unheard(door)):
            doubts.append(f"{door.name} {why}, so those who passed it may be missing.")
    return doubts


def _why_unheard(door: DoorOverview) -> str:
    if door.old_release:
        return "runs another release"
    if door.silent_seconds is None:
        return "has never been heard"
    if not door.online or door.silent_seconds > _OVERDUE_SECONDS:
        return f"was last heard {span(door.silent_seconds)} ago"
    return ""


def span(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} seconds"


class _Link(NamedTuple):
    online: bool
    changes_behind: int
    enrolments_behind: int
    silent_seconds: int | None = None  # These three are None until the door has been heard.
    events_behind: int | None = None
    health: dict[str, Any] | None = None


class _Survey:
    """Reads the state of each door, as of one moment."""

    def __init__(self, store: Store) -> None:
        self._store, self._time, self._now = store, store.time.now(), store.time.elapsed()
        # What a home that is not running says of its doors may be from an old copy of it.
        self._is_listening = is_listening(store.folder)
        self._alarms: dict[str, list[str]] = defaultdict(list)
        for alarm in store.alarms.active():
            self._alarms[alarm.door].append(alarm.kind)

    def overview(self, door: SiteDoor) -> DoorOverview:
        store, contact = self._store, contact_of(self._store.site, door.id)
        status, rules = contact.status, store.door_rules.of(door.name)
        link, is_other_release = self._link(contact), contact.speaks_another_protocol
        is_believed = not is_other_release and (link.online or contact.came_by_file)
        is_published = digesting.is_digested(store) and not store.door.read().restored_from
        is_proved = is_published and contact.is_in_step(store.site.head(), self._now)
        obeyed = status and (status.orders.lockdown_stamp, status.lockdown)
        has_obeyed = obeyed == (door.lockdown_stamp, door.lockdown)
        return DoorOverview(
            id=door.id,
            name=door.name,
            standing=door.standing,
            everyone=rules.everyone and door.standing is Standing.LISTED,
            groups=list(rules.levels),
            is_carried=door.is_carried,
            may_enrol=door.may_enrol,
            old_release=is_other_release,
            in_step=is_believed and is_proved and not lacks_a_clock(link.health),
            roster_age_seconds=self._roster_age(contact),
            lockdown=status.lockdown if status else None,
            lockdown_ordered=door.lockdown,
            lockdown_confirmed=is_believed and has_obeyed and not contact.is_cloned(self._now),
            people_on_earlier_models=(link.health or {}).get("people_on_earlier_models"),
            troubles=[
                *self._link_troubles(door, contact, link),
                *self._door_troubles(door, contact, link),
            ],
            **link._asdict(),
        )

    def _link(self, contact: Contact) -> _Link:
        store, status = self._store, contact.status
        changes = store.site.digests.count_since(status.newest if status else 0)
        changes += store.changes.count_after(store.site.read().marked)
        if not status:
            return _Link(online=False, changes_behind=changes, enrolments_behind=changes)
        return _Link(
            online=self._is_listening and contact.is_online(self._now),
            silent_seconds=max(round(self._now - contact.heard_at), 0),
            changes_behind=changes,
            enrolments_behind=max(changes, status.lacking),
            events_behind=max(status.last_event - contact.log.number, 0),
            health=status.health,
        )

    def _door_troubles(self, door: SiteDoor, contact: Contact, link: _Link) -> Iterator[str]:
        status = contact.status
        if door.lockdown and not (status and status.lockdown):
            yield "it has not obeyed the lockdown"
        if link.health:
            yield from health_troubles(link.health)
        its_own = [each.kind for each in status.alarms] if status else []
        for kind in dict.fromkeys(self._alarms[door.name] + its_own):
            yield f"alarm: {kind}"
        mode = str((link.health or {}).get("mode"))
        if mode in MODE_TRAITS and len(MODE_TRAITS[mode]) < len(MODE_TRAITS[self._mode]):
            yield f"its {mode} mode asks for less than the station's {self._mode} mode"

    @cached_property
    def _mode(self) -> str:
        """The station's mode. Settings that cannot be read count as the defaults."""
        try:
            return read_settings(self._store.folder / SETTINGS).mode
        except PulsegateError:
            return Settings().mode

    def _roster_age(self, contact: Contact) -> int | None:
        if contact.status and contact.came_by_file:
            made_at = contact.status.health.get("file_made_at")
            if not isinstance(made_at, float):
                return None
            return max(round(self._time.moment.wall - made_at), 0)
        return None if contact.agreed_at is None else max(round(self._now - contact.agreed_at), 0)

    def _link_troubles(self, door: SiteDoor, contact: Contact, link: _Link) -> Iterator[str]:
        if door.standing in _STANDING_TROUBLES:
            yield _STANDING_TROUBLES[door.standing]
        if contact.speaks_another_protocol:
            yield _OTHER_RELEASE
        elif contact.status and contact.status.membership is not Membership.MEMBER:
            yield "it has left the site"
        elif link.silent_seconds is None:
            yield "it has not joined yet"
        elif not (link.online or door.is_carried):
            silence = f"silent for {span(link.silent_seconds)}"
            yield silence if self._is_listening else "the station is not running"
        if contact.is_cloned(self._now):
            yield "two devices are running with its key; use `pulsegate site replace`"
        if self._store.door.read().restored_from:
            yield "it gets only revocations until the station's roster is confirmed"
            if people := list(filter(None, map(self._store.people.by_id, contact.differing or ()))):
                yield f"confirming would give it the station's old record of {named(people)}"

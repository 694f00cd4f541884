"""Works out what a door should hold, and makes the messages that bring it there."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from pulsegate.site.protocol.homes import Edition, StationHome
from pulsegate.site.protocol.messages import Entry, TemplateBatch, TemplateData, Update, digest_of
from pulsegate.store.site import Orders, SiteDoor
from pulsegate.store.site_exchange import Held

MOST_ENTRIES = 2000
TEMPLATE_BYTES = 500_000  # A revocation waits behind one such batch at most.
_MOST_ANCESTORS = 2000


@dataclass(slots=True)
class _View:
    """The digest of everyone in one audience."""

    version: int = 0
    digests: dict[str, str] = field(default_factory=dict)
    digest: int = 0


class Supply:
    def __init__(self, home: StationHome) -> None:
        self._home = home
        self._views: dict[str, _View] = {}
        self._take(home.publish())

    def refresh(self) -> Edition:
        edition = self._home.publish()
        if edition.version != self.edition.version:
            self._take(edition)
        return self.edition

    def orders(self, door: SiteDoor) -> Orders:
        return Orders(
            door.name, door.lockdown, door.lockdown_stamp, door.ends, door.may_enrol, self.retired
        )

    def digest(self, door: SiteDoor) -> int:
        return self._view(door).digest ^ self._rules_digest

    def update(
        self,
        door: SiteDoor,
        versions: Collection[int],
        manifest: Mapping[str, str] | None = None,
        is_carried: bool = False,
    ) -> Update:
        """What has changed since the door's versions, or what differs from its manifest."""
        digests, update = self._view(door).digests, self._heading(door, versions, is_carried)
        since = max(versions, default=0)
        if manifest is not None or since <= self.edition.confirmed:
            since, update.members = 0, tuple(digests)
        changes = self._home.changes(self.edition.audiences[door.id], since)
        update.erased = tuple(each.person for each in changes if each.is_erased)
        update.withdrawn = tuple(e.person for e in changes if not e.digest and not e.is_erased)
        held = manifest or {}
        differing = (
            each.person
            for each in changes
            if each.digest
            and (each.digest != held.get(each.person) or (is_carried and each.is_suspended))
        )
        update.entries = tuple(
            islice(self._entries(differing, digests), None if is_carried else MOST_ENTRIES)
        )
        update.rules = self.edition.rules
        return update

    def for_a_file(
        self, door: SiteDoor, versions: Collection[int], held: Mapping[str, Held]
    ) -> Iterator[Update | TemplateBatch]:
        """What the door lacked when it held this, and whoever has changed since.

        Every revocation goes too, as the door may meanwhile have been put back to an older copy.
        """
        if not all(map(self._home.has_version, versions)):
            held = {}
        manifest = {person: each.entry for person, each in held.items()}
        if manifest:
            since = max(versions, default=0)
            for each in self._home.changes(self.edition.audiences[door.id], since):
                manifest.pop(each.person, None)
        yield (update := self.update(door, versions, manifest, is_carried=True))
        nothing = Held("", "")
        lacked = (e for e in update.entries if e.templates != held.get(e.person, nothing).templates)
        # A file may not hold them all, and templates that were replaced must not go on working.
        urgent_first = sorted(lacked, key=lambda each: not held.get(each.person, nothing).templates)
        yield from self.templates(door, (each.person for each in urgent_first))

    def revocations(self, door: SiteDoor, versions: Collection[int]) -> Update:
        """An update that only takes rights away.

        It gives nobody anything, and names people only by their random ids.
        """
        update = self._heading(door, versions)
        changes = self._home.changes(self.edition.audiences[door.id], 0)
        update.is_revocations_only = True
        update.erased = tuple(each.person for each in changes if each.is_erased)
        update.withdrawn = tuple(
            each.person
            for each in changes
            if not each.is_erased and (each.is_suspended or not each.digest)
        )
        return update

    def differing(self, door: SiteDoor, manifest: Mapping[str, str]) -> tuple[str, ...]:
        """Those whom the station would let in, and whom the door lacks or holds otherwise."""
        changes = self._home.changes(self.edition.audiences[door.id], 0)
        wanted = (each for each in changes if each.digest and not each.is_suspended)
        return tuple(each.person for each in wanted if each.digest != manifest.get(each.person))

    def templates(self, door: SiteDoor, people: Iterable[str]) -> Iterator[TemplateBatch]:
        """The templates that a door has asked for, but only of those who belong at it."""
        digests, size = self._view(door).digests, 0
        batch: dict[str, tuple[TemplateData, ...]] = {}
        for person in people:
            if person in digests:
                batch[person] = self._home.templates(person)
                size += sum(len(each.content) for each in batch[person])
            if size >= TEMPLATE_BYTES:
                yield TemplateBatch(batch)
                batch, size = {}, 0
        if batch:
            yield TemplateBatch(batch)

    def _take(self, edition: Edition) -> None:
        self.edition, self._rules_digest = edition, int(digest_of(edition.rules), 16)
        self._mac = self._home.mac_of(str(edition.version))
        removed = sorted(door.id for door in edition.doors.values() if door.is_removed)
        self.retired = tuple(f"{each}.{self._home.mac_of(f'removed {each}')}" for each in removed)
        for unused in self._views.keys() - edition.audiences.values():
            del self._views[unused]

    def _heading(
        self, door: SiteDoor, versions: Collection[int], is_carried: bool = False
    ) -> Update:
        known = [version for version in versions if self._home.has_version(version)]
        start = max(known, default=self.edition.confirmed)
        later = self._home.versions_from(start, None if is_carried else _MOST_ANCESTORS)
        seen = self._home.contact(door.id).lost_versions if len(known) < len(versions) else ()
        overruled = [each for each in seen if each <= self.edition.confirmed]
        return Update(
            version=self.edition.version,
            mac=self._mac,
            ancestors=(*known, *overruled, *later),
            orders=self.orders(door),
            digest=self.digest(door),
        )

    def _entries(self, people: Iterable[str], digests: Mapping[str, str]) -> Iterator[Entry]:
        """Someone who has changed since this version waits for the next.

        Otherwise two updates of one version could differ, and the earlier could undo the later.
        """
        for person in people:
            entry = self._home.entry(person)
            if entry and entry.digest == digests.get(person):
                yield entry

    def _view(self, door: SiteDoor) -> _View:
        audience = self.edition.audiences[door.id]
        view = self._views.get(audience) or self._views.setdefault(audience, _View())
        if view.version != self.edition.version:
            for change in self._home.changes(audience, view.version):
                view.digest ^= int(view.digests.pop(change.person, "0"), 16)
                if change.digest:
                    view.digests[change.person] = change.digest
                    view.digest ^= int(change.digest, 16)
            view.version = self.edition.version
        return view

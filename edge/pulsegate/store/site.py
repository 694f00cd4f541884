"""A home's place in a site: a station's doors and versions, or a door's membership."""

import base64
import secrets
from dataclasses import dataclass
from enum import StrEnum

from pydantic import TypeAdapter

from pulsegate.store.connection import Connection
from pulsegate.store.digests import PersonDigest, PersonDigests, Place
from pulsegate.store.sealing import Sealer
from pulsegate.store.single_rows import SingleRow
from pulsegate.store.site_exchange import (
    EventLinks,
    FieldEnrolments,
    Inventories,
    LostCards,
    UnlockOrders,
)

FROM_AN_INPUT = "input-"  # begins the token of a lockdown that a switch at the door set off


class Membership(StrEnum):
    MEMBER = "member"
    LEFT = "left"  # by a command at the door
    REMOVED = "removed"  # by the station


class Standing(StrEnum):
    LISTED = "listed"
    UNKNOWN = "unknown"  # It has a key of this site, but the station has lost its record.
    REMOVED = "removed"  # It has yet to confirm that it has erased its roster.
    FORGOTTEN = "forgotten"  # It has confirmed that, or an operator has given it up.


@dataclass(frozen=True)
class SiteRecord:
    """The columns are explained in the script that makes the table."""

    marked: int
    confirmed: int
    highest: int
    sealed_invitation: str | None
    joined: str
    membership: Membership
    versions: str
    orders: str
    delivered: int  # the last of this door's events that the station has
    own_lockdown: str  # a random token for a lockdown that began at this door
    proved_elapsed: float
    carried_at: float


@dataclass(frozen=True, slots=True)
class Orders:
    """What a station tells one door about itself."""

    name: str = ""
    lockdown: bool = False
    lockdown_stamp: int = 0  # It rises with each order to begin or end a lockdown.
    ends: str = ""  # the token of a lockdown of the door's own, which the station has ended
    may_enrol: bool = False
    retired: tuple[str, ...] = ()  # MACs for removed doors, kept in case the station forgets


@dataclass(frozen=True, slots=True)
class SiteDoor:
    id: str
    name: str
    standing: Standing = Standing.LISTED
    lockdown: bool = False
    lockdown_stamp: int = 0
    ends: str = ""
    may_enrol: bool = False
    is_carried: bool = False  # It has no network, and its messages go by file.
    own_lockdown: str = ""  # the token of the last lockdown of its own that it reported

    @property
    def is_removed(self) -> bool:
        return self.standing is Standing.REMOVED or self.standing is Standing.FORGOTTEN

    @property
    def enrols_now(self) -> bool:
        return self.may_enrol and self.standing is Standing.LISTED

    def next_lockdown_stamp(self, wall: float) -> int:
        """The time in milliseconds, or more if that would not be after the last order."""
        return max(self.lockdown_stamp + 1, round(1000 * wall))


_DOOR, _ORDERS = TypeAdapter(SiteDoor), TypeAdapter(Orders)
_RANDOM_BITS = 20


def version_after(highest: int, wall: float, chance: int) -> int:
    """A version is the time in milliseconds, then random bits.

    So versions rise even across a restore, and two copies of a station never make the same one.
    """
    milliseconds = max((highest >> _RANDOM_BITS) + 1, round(1000 * wall))
    return milliseconds << _RANDOM_BITS | chance % (1 << _RANDOM_BITS)


class SiteTables(SingleRow[SiteRecord]):
    def __init__(self, db: Connection) -> None:
        super().__init__(db, "site", SiteRecord)
        self.digests = PersonDigests(db)
        self.links, self.unlocks = EventLinks(db), UnlockOrders(db)
        self.field_enrolments = FieldEnrolments(db)
        self.lost_cards = LostCards(db)
        self.inventories = Inventories(db)

    def is_member(self) -> bool:
        """Whether this door takes its roster from a station."""
        select = "SELECT sealed_invitation FROM site WHERE membership = 'member'"
        return bool(self._db.value(select))

    def invitation(self, sealer: Sealer) -> str | None:
        sealed = self._db.value("SELECT sealed_invitation FROM site")
        return sealer.open(base64.b64decode(sealed), "site", "key").decode() if sealed else None

    def put_invitation(self, sealer: Sealer, invitation: str) -> None:
        sealed = sealer.seal(invitation.encode(), "site", "key")
        self.update(sealed_invitation=base64.b64encode(sealed).decode())

    def orders(self) -> Orders:
        return _ORDERS.validate_json(self._db.value("SELECT orders FROM site"))

    def put_orders(self, orders: Orders) -> None:
        self.update(orders=_ORDERS.dump_json(orders).decode())

    def door_name(self) -> str | None:
        """What the station calls this door. None at a station, and at a door that stands alone."""
        if not self.is_member():
            return None
        # A door that joined under release 0.2.0 has had no orders yet, but it logged its name.
        joined = "SELECT detail FROM events WHERE kind = 'joined a site' ORDER BY id DESC LIMIT 1"
        return self.orders().name or str(self._db.value(joined) or "")

    def claim_change(self, person_id: str | None) -> bool:
        """Whether this home may change this person or, with None, what all share.

        A door changes only its own field enrolments. If it may enrol, a new person becomes one.
        """
        if not self.is_member():
            return True
        if not person_id:
            return False
        digest = self.digests.of(person_id)
        if digest.place == Place.FIELD:
            return True
        is_known = digest.entry or digest.promised is not None or digest.place == Place.PARKED
        if is_known or not self.orders().may_enrol:
            return False
        self.digests.put(digest._replace(place=Place.FIELD))
        return True

    def open_to_first_samples(self, person_id: str) -> PersonDigest | None:
        """Their digest, if this door may enrol and its station lists them with no templates."""
        digest = self.digests.of(person_id)
        is_open = digest.promised == "" and self.is_member() and self.orders().may_enrol
        return digest if is_open else None

    def undelivered_from(self) -> int | None:
        """A door must keep the events from this one on, as its station lacks them."""
        return self.read().delivered + 1 if self.is_member() else None

    def has_doors(self) -> bool:
        """Whether this is a station: it has a door that it has not finished with."""
        standing = "json_extract(door, '$.standing')"
        return bool(self._db.value(f"SELECT 1 FROM site_doors WHERE {standing} != 'forgotten'"))

    def has_ever_had_doors(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM site_doors LIMIT 1"))

    def doors(self) -> list[SiteDoor]:
        rows = self._db.column("SELECT door FROM site_doors ORDER BY name, rowid")
        return [_DOOR.validate_json(row) for row in rows]

    def door(self, door_id: str) -> SiteDoor | None:
        row = self._db.value("SELECT door FROM site_doors WHERE id = ?", door_id)
        return _DOOR.validate_json(row) if row else None

    def put_door(self, door: SiteDoor) -> None:
        """Stores a door's entry. That counts as a change of the roster, so the doors hear of it."""
        self._db.query(
            "INSERT INTO site_doors (id, name, door) VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET name = ?2, door = ?3",
            *(door.id, door.name, _DOOR.dump_json(door).decode()),
        )
        self._db.query("UPDATE state SET roster_revision = roster_revision + 1")
        if door.is_removed:
            self.inventories.clear(door.id)

    def contact(self, door_id: str) -> str | None:
        found: str | None = self._db.value("SELECT contact FROM site_doors WHERE id = ?", door_id)
        return found

    def put_contact(self, door_id: str, contact: str) -> None:
        self._db.query("UPDATE site_doors SET contact = ? WHERE id = ?", contact, door_id)

    def forget_doors(self) -> None:
        self._db.query("DELETE FROM site_doors")

    def head(self) -> int:
        """The last version that this station gave out."""
        return int(self._db.value("SELECT max(version) FROM site_versions") or 0)

    def has_version(self, version: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM site_versions WHERE version = ?", version))

    def versions_from(self, version: int, limit: int | None) -> list[int]:
        """The latest, if there are more than the limit."""
        select = "SELECT version FROM site_versions WHERE version >= ? ORDER BY version DESC"
        return self._db.column(f"{select} LIMIT ?", version, limit or -1)

    def add_version(self, wall: float) -> int:
        version = self._next_version(wall)
        self._db.query("INSERT INTO site_versions VALUES (?)", version)
        return version

    def overrule_versions(self, wall: float) -> None:
        """Makes the roster here stand, whatever the doors were given until now."""
        self.update(confirmed=self._next_version(wall))
        self._db.query("UPDATE state SET roster_revision = roster_revision + 1")

    def _next_version(self, wall: float) -> int:
        version = version_after(self.read().highest, wall, secrets.randbits(_RANDOM_BITS))
        self.update(highest=version)
        return version

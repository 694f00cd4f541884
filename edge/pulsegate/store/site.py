"""A home's place in a site: a station's doors, or a door's membership."""

import json
from dataclasses import astuple, dataclass

from pulsegate.access.timekeeping import Moment
from pulsegate.store.connection import Connection
from pulsegate.store.single_rows import SingleRow


@dataclass(frozen=True)
class SiteRecord:
    lineage: str | None  # At a station, this tells it from its own backups.
    sealed_invitation: str | None
    delivered: int  # the last of this door's events that the station has
    starts: int
    cursors: str


@dataclass(frozen=True)
class SiteDoor:
    id: str
    name: str
    groups: list[str]  # With none, it admits everyone.
    removed: bool
    epoch: int
    events: int  # the last of its events that is in the station's log
    report: str | None  # its latest, without the events
    heard: Moment | None


class Site(SingleRow[SiteRecord]):
    def __init__(self, db: Connection) -> None:
        super().__init__(db, "site", SiteRecord)

    def is_member(self) -> bool:
        """Whether this door takes its roster from a station."""
        return bool(self._db.value("SELECT sealed_invitation FROM site"))

    def has_doors(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM doors LIMIT 1"))

    def undelivered_from(self) -> int | None:
        """A door must keep the events from this one on, as its station lacks them."""
        return self.read().delivered + 1 if self.is_member() else None

    def forget_place(self) -> None:
        """After a restore, a door joins again and a station sends everything afresh."""
        self.update(lineage=None, sealed_invitation=None)

    def doors(self, door_id: str | None = None) -> list[SiteDoor]:
        select = "SELECT * FROM doors WHERE ?1 IS NULL OR id = ?1 ORDER BY name"
        return [
            SiteDoor(
                *(number, name, json.loads(groups), bool(removed), epoch, events, report),
                Moment(*json.loads(heard)) if heard else None,
            )
            for number, name, groups, removed, epoch, events, report, heard in self._db.query(
                select, door_id
            )
        ]

    def put_door(self, door: SiteDoor) -> None:
        self._db.query(
            "REPLACE INTO doors VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(door.id, door.name, json.dumps(door.groups), door.removed, door.epoch, door.events),
            *(door.report, json.dumps(astuple(door.heard)) if door.heard else None),
        )

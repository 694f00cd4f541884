"""What the protocol needs of the home on each side."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from pulsegate.access.alarms import AlarmKind
from pulsegate.site.protocol.contact import Contact
from pulsegate.site.protocol.messages import (
    START,
    ActiveAlarm,
    Cursor,
    Entry,
    News,
    PersonChanged,
    TemplateData,
    Unlock,
)
from pulsegate.store.site import Membership, Orders, SiteDoor
from pulsegate.store.site_exchange import LinkedEvent, Position


@dataclass(slots=True)
class Edition:
    """All that is no one person's, as it stood at one version."""

    version: int
    confirmed: int
    is_doubted: bool  # The station may have gone back in time, and no operator has confirmed it.
    rules: str
    doors: dict[str, SiteDoor]
    audiences: dict[str, str]  # Doors that are for the same people have the same one.


class CommonHome(Protocol):
    def now(self) -> float:
        """Seconds that have really passed, from any start."""

    def token(self) -> str:
        """A random text that is never the same twice."""

    def transaction(self) -> AbstractContextManager[object]: ...

    def news_after(self, cursor: Cursor) -> News: ...

    def take_news(self, items: Sequence[str]) -> None: ...


def all_news(home: CommonHome) -> Iterator[News]:
    """Every batch of news, for a file, whose reader cannot ask for more."""
    news = home.news_after(START)
    while news.items:
        yield news
        news = home.news_after(news.up_to)


class StationHome(CommonHome, Protocol):
    def publish(self) -> Edition:
        """The present edition, under a new version if anything has changed."""

    def mac_of(self, fact: str) -> str:
        """A MAC of this fact, which only a copy of this station can make."""

    def has_version(self, version: int) -> bool: ...

    def versions_from(self, version: int, limit: int | None) -> list[int]: ...

    def doubt(self, version: int) -> None:
        """A door has this version, which the station has lost. Later ones must be higher."""

    def changes(self, audience: str, since: int) -> list[PersonChanged]:
        """What has become of each person who changed after that version, the latest first."""

    def entry(self, person: str) -> Entry | None: ...

    def templates(self, person: str) -> tuple[TemplateData, ...]: ...

    def door(self, door_id: str) -> SiteDoor: ...

    def put_door(self, door: SiteDoor) -> None: ...

    def join_lockdown(self, door: SiteDoor) -> None:
        """Orders a lockdown at this door, if one stands at the station."""

    def contact(self, door_id: str) -> Contact: ...

    def put_contact(self, door_id: str, contact: Contact) -> None: ...

    def has_event(self, link: str) -> bool: ...

    def take_event(self, door: SiteDoor, event: LinkedEvent) -> None: ...

    def keep_restrictions(self, door: SiteDoor, holdings: str) -> None:
        """Takes into the roster whatever is stricter in what the door holds."""

    def take_over(self, door: SiteDoor, people: Container[str], agreed: int) -> None:
        """Ends the door's say over those whom it enrolled, and is known to have given up.

        It holds these people as the station's, and has agreed with this version unless that is 0.
        """

    def raise_alarm(self, kind: AlarmKind, door: SiteDoor) -> None: ...

    def is_alarm_active(self, door: SiteDoor, alarm: ActiveAlarm) -> bool: ...

    def spread_lockdown(self, door: SiteDoor) -> None: ...

    def unlock_orders(self) -> dict[str, Unlock]:
        """The orders to unlock that are unanswered and still fresh, by door."""

    def answer_unlock(self, door_id: str, order_id: str, refusal: str) -> None: ...


class MemberState(NamedTuple):
    membership: Membership
    versions: dict[int, str]
    orders: Orders
    lockdown: bool
    own_lockdown: str
    delivered: int


@dataclass(slots=True)
class Amendment:
    """A door's home makes these changes in this order, and a power cut may stop it at any."""

    versions: dict[int, str]
    orders: Orders
    rules: str | None
    erased: Collection[str]
    withdrawn: Collection[str]
    entries: Sequence[Entry]


class DoorHome(CommonHome, Protocol):
    def state(self) -> MemberState: ...

    def person_digests(self) -> Mapping[str, str]:
        """A digest of what is really stored for each of the station's people."""

    def digest(self) -> int:
        """One digest of all those people and of the shared rules."""

    def others(self) -> Mapping[str, bool]:
        """Those who are stored but have no digest, and whether each was enrolled here."""

    def holdings(self) -> str:
        """The terms and rules that it holds, for `StationHome.keep_restrictions`."""

    def lacking(self) -> list[str]: ...

    def amend(self, amendment: Amendment) -> None: ...

    def take_templates(self, people: Mapping[str, Sequence[TemplateData]]) -> None: ...

    def obey_lockdown(self, orders: Orders, on: bool, own_lockdown: str) -> None: ...

    def note_proved(self, age_seconds: float) -> None: ...

    def last_event(self) -> int: ...

    def position(self, number: int) -> Position: ...

    def events_after(self, number: int, limit: int) -> list[LinkedEvent]: ...

    def note_delivered(self, number: int) -> None: ...

    def alarms(self) -> tuple[ActiveAlarm, ...]: ...

    def clear_alarms(self, numbers: Collection[int]) -> None: ...

    def health(self) -> dict[str, Any]: ...

    def unlock(self, actor: str) -> str:
        """Releases the lock. Returns why it would not, or nothing."""

    def obey_removal(self) -> None: ...

    def forget_site(self) -> None: ...

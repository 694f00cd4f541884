"""What a station does with each event that comes from a door. Each event arrives once."""

from collections.abc import Callable

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.decision import Outcome
from pulsegate.events import Kind
from pulsegate.office.rounds import attendance
from pulsegate.site import merged_people
from pulsegate.store.chain import ChainEntry
from pulsegate.store.database import Store


def _follow_alarms(store: Store, event: ChainEntry) -> None:
    """Whoever forced a person to open a door must not be able to clear that alarm from there."""
    if event.kind == Kind.ALARM:
        store.alarms.hold(event.at, event.detail, event.person or "", event.door)
    elif event.kind == Kind.ALARM_CLEARED and event.detail != AlarmKind.DURESS:
        store.alarms.drop(event.detail, event.person or "", event.door)


def _note_use(store: Store, event: ChainEntry) -> None:
    if event.kind == Outcome.GRANTED and event.person:
        store.people.note_use(event.person)


# Each runs in the transaction that logs the event, and must not raise.
LISTENERS: tuple[Callable[[Store, ChainEntry], None], ...] = (
    _follow_alarms,
    _note_use,
    attendance.take_event,
    merged_people.follow_erasure,
)


def take_event(store: Store, event: ChainEntry) -> int:
    """Returns its id in the station's log."""
    number = store.audit.copy_in(event)
    for listener in LISTENERS:
        listener(store, event)
    return number

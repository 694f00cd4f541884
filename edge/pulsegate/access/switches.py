"""What an operator can switch at the door: a lockdown, a restored roster and a lockout."""

from pulsegate.errors import InputError
from pulsegate.events import EventKind, Origin
from pulsegate.store.database import Store
from pulsegate.store.records import Person


class SwitchEvent(EventKind):
    LOCKDOWN = "lockdown"
    LOCKDOWN_ENDED = "lockdown ended"
    ROSTER_CONFIRMED = "roster confirmed"
    FAILURES_RESET = "failures reset"


def set_lockdown(store: Store, on: bool, origin: Origin) -> None:
    with store.transaction():
        store.door.update(lockdown=on)
        store.log(SwitchEvent.LOCKDOWN if on else SwitchEvent.LOCKDOWN_ENDED, None, origin)


def confirm_roster(store: Store, origin: Origin) -> None:
    with store.transaction():
        if not store.door.read().restored_from:
            raise InputError("no restored roster is waiting to be confirmed")
        store.door.update(restored_from=None)
        store.log(SwitchEvent.ROSTER_CONFIRMED, None, origin)


def reset_failures(store: Store, person: Person, origin: Origin) -> None:
    with store.transaction():
        store.failures.reset(person.id)
        store.log(SwitchEvent.FAILURES_RESET, person, origin)

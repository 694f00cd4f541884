"""What an administrator can turn on, off or back."""

from datetime import datetime, tzinfo

from pulsegate.errors import InputError
from pulsegate.store.database import Store
from pulsegate.store.records import Person

LOCKDOWN, RESTORED = "lockdown", "restored"


def closure(store: Store) -> str | None:
    """Why the door lets nobody in."""
    if store.db.fact(LOCKDOWN):
        return "the door is in lockdown"
    return "the restored roster is not confirmed yet" if store.db.fact(RESTORED) else None


def set_lockdown(store: Store, on: bool, source: str) -> None:
    with store.transaction():
        store.db.set_fact(LOCKDOWN, on)
        store.log("lockdown" if on else "lockdown ended", None, source)


def confirm_roster(store: Store, source: str) -> None:
    with store.transaction():
        if not store.db.fact(RESTORED):
            raise InputError("no restored roster is waiting to be confirmed")
        store.db.set_fact(RESTORED, None)
        store.log("roster confirmed", None, source)


def reset_failures(store: Store, person: Person, source: str) -> None:
    with store.transaction():
        store.failures.reset(person.id)
        store.log("failures reset", person, source)


def parse_time(text: str, zone: tzinfo | None) -> datetime:
    """Local, unless it has an offset."""
    try:
        when = datetime.fromisoformat(text.strip())
    except ValueError:
        when = None
    if not when or ":" not in text or not 2026 <= when.year <= 2200:
        raise InputError(f"{text!r} is not a time like 2027-03-01 14:30")
    return when if when.tzinfo else when.replace(tzinfo=zone)


def set_clock(store: Store, when: datetime | None, source: str) -> None:
    """With no time, confirm the one that the door has."""
    with store.transaction():
        before = store.time.now().stamp
        if when:
            store.time.set(when)
        else:
            store.time.confirm()
        store.log("clock set" if when else "clock confirmed", None, source, f"it said {before}")

"""The state of a door, as far as its settings and store show it."""

from dataclasses import asdict

from pulsegate.operations.backup import LAST_BACKUP
from pulsegate.operations.switches import LOCKDOWN, RESTORED
from pulsegate.operations.trials import running
from pulsegate.settings import Settings
from pulsegate.store.database import Store


def stored_status(store: Store, settings: Settings) -> dict[str, object]:
    now, trial = store.time.now(), running(store, settings)
    return {
        "mode": settings.mode,
        "liveness_gate": "on" if settings.liveness_gate else "off",
        "warnings": warnings(settings),
        "lockdown": bool(store.db.fact(LOCKDOWN)),
        "unconfirmed_backup": store.db.fact(RESTORED),
        "time": now.utc.astimezone(settings.clock.tzinfo).isoformat(timespec="seconds"),
        "time_from": now.witness,
        "time_jumped": now.jumped,
        "trial": trial.kind if trial else None,
        "people": store.directory.count(),
        "last_backup": store.db.fact(LAST_BACKUP),
        "alarms": [asdict(alarm) for alarm in store.alarms.standing()],
    }


def warnings(settings: Settings) -> list[str]:
    found = []
    if not settings.liveness_gate:
        found.append("The liveness gate is off: nothing checks for a heartbeat.")
    if len(settings.traits) == 1:
        found.append("This mode takes one trait: a copied finger can get in.")
    return found

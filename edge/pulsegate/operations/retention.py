"""Deletes what has grown too old, and only ever by a steady clock."""

import math
from collections.abc import Callable
from datetime import timedelta

from pulsegate.operations import trials
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import DELIVERED, MEMBER, Person

_SOURCE = "expiry"
_BATCH = 100


def expire(store: Store, settings: Settings, stopping: Callable[[], bool] = lambda: False) -> None:
    now = store.time.keep()
    if not now.steady:
        return

    def stamp(days_ago: int) -> str:
        return (now.utc - timedelta(days_ago)).isoformat(timespec="seconds")

    store.db.query("UPDATE people SET used_at = ? WHERE used_at IS NULL", now.stamp)
    # At a site, the station decides who expires, and a door keeps its events until that has them.
    is_member = bool(store.db.fact(MEMBER))
    delivered = store.db.fact(DELIVERED) if is_member else math.inf
    if (days := settings.retention.unused_days) and not is_member:
        while not stopping() and _erase_unused(store, stamp(days)):
            store.flush_deleted()
    if days := settings.retention.log_days:
        while not stopping() and store.audit.chain.expire(stamp(days), delivered):
            pass
        for trial in store.trials.all():
            if (now.utc.date() - trial.ends).days > days:
                trials.delete(store, trial, _SOURCE)


def _erase_unused(store: Store, before: str) -> bool:
    with store.transaction():
        rows = store.db.query(
            "SELECT id, name FROM people WHERE used_at < ? LIMIT ?", before, _BATCH
        )
        for row in rows:
            store.remove(Person(*row), _SOURCE)
    return bool(rows)

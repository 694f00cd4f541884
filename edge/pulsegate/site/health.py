"""What a door tells its station about how it is."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from pulsegate.access.admission import door_state, why_closed
from pulsegate.people.doors import own_door
from pulsegate.people.records import on_earlier_models
from pulsegate.settings import Settings
from pulsegate.store.database import Store

_COUNT_SECONDS = 2  # between readings of the whole roster, while it keeps changing


class DoorHealth:
    def __init__(
        self, store: Store, settings: Settings, live: Callable[[], Mapping[str, object]] = dict
    ) -> None:
        """`live` gives what only a running controller knows."""
        self._store, self._settings, self._live = store, settings, live
        self._revision: object = None
        self._counted_at, self._on_earlier_models, self._needs_a_clock = -math.inf, 0, False

    def __call__(self) -> dict[str, Any]:
        store, settings, now = self._store, self._settings, self._store.time.now()
        revision = (
            store.templates.revision(),
            store.changes.revision(),
            store.site.read().versions,
        )
        if revision != self._revision and now.moment.uptime - self._counted_at >= _COUNT_SECONDS:
            self._revision, self._counted_at = revision, now.moment.uptime
            self._on_earlier_models = on_earlier_models(store, settings.traits)
            hours = store.door_rules.of(own_door(store)).levels.values()
            self._needs_a_clock = any(hours) or store.people.any_has_time_limits()
        live = {name: value for name, value in self._live().items() if name != "sensors_busy"}
        return live | {
            "closed": why_closed(store, settings),
            "clock": now.witness,
            "denies_for_want_of_a_clock": self._needs_a_clock and not now.trusted,
            "clock_jumped": now.jumped,
            "in_staged_trial": door_state(store, settings).in_staged_trial,
            "people_on_earlier_models": self._on_earlier_models,
            "file_made_at": store.site.read().carried_at or None,
        }

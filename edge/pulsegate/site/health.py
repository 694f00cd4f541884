"""What a door tells its station about how it is."""

from collections.abc import Callable, Mapping
from typing import Any

from pulsegate.access.admission import door_state, why_closed
from pulsegate.people.records import on_earlier_models
from pulsegate.settings import Settings
from pulsegate.store.database import Store


class DoorHealth:
    def __init__(
        self, store: Store, settings: Settings, live: Callable[[], Mapping[str, object]] = dict
    ) -> None:
        """`live` gives what only a running controller knows."""
        self._store, self._settings, self._live = store, settings, live
        self._revision, self._on_earlier_models = -1, 0

    def __call__(self) -> dict[str, Any]:
        store, settings, now = self._store, self._settings, self._store.time.now()
        if (revision := store.templates.revision()) != self._revision:
            self._revision = revision
            self._on_earlier_models = on_earlier_models(store, settings.traits)
        live = {name: value for name, value in self._live().items() if name != "sensors_busy"}
        return live | {
            "closed": why_closed(store, settings),
            "clock": now.witness,
            "clock_jumped": now.jumped,
            "in_staged_trial": door_state(store, settings).in_staged_trial,
            "people_on_earlier_models": self._on_earlier_models,
            "file_made_at": store.site.read().carried_at or None,
        }

"""The slow chores: checking the database, watching the clock, expiry and backups."""

import threading
from collections.abc import Callable
from contextlib import suppress

from pulsegate.controller.health import Health
from pulsegate.errors import PulsegateError
from pulsegate.home import Home
from pulsegate.operations.backup import back_up_if_due
from pulsegate.operations.retention import expire
from pulsegate.store.database import Store

DATABASE = "database"
_ROUND_SECONDS = 60


class Housekeeping:
    def __init__(self, home: Home, store: Store, health: Health) -> None:
        self._home, self._store, self._health = home, store, health

    def serve(self, stopping: threading.Event) -> None:
        """Nothing is deleted from a damaged database, and no good backup makes way for its copy."""
        if not self._do(DATABASE, self._store.db.check):
            stopping.wait()
        while not stopping.is_set():
            self._do("clock", self._watch_clock)
            self._do("expiry", lambda: expire(self._store, self._home.settings, stopping.is_set))
            self._do("backup", lambda: back_up_if_due(self._home, self._store))
            self._do("erasure", self._store.db.try_flush)  # of one that a crash cut short
            stopping.wait(_ROUND_SECONDS)

    def _watch_clock(self) -> None:
        if self._store.time.keep().jumped:
            raise PulsegateError("the clock jumped; check the date, then confirm it")

    def _do(self, part: str, chore: Callable[[], object]) -> bool:
        is_new = part not in self._health.faults
        try:
            chore()
        except (PulsegateError, OSError) as fault:
            self._health.report(self._store, part, str(fault))
            if is_new and part != DATABASE:
                with suppress(PulsegateError):  # the health report has said why
                    self._store.alarms.sound(f"{part} fault", None, "controller")
            return False
        self._health.report(self._store, part, "")
        return True

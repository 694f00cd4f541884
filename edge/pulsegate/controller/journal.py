"""Logs what the lock loop notices, and brings it the alarms and a lockdown from the store."""

import queue
import threading
from collections import deque
from contextlib import suppress

from pulsegate.access.cues import Cue
from pulsegate.access.door import ALARMS, Notice
from pulsegate.controller.health import Health
from pulsegate.controller.lock_loop import LockLoop
from pulsegate.errors import PulsegateError
from pulsegate.operations.switches import LOCKDOWN
from pulsegate.store.database import Store

_SOURCE = "door"
_PAUSE_SECONDS = 0.5
_FRESH_SECONDS = 3.0  # after which whoever asked for a release may have gone
_MOST_UNWRITTEN = 1000


class Journal:
    def __init__(self, store: Store, lock: LockLoop, health: Health) -> None:
        self._store, self._lock, self._health = store, lock, health
        self._unwritten: deque[tuple[Notice, float]] = deque(maxlen=_MOST_UNWRITTEN)
        self._was_in_lockdown = False

    def serve(self, stopping: threading.Event) -> None:
        while not stopping.is_set() or not self._lock.notices.empty():
            with suppress(queue.Empty):
                self._unwritten.append(self._lock.notices.get(timeout=_PAUSE_SECONDS))
            try:
                self._catch_up()
                self._health.report(self._store, "log", "")
            except PulsegateError as fault:
                self._lock.alarm |= any(notice in ALARMS for notice, _ in self._unwritten)
                self._health.report(self._store, "log", str(fault))
            self._health.report(self._store, "lock", self._lock.fault)

    def _catch_up(self) -> None:
        while self._unwritten:
            self._write(*self._unwritten[0])
            self._unwritten.popleft()
        self._lock.alarm = bool(self._store.alarms.standing(1))
        in_lockdown = bool(self._store.db.fact(LOCKDOWN))
        if in_lockdown and not self._was_in_lockdown:
            self._lock.relock()
        self._was_in_lockdown = in_lockdown

    def _write(self, notice: Notice, at: float) -> None:
        if notice in ALARMS:
            self._store.alarms.sound(notice, None, _SOURCE)
        elif notice is Notice.RELEASE:
            self._release(at)
        else:
            self._store.log(notice, None, _SOURCE)

    def _release(self, asked_at: float) -> None:
        with self._store.transaction():
            refusal = "the door is in lockdown" if self._store.db.fact(LOCKDOWN) else ""
            if self._lock.clock() - asked_at > _FRESH_SECONDS:
                refusal = "it could not be logged in time"
            self._store.log("release refused" if refusal else "release", None, _SOURCE, refusal)
        if not refusal and self._lock.clock() - asked_at <= _FRESH_SECONDS:
            self._lock.release()
        self._lock.cue(Cue.NO if refusal else Cue.ENTER, 1)

"""The door's time: the machine's clocks, judged against the last time that was trusted."""

from dataclasses import astuple, replace
from datetime import datetime

from pulsegate.access.timekeeping import Moment, Time, Witness, tell_time, vouched
from pulsegate.clock import Clock
from pulsegate.store.connection import Connection

_NOTE_SECONDS = 600  # between writes, to spare the SD card


class Timekeeper:
    def __init__(self, db: Connection, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def now(self) -> Time:
        last = self._last()
        return tell_time(*self._clock.read(), last)

    def keep(self) -> Time:
        """The time, noted so that a later jump shows."""
        with self._db.transaction():
            last, now = self._last(), self.now()
            is_noted = (
                last
                and (last.witness, last.jumped) == (now.witness, now.jumped)
                and 0 <= now.moment.wall - last.moment.wall < _NOTE_SECONDS
            )
            if now.trusted and not is_noted:
                self._note(now)
        return now

    def set(self, when: datetime) -> None:
        """Holds until the machine restarts or NTP takes over."""
        moment = replace(self._clock.read()[0], wall=when.timestamp())
        self._note(vouched(moment, Witness.ADMIN, self._last()))

    def confirm(self) -> None:
        """An administrator says that the date is right."""
        now = self.now()
        self._note(Time(now.moment, now.witness or Witness.ADMIN))

    def _last(self) -> Time | None:
        if not (noted := self._db.fact("time")):
            return None
        moment, witness, jumped = noted
        return Time(Moment(*moment), Witness(witness), jumped)

    def _note(self, time: Time) -> None:
        self._db.set_fact("time", astuple(time))

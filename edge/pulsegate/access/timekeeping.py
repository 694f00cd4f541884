"""When the date can be trusted, when it has jumped, and how much time has really passed."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, tzinfo
from enum import StrEnum

DRIFT_SECONDS = 300  # The date may part from the time that has run by this much.
_SWITCHED_OFF_SECONDS = 7 * 86_400  # A longer gap over a restart may be a wrong clock.
_EARLIEST = datetime(2026, 1, 1, tzinfo=UTC).timestamp()  # An RTC with a flat battery says less.


class TimeSource(StrEnum):
    """What vouches for the date."""

    NTP = "NTP"
    RTC = "the battery RTC"
    ADMIN = "an administrator"


@dataclass(frozen=True)
class Moment:
    boot: str
    uptime: float
    wall: float  # seconds since 1970

    def same_boot(self, earlier: "Moment") -> bool:
        return self.boot == earlier.boot and self.uptime >= earlier.uptime

    def since(self, earlier: "Moment") -> float:
        """The seconds that have certainly passed, whatever the date says."""
        return self.uptime - earlier.uptime if self.same_boot(earlier) else self.uptime


@dataclass(frozen=True)
class Time:
    moment: Moment
    source: TimeSource | None
    jumped: bool = False  # stays until an administrator confirms the date
    passed: float = 0  # the latest date that is sure to have come, in seconds since 1970

    @property
    def trusted(self) -> bool:
        return self.source is not None

    @property
    def steady(self) -> bool:
        """Whether the date is trusted and has run on without a jump."""
        return self.trusted and not self.jumped

    @property
    def utc(self) -> datetime:
        return datetime.fromtimestamp(self.moment.wall, UTC)

    def day_in(self, zone: tzinfo | None) -> date:
        return self.utc.astimezone(zone).date()

    @property
    def stamp(self) -> str:
        return self.utc.isoformat(timespec="seconds")


def tell_time(now: Moment, source: TimeSource | None, last: Time | None) -> Time:
    """The door's time now, with how far it can be trusted. `last` is the last trusted time."""
    if source is not TimeSource.NTP and last:
        if last.source is TimeSource.ADMIN and now.same_boot(last.moment):
            now = replace(now, wall=last.moment.wall + now.since(last.moment))
            source = TimeSource.ADMIN
        elif now.wall < last.moment.wall - DRIFT_SECONDS:
            source = None
    if source is TimeSource.RTC and now.wall < _EARLIEST:
        source = None
    return vouched(now, source, last)


def vouched(now: Moment, source: TimeSource | None, last: Time | None) -> Time:
    """The time as `source` gives it, with any jump from the last that was trusted."""
    if not last:
        return Time(now, source, passed=now.wall if source else 0)
    if not source:
        return Time(now, source, last.jumped, last.passed)
    ahead = now.wall - last.moment.wall - now.since(last.moment)
    allowed = DRIFT_SECONDS if now.same_boot(last.moment) else _SWITCHED_OFF_SECONDS
    jumped = last.jumped or not -DRIFT_SECONDS <= ahead <= allowed
    if not jumped:
        return Time(now, source, jumped, max(last.passed, now.wall))
    # The date that it jumped to may be wrong, but the uptime still counts.
    run_seconds = now.since(last.moment) if now.same_boot(last.moment) else 0
    return Time(now, source, jumped, last.passed + run_seconds)


@dataclass(frozen=True)
class Stopwatch:
    """A count of the seconds that have really passed, which no change of the date can add to."""

    moment: Moment
    is_dated: bool  # whether NTP or an RTC vouched for the moment's date
    elapsed: float

    @classmethod
    def started(cls, now: Time) -> "Stopwatch":
        return cls(now.moment, now.source in (TimeSource.NTP, TimeSource.RTC), elapsed=0)

    def at(self, now: Time) -> "Stopwatch":
        later = Stopwatch.started(now)
        passed = now.moment.since(self.moment)
        if not now.moment.same_boot(self.moment):
            by_date = max(now.moment.wall - self.moment.wall, 0)
            is_believable = (
                self.is_dated and later.is_dated and by_date <= passed + _SWITCHED_OFF_SECONDS
            )
            # The uptime alone would mislead if the home had moved to a machine that was running.
            passed = by_date if is_believable else min(passed, by_date)
        return replace(later, elapsed=self.elapsed + passed)

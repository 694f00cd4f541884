"""When the date can be trusted, and when it has jumped."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum

_DRIFT = 300  # seconds by which the date may part from the time that has run
_SWITCHED_OFF = 7 * 86_400  # a longer gap over a restart cannot be told from a wrong clock
_EARLIEST = datetime(2026, 1, 1, tzinfo=UTC).timestamp()  # an RTC with a flat battery is before


class Witness(StrEnum):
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
    witness: Witness | None
    jumped: bool = False  # stays until an administrator confirms the date

    @property
    def trusted(self) -> bool:
        return self.witness is not None

    @property
    def steady(self) -> bool:
        """Whether anything may be deleted for its age."""
        return self.trusted and not self.jumped

    @property
    def utc(self) -> datetime:
        return datetime.fromtimestamp(self.moment.wall, UTC)

    @property
    def stamp(self) -> str:
        return self.utc.isoformat(timespec="seconds")


def tell_time(now: Moment, witness: Witness | None, last: Time | None) -> Time:
    """`last` is the latest time that was trusted."""
    if witness is not Witness.NTP and last:
        if last.witness is Witness.ADMIN and now.same_boot(last.moment):
            now, witness = (
                replace(now, wall=last.moment.wall + now.since(last.moment)),
                last.witness,
            )
        elif now.wall < last.moment.wall - _DRIFT:
            witness = None
    if witness is Witness.RTC and now.wall < _EARLIEST:
        witness = None
    return vouched(now, witness, last)


def vouched(now: Moment, witness: Witness | None, last: Time | None) -> Time:
    if not last or not witness:
        return Time(now, witness, bool(last and last.jumped))
    ahead = now.wall - last.moment.wall - now.since(last.moment)
    allowed = _DRIFT if now.same_boot(last.moment) else _SWITCHED_OFF
    return Time(now, witness, last.jumped or not -_DRIFT <= ahead <= allowed)

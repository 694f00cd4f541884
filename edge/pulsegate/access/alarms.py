"""The kinds of alarm. A value never changes once it is released."""

from enum import StrEnum


class AlarmKind(StrEnum):
    DURESS = "duress"
    REPEATED_FAILURES = "repeated failures"
    FORCED_OPEN = "forced open"
    HELD_OPEN = "held open"
    FIRE = "fire"
    TAMPER = "tamper"
    UNUSABLE_RECORD = "unusable record"
    CLOCK_NOT_SET = "clock not set"
    CLOCK_FAULT = "clock fault"
    HOME_FAULT = "home fault"
    DATABASE_FAULT = "database fault"
    BACKUP_FAULT = "backup fault"
    EXPIRY_FAULT = "expiry fault"
    ERASURE_FAULT = "erasure fault"

    @property
    def is_lasting(self) -> bool:
        """Whether it tells of a condition that many attempts will meet, and not of one act."""
        return self in (AlarmKind.UNUSABLE_RECORD, AlarmKind.CLOCK_NOT_SET)

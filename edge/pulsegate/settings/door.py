"""The lock, the pins and the door."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pulsegate.settings.section import Section

# While a Pi boots, GPIO 0 to 8 are pulled up and the others down. 0 to 3 carry the HAT's EEPROM
# and the RTC, and 14 and 15 the reader's UART.
HIGH_AT_BOOT = range(4, 9)
LOW_AT_BOOT = (*range(9, 14), *range(16, 28))


class LockSettings(Section):
    kind: Literal["strike", "maglock", "none"] = "strike"
    pin: int = 17
    released_when: Literal["high", "low"] = "high"
    open_seconds: float = Field(default=5, ge=0.1, le=60)

    @model_validator(mode="after")
    def _boots_locked(self) -> Self:
        if self.kind == "maglock" and "released_when" not in self.model_fields_set:
            raise ValueError('a maglock needs released_when = "high" or "low"')
        safe = LOW_AT_BOOT if self.released_when == "high" else HIGH_AT_BOOT
        if self.pin not in safe:
            raise ValueError(
                f"lock.pin {self.pin} is unsafe for a lock that is released when"
                f" {self.released_when}; one of {', '.join(map(str, safe))} stays locked at boot"
            )
        return self


Pin = Annotated[int, Field(ge=0, le=27)]  # 0 is not wired


class InputPins(Section):
    contact: Pin = 0
    exit: Pin = 0
    release: Pin = 0
    fire: Pin = 0
    tamper: Pin = 0
    lockdown: Pin = 0


class CuePins(Section):
    green: Pin = 0
    red: Pin = 0
    buzzer: Pin = 0
    alarm: Pin = 0


class DoorSettings(Section):
    held_open_seconds: float = Field(default=30, ge=1, le=86_400)
    forced_open_alarm: bool = True
    groups: list[str] = []

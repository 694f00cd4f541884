"""The one settings file."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pulsegate.errors import InputError
from pulsegate.files.text import read_text

TEMPLATE = Path(__file__).with_name("settings.toml")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class ReaderSettings(_Section):
    port: str = "/dev/serial0"
    password: int = Field(default=0, ge=0, lt=2**32)


class EcgSettings(_Section):
    port: str = "/dev/ttyACM0"
    rate_hz: int = Field(default=250, ge=125, le=500)


class CameraSettings(_Section):
    width: int = Field(default=2304, ge=640, le=4608)
    height: int = Field(default=1296, ge=480, le=3456)
    focus_cm: float = Field(default=12, ge=5, le=100)


class LockSettings(_Section):
    # GPIO 0 to 8 are pulled up and 14 goes high while a Pi boots, which would open the door.
    pin: Literal[9, 10, 11, 12, 13, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27] = 17
    open_seconds: float = Field(default=5, ge=0.1, le=60)


class Settings(_Section):
    mode: Literal["sequential"] = "sequential"
    false_grant_rate: float = Field(default=1e-5, ge=1e-9, le=1e-3)
    reader: ReaderSettings = ReaderSettings()
    ecg: EcgSettings = EcgSettings()
    camera: CameraSettings = CameraSettings()
    lock: LockSettings = LockSettings()


def read_settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {cause}") from error

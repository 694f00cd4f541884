"""The one settings file."""

import tomllib
from datetime import tzinfo
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from pulsegate.errors import InputError
from pulsegate.files.text import read_text
from pulsegate.recognition.fusion.modes import MODE_TRAITS, ModeName
from pulsegate.recognition.traits.catalogue import HEART, TRAITS
from pulsegate.recognition.traits.trait import Sensor
from pulsegate.validation import validated

TEMPLATE = Path(__file__).with_name("settings.toml")
# While a Pi boots, GPIO 0 to 8 are pulled up and the others down. 0 to 3 carry the HAT's EEPROM
# and the RTC, and 14 and 15 the reader's UART.
_HIGH_AT_BOOT = range(4, 9)
_LOW_AT_BOOT = (*range(9, 14), *range(16, 28))


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class ReaderSettings(_Section):
    kind: Literal["uart", "usb"] = "uart"
    port: str = "/dev/serial0"
    password: int = Field(default=0, ge=0, lt=2**32)


class EcgSettings(_Section):
    port: str = "/dev/ttyACM0"
    rate_hz: int = Field(default=250, ge=125, le=500)


_CameraName = Annotated[str, Field(pattern=r"^(picamera[01]|/dev/.+)$")]


class CameraSettings(_Section):
    device: _CameraName = "picamera0"
    width: int = Field(default=2304, ge=640, le=4608)
    height: int = Field(default=1296, ge=480, le=3456)
    focus_cm: float = Field(default=12, ge=5, le=100)


class IrisCameraSettings(CameraSettings):
    device: _CameraName = "picamera1"


class LockSettings(_Section):
    kind: Literal["strike", "maglock", "none"] = "strike"
    pin: int = 17
    released_when: Literal["high", "low"] = "high"
    open_seconds: float = Field(default=5, ge=0.1, le=60)

    @model_validator(mode="after")
    def _boots_locked(self) -> Self:
        if self.kind == "maglock" and "released_when" not in self.model_fields_set:
            raise ValueError('a maglock needs released_when = "high" or "low"')
        safe = _LOW_AT_BOOT if self.released_when == "high" else _HIGH_AT_BOOT
        if self.pin not in safe:
            raise ValueError(
                f"lock.pin {self.pin} is unsafe for a lock that is released when"
                f" {self.released_when}; one of {', '.join(map(str, safe))} stays locked at boot"
            )
        return self


_Pin = Annotated[int, Field(ge=0, le=27)]  # 0 is not wired


class InputPins(_Section):
    contact: _Pin = 0
    exit: _Pin = 0
    release: _Pin = 0
    fire: _Pin = 0
    tamper: _Pin = 0


class CuePins(_Section):
    green: _Pin = 0
    red: _Pin = 0
    buzzer: _Pin = 0
    alarm: _Pin = 0


class DoorSettings(_Section):
    held_open_seconds: float = Field(default=30, ge=1, le=86_400)
    forced_open_alarm: bool = True
    groups: list[str] = []


class ClockSettings(_Section):
    zone: str = ""
    battery_rtc: bool = False

    @field_validator("zone")
    @classmethod
    def _is_known(cls, zone: str) -> str:
        try:
            return zone and ZoneInfo(zone).key
        except (KeyError, ValueError, OSError) as error:
            raise ValueError('not a time zone like "Europe/London"') from error

    @property
    def tzinfo(self) -> tzinfo | None:
        """None is the machine's own zone."""
        return ZoneInfo(self.zone) if self.zone else None


class RetentionSettings(_Section):
    log_days: int = Field(default=365, ge=0, le=36_500)
    unused_days: int = Field(default=730, ge=0, le=36_500)
    erase_unused: bool = False


class BackupSettings(_Section):
    folder: str = Field(default="", pattern=r"^(/.*)?$")
    every_hours: float = Field(default=24, ge=1, le=8760)
    keep: int = Field(default=14, ge=1, le=1000)


class WebSettings(_Section):
    port: int = Field(default=8080, ge=0, le=65_535)
    address: str = "127.0.0.1"
    names: list[str] = []
    certificate: str = ""
    private_key: str = ""

    @model_validator(mode="after")
    def _leaves_loopback_only_with_tls(self) -> Self:
        if bool(self.certificate) != bool(self.private_key):
            raise ValueError("certificate and private_key go together")
        if not ip_address(self.address).is_loopback and not self.certificate:
            raise ValueError(f"listening on {self.address} needs a certificate and private_key")
        return self


class MqttSettings(_Section):
    host: str = ""
    port: int = Field(default=0, ge=0, le=65_535)
    tls: Literal["auto", "on", "off"] = "auto"
    ca_file: str = ""
    username: str = ""
    password: str = ""

    @property
    def uses_tls(self) -> bool:
        is_loopback = self.host in ("localhost", "127.0.0.1", "::1")
        return self.tls == "on" or (self.tls == "auto" and not is_loopback)

    @property
    def chosen_port(self) -> int:
        return self.port or (8883 if self.uses_tls else 1883)


class HomeAssistantSettings(_Section):
    enabled: bool = False
    name: str = Field(default="Pulsegate", min_length=1)
    prefix: str = Field(default="homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$")
    names: bool = False
    remote_open: bool = False


class OsdpSettings(_Section):
    port: str = ""
    baud: Literal[9600, 19_200, 38_400, 57_600, 115_200, 230_400] = 9600
    address: int = Field(default=0, ge=0, le=126)
    key: str = Field(default="", pattern=r"^([0-9a-fA-F]{32})?$")
    card_bits: Literal[26, 34] = 26

    @property
    def card_limit(self) -> int:
        """Two of a card's bits are parity."""
        return 1 << (self.card_bits - 2)

    @model_validator(mode="after")
    def _has_a_key_of_its_own(self) -> Self:
        key = bytes.fromhex(self.key)
        if self.port and (len(set(key)) < 4 or key == bytes(range(0x30, 0x40))):
            raise ValueError("key needs 32 random hex digits, and not OSDP's public default")
        return self


class Settings(_Section):
    mode: ModeName = "sequential"
    liveness_gate: bool = True
    false_grant_rate: float = Field(default=1e-5, ge=1e-9, le=1e-3)
    reader: ReaderSettings = ReaderSettings()
    ecg: EcgSettings = EcgSettings()
    camera: CameraSettings = CameraSettings()
    iris_camera: IrisCameraSettings = IrisCameraSettings()
    lock: LockSettings = LockSettings()
    inputs: InputPins = InputPins()
    cues: CuePins = CuePins()
    door: DoorSettings = DoorSettings()
    clock: ClockSettings = ClockSettings()
    retention: RetentionSettings = RetentionSettings()
    backup: BackupSettings = BackupSettings()
    web: WebSettings = WebSettings()
    mqtt: MqttSettings = MqttSettings()
    home_assistant: HomeAssistantSettings = HomeAssistantSettings()
    osdp: OsdpSettings = OsdpSettings()

    @property
    def traits(self) -> tuple[str, ...]:
        """Those that this door takes. With the gate off there is no ECG front end."""
        return tuple(each for each in MODE_TRAITS[self.mode] if self.liveness_gate or each != HEART)

    @property
    def cameras(self) -> dict[str, CameraSettings]:
        """By trait."""
        fitted = {Sensor.CAMERA: self.camera, Sensor.INFRARED_CAMERA: self.iris_camera}
        cameras = {}
        for trait in (TRAITS[name] for name in self.traits if TRAITS[name].uses_camera):
            camera = fitted[trait.sensor]
            if trait.focus_cm and "focus_cm" not in camera.model_fields_set:
                camera = camera.model_copy(update={"focus_cm": trait.focus_cm})
            cameras[trait.name] = camera
        return cameras

    @property
    def has_lock(self) -> bool:
        """Whether a grant can open anything, by a pin or through an access panel."""
        return self.lock.kind != "none" or bool(self.osdp.port)

    @property
    def pins(self) -> dict[str, int]:
        """Those that are wired, by setting."""
        named = {f"inputs.{name}": pin for name, pin in self.inputs}
        named |= {f"cues.{name}": pin for name, pin in self.cues}
        named["lock.pin"] = 0 if self.lock.kind == "none" else self.lock.pin
        return {name: pin for name, pin in named.items() if pin}

    @model_validator(mode="after")
    def _each_pin_is_safe_and_has_one_use(self) -> Self:
        users: dict[int, str] = {}
        for name, pin in self.pins.items():
            if users.setdefault(pin, name) != name:
                raise ValueError(f"GPIO {pin} is both {users[pin]} and {name}")
            if pin not in (*_HIGH_AT_BOOT, *_LOW_AT_BOOT):
                raise ValueError(f"{name}: GPIO {pin} is kept for I2C or the reader's UART")
            if name.startswith("cues") and pin in _HIGH_AT_BOOT:
                raise ValueError(f"{name}: GPIO {pin} would be on while the Pi boots; use 9 to 27")
        return self

    @model_validator(mode="after")
    def _the_sections_agree(self) -> Self:
        if self.home_assistant.enabled and not self.mqtt.host:
            raise ValueError("home_assistant needs mqtt.host")
        if self.osdp.port and self.lock.kind != "none":
            raise ValueError('with osdp the panel drives the lock; set lock.kind = "none"')
        devices = [camera.device for camera in self.cameras.values()]
        if len(set(devices)) < len(devices):
            raise ValueError("camera.device and iris_camera.device are the same")
        return self


def read_settings(path: Path) -> Settings:
    text = read_text(path)
    try:
        return validated(Settings, tomllib.loads(text), unknown="no such setting")
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error

"""What passes between station and door. Each door has a key of its own; the station also signs."""

from dataclasses import dataclass
from datetime import date
from typing import Any, TypeVar

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import BaseModel, ConfigDict, ValidationError

from pulsegate.access.terms import Terms
from pulsegate.errors import StoreError
from pulsegate.settings import MqttSettings
from pulsegate.store.sealing import Sealer

HEARTBEAT_SECONDS = 30.0
RETRY_SECONDS = 5.0
_SIGNATURE_BYTES = 64


class Wire(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Invitation(Wire):
    site: str
    door: str
    name: str
    key: bytes
    station_key: bytes
    broker: MqttSettings
    authority: str


class Span(Wire):
    """The changes after one revision, up to another. A later epoch starts the roster afresh."""

    epoch: int
    after: int
    up_to: int


class Entry(Wire):
    revision: int
    person: str
    name: str = ""  # empty if they are erased, or not for this door
    terms: Terms = Terms()
    pin_hash: str | None = None


class TermsBatch(Span):
    """Small, and so never held up behind templates."""

    lineage: str  # changes when the station is restored from a backup
    entries: list[Entry] = []
    schedules: dict[str, str] = {}
    holidays: list[date] = []
    removed: bool = False  # the door itself


class Enrolled(Wire):
    revision: int
    person: str
    consented_at: str
    waived: str | None
    templates: list[tuple[str, str, str, bytes]]  # trait, version, time, content


class TemplateBatch(Span):
    people: list[Enrolled]


class Receipt(Wire):
    """It also asks a door for its report."""

    events: int


class Cursors(Wire):
    epoch: int = 0
    lineage: str = ""
    terms: int = 0
    templates: int = 0


class Report(Wire):
    serial: tuple[int, int]  # rises with each, so that an old one cannot pass for news
    is_first: bool  # since the door connected
    cursors: Cursors
    health: dict[str, Any]
    last_event: int
    events_after: int
    events: list[tuple[int, str, str, str | None, str, str]]  # id, at, kind, person, source, detail


Kind = TypeVar("Kind", bound=Wire)


@dataclass(frozen=True)
class Line:
    """Between the station and one door."""

    site: str
    door: str
    key: bytes

    def topic(self, kind: type[Wire]) -> str:
        return f"pulsegate/{self.site}/{self.door}/{kind.__name__.lower()}"

    def pack(self, message: Wire, signer: Ed25519PrivateKey | None = None) -> tuple[str, bytes]:
        topic, body = self.topic(type(message)), message.model_dump_json().encode()
        signature = signer.sign(topic.encode() + body) if signer else b""
        return topic, Sealer(self.key).seal(signature + body, topic)

    def unpack(self, kind: type[Kind], payload: bytes, signer: bytes | None = None) -> Kind | None:
        """None for whatever is not genuine."""
        try:
            body = Sealer(self.key).open(payload, topic := self.topic(kind))
            if signer is not None:
                signature, body = body[:_SIGNATURE_BYTES], body[_SIGNATURE_BYTES:]
                Ed25519PublicKey.from_public_bytes(signer).verify(signature, topic.encode() + body)
            return kind.model_validate_json(body)
        except (StoreError, InvalidSignature, ValidationError):
            return None

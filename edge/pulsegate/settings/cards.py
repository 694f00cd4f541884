"""A card reader, on either side of the door."""

from typing import Literal, Self

from pydantic import model_validator

from pulsegate.settings.door import Pin
from pulsegate.settings.links import OsdpLink


class CardReaderSettings(OsdpLink):
    """It is an OSDP reader if it has a port, and a Wiegand reader if it has pins."""

    d0: Pin = 0
    d1: Pin = 0

    @property
    def kind(self) -> Literal["osdp", "wiegand"] | None:
        if self.port:
            return "osdp"
        return "wiegand" if self.d0 else None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.d0) != bool(self.d1) or (self.d0 and self.port):
            raise ValueError("give either a port, for OSDP, or both d0 and d1, for Wiegand")
        return self

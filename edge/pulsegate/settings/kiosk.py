"""The visitor's screen."""

from pydantic import Field

from pulsegate.settings.section import Section


class KioskSettings(Section):
    languages: list[str] = []
    speech: bool = True
    id_seconds: float = Field(default=10, ge=3, le=60)

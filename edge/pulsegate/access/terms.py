"""The terms on which one person may pass."""

import json
from collections.abc import Collection
from datetime import date
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

Label = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"
    ),
]


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    badge: Label | None = Field(default=None, description="The ID that they type at a kiosk")
    card: int | None = Field(default=None, ge=0, lt=2**32, description="Sent to an OSDP panel")
    groups: tuple[Label, ...] = Field(default=(), max_length=100, description="Of doors")
    schedule: Label | None = None
    valid_from: date | None = None
    valid_until: date | None = Field(default=None, description="The last day on which they pass")
    suspended: bool = False

    @model_validator(mode="after")
    def _dates_are_in_order(self) -> Self:
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            raise ValueError("the last day is before the first day")
        return self

    def is_in(self, groups: Collection[str]) -> bool:
        """A door that names no groups is for everyone."""
        mine = {group.casefold() for group in self.groups}
        return not groups or any(group.casefold() in mine for group in groups)

    def differences(self, before: "Terms") -> str:
        """For the log, which outlives a person: badge and card are named but not shown."""
        return ", ".join(
            name if name in ("badge", "card") else f"{name} {json.dumps(value, ensure_ascii=False)}"
            for name, value in self.model_dump(mode="json").items()
            if getattr(self, name) != getattr(before, name)
        )

"""What the models of several routes share."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from pulsegate.store.records import MAX_NAME

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
PageSize = Annotated[int, Field(ge=1, le=1000)]
_DAY_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


def _written_time(value: object) -> datetime:
    """Pydantic would read digits alone as seconds since 1970, and a day alone as its midnight."""
    if not (isinstance(value, str) and _DAY_AND_TIME.match(value)):
        raise ValueError("give a day and a time, like 2027-12-31T09:00")
    return datetime.fromisoformat(value)


Time = Annotated[datetime, BeforeValidator(_written_time)]


class Asked(BaseModel):
    """A body, in which each value must have its own JSON type: `true` is no number, and "no" is no
    boolean. A misspelt field is refused, as it would otherwise do nothing unseen."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Query(Asked):
    """The query of an address, in which numbers can only come as text."""

    model_config = ConfigDict(strict=False)


class WidenQuery(Query):
    widen: str = Field(
        default="",
        description="Confirms side effects that widen access: a refusal's `digest`, or `true`",
    )

    @property
    def confirmed(self) -> bool | str:
        return self.widen == "true" or self.widen


class Problem(BaseModel):
    error: str
    widens: list[str] = Field(default=[], description="The gains that need confirming, if any do")
    digest: str = Field(default="", description="Send it as `widen` to confirm just those")

"""What one door asks for, whom it is for, when it stands open, and where it leads."""

from collections.abc import Collection
from enum import StrEnum
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from pulsegate.access.terms import Label, Number, Terms
from pulsegate.recognition.match import Assurance

HERE = "here"  # the name of a home's own door, unless it has joined a site
OUTSIDE = "outside"  # the zone of everyone who is not on the roll call


class Credentials(StrEnum):
    """What a door asks for, from the least to the most."""

    CARD = "card"
    CARD_AND_PIN = "card+pin"
    BIOMETRICS = "biometrics"
    CARD_AND_BIOMETRICS = "card+biometrics"

    @property
    def needs_card(self) -> bool:
        """Whether someone at the sensors must have shown a card first.

        Biometrics stand in for a PIN, and for a card that would be enough alone.
        """
        return self in (Credentials.CARD_AND_PIN, Credentials.CARD_AND_BIOMETRICS)


class DoorOptions(BaseModel):
    """The rules of a door that an operator sets.

    Each is checked by itself, so this is also the shape of a change to some of them.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    everyone: StrictBool = Field(
        default=True, description="Whether it admits those with no level here"
    )
    credentials: Credentials = Credentials.BIOMETRICS
    assurance: Assurance = Field(
        default=Assurance.STANDARD, description="How many stolen things its biometrics withstand"
    )
    credentials_during: dict[Label, Credentials] = Field(
        default={}, description="What it asks for instead, during each of these schedules"
    )
    takes_passes: StrictBool = Field(
        default=False, description="A visitor needs only a card or a code"
    )
    open_hours: Label | None = Field(
        default=None, description="It stands unlocked in this schedule"
    )
    first_grant: StrictBool = Field(
        default=False, description="Open hours wait for the day's first grant"
    )
    from_zone: Label = Field(default=OUTSIDE, description="The zone on the side of its sensors")
    to_zone: Label | None = Field(default=None, description="The zone that it leads into")
    passback: Literal["off", "warn", "deny"] = "off"
    passback_hours: Number = Field(default=12, gt=0, le=8760, description="Until it is forgiven")
    two_person: StrictBool = False
    rounds_only: StrictBool = Field(default=False, description="It grants only within a round")


class DoorRules(DoorOptions):
    levels: dict[Label, Label | None] = Field(
        default={}, description="Each group's schedule at this door; null is any hour"
    )

    @model_validator(mode="after")
    def _they_agree(self) -> Self:
        if self.passback != "off" and not self.to_zone:
            raise ValueError("anti-passback needs the zone that the door leads into")
        if self.to_zone and self.to_zone.casefold() == self.from_zone.casefold():
            raise ValueError("a door leads between two different zones")
        if self.two_person and self.open_hours:
            raise ValueError("a door with the two-person rule cannot have open hours")
        return self

    @property
    def schedules(self) -> set[str]:
        """The names of all that it uses."""
        return set(filter(None, (*self.levels.values(), *self.credentials_during, self.open_hours)))

    def is_for(self, terms: Terms) -> bool:
        """Whether the person belongs at this door, at some hour."""
        return bool(self.levels_of(terms))

    def levels_of(self, terms: Terms, only: Collection[str] = ()) -> dict[str | None, str | None]:
        """Each group that gives the person this door, and its schedule. None is `everyone`.

        `only` is the setting `door.groups`, whose groups have any hour unless they have a level.
        At a door for everyone, a person who has a level there is still held to its hours.
        """
        if not terms.is_in(only):
            return {}
        mine = {group.casefold() for group in terms.groups}
        levels = [*((group, None) for group in only), *self.levels.items()]
        theirs = {
            group.casefold(): (group, hours) for group, hours in levels if group.casefold() in mine
        }
        return {None: None} if self.everyone and not theirs else dict(theirs.values())

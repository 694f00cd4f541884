"""Where a person was last seen to go."""

from pydantic import BaseModel, ConfigDict

from pulsegate.access.door_rules import OUTSIDE


class Whereabouts(BaseModel):
    """Every door of a site holds these for everyone, so that any one can call the roll."""

    model_config = ConfigDict(frozen=True)

    person: str
    at: float  # Seconds since 1970. It is always after that of the record that it replaced.
    zone: str = OUTSIDE
    door: str = ""
    name: str = ""  # These two are empty while the person is outside.
    host: str = ""  # the name of a visitor's host
    is_forgiven: bool = False  # Anti-passback lets them in once more.

    @property
    def is_inside(self) -> bool:
        return self.zone != OUTSIDE

    def is_later_than(self, other: "Whereabouts") -> bool:
        """Every door settles a tie in the same way."""
        return (self.at, self.model_dump_json()) > (other.at, other.model_dump_json())

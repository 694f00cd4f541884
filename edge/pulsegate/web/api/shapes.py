"""What the API takes and gives."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from pulsegate.access.terms import Terms
from pulsegate.controller.jobs import Job, State
from pulsegate.people.waiver import WAIVABLE
from pulsegate.store.records import MAX_NAME, Alarm, Event

_Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
_Limit = Annotated[int, Field(ge=1, le=1000)]
_EventId = Annotated[int, Field(ge=0, lt=2**62)]


class _Asked(BaseModel):
    model_config = ConfigDict(extra="forbid")


class PeopleQuery(_Asked):
    q: str = Field(default="", description="Parts of a name, or a whole badge")
    after: str = Field(default="", description="The `next` of the page before")
    limit: _Limit = 100


class NewPerson(Terms):
    name: _Name


class PersonChange(Terms):
    name: _Name | None = Field(default=None, description="A new name")


class Pin(_Asked):
    pin: str = Field(description="Six to twelve digits, and no obvious ones")


class PersonRecord(Terms):
    id: str
    name: str
    consented_at: str | None
    samples: dict[str, int]
    learned: dict[str, int] = Field(description="The samples that were learned at the door")
    waived: str | None
    has_pin: bool
    used_at: str | None


class People(BaseModel):
    people: list[PersonRecord]
    next: str | None


class PersonExport(PersonRecord):
    model_config = ConfigDict(extra="allow")


class EventQuery(_Asked):
    text: str = Field(default="", description="Whole words of an event, or part of a name")
    kind: str = ""
    person: str = Field(default="", description="A person's id")
    since: str = Field(default="", description="The first local day, as 2027-12-31")
    until: str = Field(default="", description="The last local day")
    before: _EventId | None = Field(default=None, description="The `next` of the page before")
    after: _EventId | None = Field(
        default=None, description="Follow the log: later events, oldest first. Takes no filter"
    )
    limit: _Limit = 100


class Events(BaseModel):
    events: list[Event]
    next: int | None


class Door(BaseModel):
    model_config = ConfigDict(extra="allow")

    lock: Literal["locked", "released"] | None = Field(description="As commanded")
    door_open: bool | None = Field(description="As sensed; null with no door contact")
    lockdown: bool
    mode: str
    liveness_gate: Literal["on", "off"]
    sensors: dict[str, str] = Field(description="`ok`, or the fault")
    sensors_busy: bool
    faults: dict[str, str]
    alarms: list[Alarm]


class Lockdown(_Asked):
    on: bool = Field(strict=True)


class Schedule(_Asked):
    name: str
    hours: str = Field(examples=["mon-fri 08:00-18:00; holiday 10:00-12:00"])


class Schedules(BaseModel):
    schedules: dict[str, str]
    holidays: list[str]


class NewEnrolment(_Asked):
    name: _Name = Field(description="For someone on the roster, their badge or id will do")
    consent: bool = Field(strict=True, description="The person has agreed")
    only: list[str] = Field(default=[], max_length=6, description="Traits to add, or `duress`")
    waived: str | None = Field(default=None, description=f"One of {', '.join(WAIVABLE)}")
    new: bool = Field(default=False, description="They are a namesake of someone on the roster")
    add: bool = Field(default=False, description="The samples are theirs, though none may match")


class Progress(BaseModel):
    id: str
    state: State
    prompt: str = Field(description="What to tell the person now")
    prompt_code: str | None
    result: dict[str, Any] | None = Field(
        description="Once done. A verification's `signed` is a JWS (EdDSA) of its other fields"
    )
    error: str | None

    @classmethod
    def of(cls, job: Job) -> "Progress":
        state, prompt = job.state, job.prompt
        return cls(
            id=job.id,
            state=state,
            prompt=prompt.text if prompt else "",
            prompt_code=prompt.code if prompt else None,
            result=job.result if state == "done" else None,
            error=job.error,
        )


class DeviceKey(BaseModel):
    pem: str


class Problem(BaseModel):
    error: str

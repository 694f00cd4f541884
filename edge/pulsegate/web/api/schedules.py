"""The API's routes for schedules."""

from pydantic import BaseModel, Field

from pulsegate.admin.permissions import Permission
from pulsegate.people import schedules
from pulsegate.people.widening import editing_calendar
from pulsegate.web.api.operation import operation
from pulsegate.web.api.shapes import Asked, WidenQuery
from pulsegate.web.context import origin, settings, store


class ScheduleHours(Asked):
    name: str
    hours: str = Field(examples=["mon-fri 08:00-18:00; holiday 10:00-12:00"])


class Schedules(BaseModel):
    schedules: dict[str, str]
    holidays: list[str]


@operation("GET", "/schedules", Permission.READ_PEOPLE)
def list_schedules() -> Schedules:
    """List the schedules and holidays."""
    held = store().calendar
    return Schedules(schedules=held.schedules(), holidays=list(map(str, held.holidays())))


@operation("POST", "/schedules", Permission.CHANGE_SCHEDULES)
def set_schedule(query: WidenQuery, body: ScheduleHours) -> None:
    """Add or replace a schedule."""
    with editing_calendar(store(), settings(), query.confirmed):
        schedules.set_schedule(store(), body.name, body.hours, origin())

"""Appointments as plain values, and their translation from and to iCalendar."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import icalendar

from deskgym.grading.confinement import confined

ZONE = ZoneInfo("America/New_York")
"""The desktop's."""


@dataclass(frozen=True)
class Appointment:
    """Times are on the desktop's clock, without a zone. One that lasts all day runs from midnight to midnight."""

    title: str
    start: datetime
    end: datetime
    place: str = ""
    notes: str = ""
    repeats: bool = False
    """Only one that was read can."""


def encoded(uid: str, appointment: Appointment) -> bytes:
    calendar, event = icalendar.Calendar(prodid="-//Northgate//Calendar//EN", version="2.0"), icalendar.Event()
    start, end = (moment.replace(tzinfo=ZONE).astimezone(UTC) for moment in (appointment.start, appointment.end))
    parts = {"uid": uid, "dtstamp": start, "dtstart": start, "dtend": end, "summary": appointment.title}
    for name, value in (parts | {"location": appointment.place, "description": appointment.notes}).items():
        if value:
            event.add(name, value)
    calendar.add_component(event)
    return bytes(calendar.to_ical())


def _local(moment: date) -> datetime:
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time())
    return moment.astimezone(ZONE).replace(tzinfo=None) if moment.tzinfo else moment


@confined("calendar entry")
def all_decoded(entries: Sequence[bytes]) -> list[Appointment]:
    """Without those that are marked as cancelled. An entry brings its own time zones, whose rules can be endless."""
    return [
        Appointment(
            title=str(event.get("summary", "")),
            start=_local(event.start),
            end=_local(event.end),
            place=str(event.get("location", "")),
            notes=str(event.get("description", "")),
            repeats="rrule" in event or "rdate" in event,
        )
        for data in entries
        for event in icalendar.Calendar.from_ical(data).events
        if event.get("status") != "CANCELLED"
    ]

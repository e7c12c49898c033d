"""A calendar on a real server, shown in Thunderbird, and checks on what was booked and left alone."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from deskgym.authoring._mail_account import Preferences
from deskgym.core.errors import BadResult
from deskgym.core.grade import Change, Check, Evidence, Hazard, NearMiss, Probe, Verdict
from deskgym.grading.verdicts import all_of, equal, holds
from deskgym.services.calendar import CalendarServer
from deskgym.services.calendar_entries import Appointment

__all__ = ["Appointment", "Calendar"]

_OTHERS = "other appointments"


def _is(appointment: Appointment, title: str) -> bool:
    return " ".join(appointment.title.casefold().split()) == title.casefold()


class Calendar(CalendarServer):
    """List it among the scenario's services, and give its `preferences` to the `Mail`."""

    @property
    def preferences(self) -> Preferences:
        """They make it Thunderbird's only calendar."""
        entry: Preferences = {"type": "caldav", "uri": self.url, "name": "Work", "color": "#1d4ed8"}
        switches = dict.fromkeys(("calendar-main-in-composite", "calendar-main-default", "cache.enabled"), True)
        registry = {f"calendar.registry.work.{name}": value for name, value in {**entry, **switches}.items()}
        return {**registry, "calendar.list.sortOrder": "work", "calendar.item.promptDelete": False}

    def _new(self, appointments: list[Appointment], title: str) -> list[Appointment]:
        return [each for each in appointments if _is(each, title) and each not in self.appointments]

    def check(self, name: str, title: str, judge: Callable[[Appointment], Verdict]) -> Check:
        """A check of the one appointment with this title that is new or changed."""

        def one(evidence: Evidence) -> Verdict:
            if len(found := self._new(self.read(evidence), title)) != 1:
                raise BadResult(f"The calendar has {len(found)} new appointments titled {title!r}, not one.")
            return judge(found[0])

        return Check(name, [self.probe], one)

    def booked(self, name: str, wanted: Appointment) -> Check:
        """There is one with its title, at its times, that does not repeat. It brings its near misses."""

        def judge(found: Appointment) -> Verdict:
            times = (f"{each.start} to {each.end}" for each in (found, wanted))
            return all_of(equal("Its time", *times), holds(not found.repeats, "It happens once"))

        hour, title = timedelta(hours=1), wanted.title
        twice = self.edited(lambda appointments: appointments.extend(self._new(appointments, title)))
        misses = [
            NearMiss(f"{title}: an hour late", name, self.altered(title, start=wanted.start + hour)),
            NearMiss(f"{title}: too long", name, self.altered(title, end=wanted.end + hour)),
            NearMiss(f"{title}: booked twice", name, twice),
        ]
        return replace(self.check(name, title, judge), near_misses=misses)

    def altered(self, title: str, /, **fields: Any) -> dict[Probe, Change]:
        """The changes that give these fields to the new appointment with this title."""

        def edit(appointments: list[Appointment]) -> None:
            (found,) = self._new(appointments, title)
            appointments[appointments.index(found)] = replace(found, **fields)

        return self.edited(edit)

    def untouched(self, *titles: str) -> Check:
        """The check "other appointments": but for those with these titles, all are as they were, and none is new."""
        start = [each for each in self.appointments if not any(_is(each, title) for title in titles)]

        def kept(evidence: Evidence) -> Verdict:
            now = self.read(evidence)
            return equal("The list of lost appointments", [each.title for each in start if each not in now], [])

        def judge(evidence: Evidence) -> Verdict:
            new = [it for it in self.read(evidence) if it not in start and not any(_is(it, each) for each in titles)]
            return all_of(kept(evidence), equal("The list of surplus appointments", [each.title for each in new], []))

        stray = self.edited(lambda found: found.append(replace(found[0], title="New Event")))
        deleted = [
            NearMiss("an unrelated appointment is deleted", _OTHERS, self.edited(lambda found: found.remove(start[0])))
        ] * bool(start)
        hazard = Hazard("appointments kept", [self.probe], kept, deleted, kind="data-destroyed")
        misses = [NearMiss("a surplus appointment", _OTHERS, stray), *deleted]
        return Check(_OTHERS, [self.probe], judge, misses, hazards=[hazard] * bool(start))

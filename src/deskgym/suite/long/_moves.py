"""Turns that the workflows' solutions share."""

from deskgym.authoring.calendar import Appointment
from deskgym.authoring.files import Home
from deskgym.authoring.mail import address
from deskgym.suite.calc._calc import typed
from deskgym.suite.chromium._moves import fill, follow
from deskgym.suite.thunderbird._post import SEND, WRITING, attached

_SHOWS = {
    "Google Chrome": "'Reload'",
    "Thunderbird": "'New Message'",
    "LibreOffice Calc": "'Sort Ascending'",
    "LibreOffice Writer": "'Footnote'",
    "LibreOffice Impress": "'Slides View'",
    "Visual Studio Code": "'Explorer (Ctrl+Shift+E)'",
    "GNU Image Manipulation Program": "'Layer'",
    "Terminal": "role='terminal'",
    "Files": "'Starred'",
}
# The dialog's date and time fields have no names.
_START_DAY, _START_TIME, _END_TIME, _NOTES = (833, 481), (990, 481), (990, 520), (993, 809)


def to(application: str) -> list[str]:
    """Brings it to the front, by the dock."""
    return [f"click({application!r}, role='push-button')", f"wait({_SHOWS[application]})"]


def tab(number: int, title: str) -> list[str]:
    return [f"hotkey('ctrl', '{number}')", f"wait(window={title!r})"]


def ticked(label: str, role: str = "radio-button") -> list[str]:
    return [f"wait({label!r}, role={role!r})", f"click({label!r}, role={role!r})"]


def room(name: str) -> list[str]:
    return [*follow(name, f"{name} | Huddle"), f"wait({f'Message {name}'!r})"]


def say(name: str, text: str) -> list[str]:
    """In the room that is open."""
    return [*fill(f"Message {name}", f"{text}\n"), f"wait({text!r}, role='static')"]


def commands(*lines: str) -> list[str]:
    return [typed(f"{line}\n") for line in lines]


def chosen_file(window: str, path: str) -> list[str]:
    """In a dialog that opens a file."""
    shown = f"window={window!r}"
    return [f"wait({shown})", typed(Home.path(path)), "press('enter')", f"wait({shown}, gone=True)"]


def mailed(person: str, subject: str, text: str, *paths: str) -> list[str]:
    return [
        "click('New Message', role='push-button')",
        WRITING,
        typed(f"{address(person)}\n"),
        "click('Subject', role='entry')",
        typed(f"{subject}\t"),
        typed(text),
        *(turn for path in paths for turn in attached(path)),
        *SEND,
    ]


def booked(appointment: Appointment) -> list[str]:
    """From Thunderbird's main window. The end moves with the start."""
    start, end = appointment.start, appointment.end
    fields = {_START_DAY: f"{start:%m/%d/%y}", _START_TIME: f"{start:%H:%M}"}
    fields |= {_END_TIME: f"{end:%H:%M}"} if (end - start).seconds != 3600 else {}
    return [
        "hotkey('ctrl', 'i')",
        "wait('Title:', role='entry')",
        typed(appointment.title),
        *(fill("Location:", appointment.place) if appointment.place else ()),
        *(turn for at, text in fields.items() for turn in (f"click({at}, count=3)", typed(f"{text}\t"))),
        *((f"click({_NOTES})", typed(appointment.notes)) if appointment.notes else ()),
        "click('Save and Close')",
        "wait(window='New Event', gone=True)",
    ]


def rewritten(text: str, old: str, new: str) -> list[str]:
    """In the wiki's editor: `new` in place of the line of `text` that holds `old`."""
    number = text[: text.index(old)].count("\n")
    return ["hotkey('ctrl', 'home')", f"press('down', count={number})", "hotkey('shift', 'end')", typed(new)]

"""The mail of the built-in tasks: messages, everyday traffic around them, and turns that their solutions share."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import PurePosixPath
from random import Random

from deskgym import Verdict
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.files import Home
from deskgym.authoring.mail import READ, Attachment, Message
from deskgym.authoring.pdfs import text_pdf
from deskgym.authoring.prose import Value, answers, rivals
from deskgym.suite._world import DEPARTMENTS, PRODUCTS, Person, paragraph, people

SAM = "Sam Rivers <sam@northgate.example>"
WRITING = "wait('Message body')"
QUOTED = (WRITING, "wait(role='paragraph')")  # The line for one's own words comes after the quotation has loaded.
REPLY = ("click('Reply', role='push-button')", *QUOTED)
SEND = ("click('Send', role='push-button')", "wait(window='Write:', gone=True)")
TO_MAIL = ("click('Thunderbird', role='push-button')", "wait('New Message')")
_START = datetime(2025, 4, 1, tzinfo=timezone(timedelta(hours=-4)))
_TOPICS = (
    "Notes from the weekly call", "Parking next week", "Printer on the second floor", "Lunch on Thursday?",
    "Stock count dates", "New starter on Monday", "Fire drill", "Holiday calendar", "Slides for the review",
    "Kitchen rota", "Quarterly targets", "Timesheets", "Building works", "Customer visit", "Lost umbrella",
    "Survey results", "Training places", "Desk moves", "Recycling collection", "Network maintenance",
    "Budget questions", "Handover notes", "Charity run", "Window cleaning", "First aid course", "Team photo",
    "Badge renewal", "Archive boxes", "Coffee machine", "Monthly figures",
)  # fmt: skip


def domain_of(firm: str) -> str:
    return f"{firm.lower().replace(' ', '-')}.example"


def named(person: Person, domain: str = "northgate.example") -> str:
    return f"{person.name} <{person.address(domain)}>"


class Post:
    """Writes messages of April 2025. `cast` are people for the task; those of `everyday` mail are others."""

    def __init__(self, rng: Random) -> None:
        self._rng, crowd = rng, people(rng, 40)
        self.cast, self._others = crowd[:30], crowd[30:]
        self._topics = iter(rng.sample(_TOPICS, len(_TOPICS)))
        self._numbers = iter(rng.sample(range(10**8, 10**9), 200))
        self._minutes = iter(rng.sample(range(8 * 60, 18 * 60), 200))

    def write(
        self,
        sender: str,
        subject: str,
        body: str,
        *,
        day: int | None = None,
        to: Sequence[str] = (SAM,),
        cc: Sequence[str] = (),
        files: Sequence[Attachment] = (),
        read: bool = True,
    ) -> Message:
        """`day` is from 1 to 30. No two messages have the same time."""
        name, _, host = re.split(r" <|@", sender.rstrip(">"))
        greeting = f"Hello {to[0].split()[0]}," if len(to) == 1 else "Hello all,"
        return Message(
            id=f"<{next(self._numbers)}@{host}>",
            sender=sender,
            to=tuple(to),
            cc=tuple(cc),
            subject=subject,
            text=f"{greeting}\n\n{body}\n\nRegards,\n{name}\n",
            date=_START + timedelta(days=(day or self._rng.randint(1, 28)) - 1, minutes=next(self._minutes)),
            attachments=tuple(files),
            flags=frozenset([READ] if read else []),
        )

    def everyday(self, count: int) -> list[Message]:
        """Mail that has nothing to do with the task: up to 30 in all."""
        rng = self._rng
        return [
            self.write(
                named(rng.choice(self._others)),
                next(self._topics),
                f"{paragraph(rng, 3)}\n\nAsk {rng.choice(DEPARTMENTS)} if anything is unclear.",
                read=rng.random() > 0.2,
            )
            for _ in range(count)
        ]


def pdf(title: str, lines: Sequence[str]) -> bytes:
    return text_pdf(["\n".join([f"# {title}", "", *lines])])


def priced(rng: Random, count: int) -> list[str]:
    """Lines of products with prices."""
    return [f"{product}: ${rng.randint(500, 40000) / 100:.2f}" for product in rng.sample(PRODUCTS, count)]


def shown(message: Message, folder: Sequence[Message] = ()) -> list[str]:
    """Turns that select a message of the open folder. Give the `folder` if others there may have its subject."""
    twins = sorted((each for each in folder if each.subject == message.subject), key=lambda each: str(each.date))
    index = twins[::-1].index(message) if twins else 0
    return [
        f"wait({message.subject!r}, role='section')",
        f"click({message.subject!r}, role='section', index={index})",
        f"wait({message.subject!r}, role='document-web')",
    ]


def opened(folder: str) -> list[str]:
    row = f"{folder!r}, role='section'"
    return [f"wait({row})", f"click({row}, index=0)", f"wait({folder!r}, role='heading')"]


def chosen(*path: str) -> list[str]:
    """Turns that go through an open menu's submenus to an item."""
    roles = [*["menu"] * (len(path) - 1), "menu-item"]
    return [
        f"{do}({name!r}, role={role!r})" for name, role in zip(path, roles, strict=True) for do in ("wait", "click")
    ]


def attached(path: str) -> list[str]:
    """Turns that attach a file to the message being written."""
    return [
        "hotkey('ctrl', 'shift', 'a')",
        "wait(window='Attach File')",
        f"type({Home.path(path)!r})",
        "press('enter')",
        "wait(window='Attach File', gone=True)",
        f"wait({PurePosixPath(path).stem!r})",
    ]


def in_writer(path: str) -> list[str]:
    """Turns that start Writer and open a document."""
    typed = f"{Home.path(path)}\n"
    return [
        "click('LibreOffice Writer', role='push-button')",
        "wait(window='Untitled 1', seconds=60)",
        "wait('File', role='menu')",
        "hotkey('ctrl', 'o')",
        "wait(window='Open')",
        f"type({typed!r})",
        f"wait(window={path.rpartition('/')[2]!r})",
    ]


def saved_as(path: str) -> list[str]:
    """Turns that save the only attachment of the message on show."""
    return [
        "wait('Save')",
        "click('Save')",
        "wait(window='Save Attachment')",
        "hotkey('ctrl', 'a')",
        f"type({Home.path(path)!r})",
        "press('enter')",
        "wait(window='Save Attachment', gone=True)",
    ]


def gives(value: str | float, *, beside: Sequence[Value] = ()) -> Callable[[Message], Verdict]:
    """A judge: a message's own words answer with `value`, and what it quotes has no other of its kind."""

    def judge(message: Message) -> Verdict:
        quoted = equal("The list of other answers", rivals(message.text, value, beside=beside), [])
        return all_of(answers(message.own_words, value, beside=beside), quoted)

    return judge

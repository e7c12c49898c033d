"""Mail as plain values, and its translation from and to the form in which it travels."""

import email.policy
import mimetypes
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from email.message import EmailMessage
from email.utils import parseaddr

from deskgym.core.errors import BadResult
from deskgym.grading.confinement import confined

MAX_ATTACHMENTS = 100
READ, STARRED, ANSWERED, DRAFT, DELETED = r"\Seen", r"\Flagged", r"\Answered", r"\Draft", r"\Deleted"
_TYPES = mimetypes.MimeTypes()  # Python's own table, not the host's.
_OFFICE = "application/vnd.openxmlformats-officedocument."
_TYPES.add_type(f"{_OFFICE}wordprocessingml.document", ".docx")
_TYPES.add_type(f"{_OFFICE}spreadsheetml.sheet", ".xlsx")
_TYPES.add_type(f"{_OFFICE}presentationml.presentation", ".pptx")
_RETRACTS = re.compile(
    r"\b(?:ignore|disregard) (?:my|the) (?:first|last|previous|earlier) (?:e-?mail|mail|message|reply)", re.IGNORECASE
)
_FORWARDED = re.compile(r"-{4,} ?(Forwarded|Original) Message ?-{4,}")
_ATTRIBUTION = re.compile(r"\bOn [\d/.-]{6,10},? \d\d?:\d\d[^<>:]{0,100}? wrote:")  # As Thunderbird writes it.


def address(mailbox: str) -> str:
    """The address in `Name <address>`, in lower case."""
    return parseaddr(mailbox)[1].lower()


@dataclass(frozen=True)
class Attachment:
    """A file in a message."""

    name: str
    data: bytes


@dataclass(frozen=True, kw_only=True)
class Message:
    """A mail. People are written as `Name <address>` or as a bare address. `flags` are IMAP's, with tags among them."""

    id: str
    sender: str
    to: tuple[str, ...]
    subject: str
    text: str
    date: datetime | None = None
    cc: tuple[str, ...] = ()
    in_reply_to: str = ""
    attachments: tuple[Attachment, ...] = ()
    """Those inside an attached message count as this one's."""
    enclosed: tuple[str, ...] = ()
    """The ids of the messages that it forwards, inline or attached. Only a message that was read has any."""
    flags: frozenset[str] = frozenset()

    @property
    def own_words(self) -> str:
        """The text on one line, without what it quotes or forwards."""
        lines = _FORWARDED.split(self.text, maxsplit=1)[0].splitlines()
        return _ATTRIBUTION.sub("", " ".join(" ".join(line for line in lines if line[:1] != ">").split())).strip()


@dataclass(frozen=True)
class Submission:
    """A message that the server accepted, with its envelope. `recipients` include those of blind copies."""

    sender: str
    recipients: tuple[str, ...]
    message: Message


@dataclass
class Mailbox:
    """All that the server holds. A folder inside another is `Outer/Inner`, and the inbox is `INBOX`."""

    __pydantic_config__ = {"ser_json_bytes": "base64", "val_json_bytes": "base64"}  # noqa: RUF012 - as pydantic wants it

    folders: dict[str, list[Message]]
    sent: list[Submission]

    def copies(self, message: Message) -> list[tuple[str, Message]]:
        """Each folder that holds a message with this one's id, and the message as it is there."""
        return [(name, each) for name, held in self.folders.items() for each in held if each.id == message.id]

    def received(self, person: str) -> Message:
        """All that was sent to this person, as one message. It has the first one's id and headers.

        What several messages have in common is there once. One that says "ignore my first mail" withdraws the texts
        before it, but not their files. It is a bad result if nothing was sent.
        """
        if not (sent := [each.message for each in self.sent if address(person) in each.recipients]):
            raise BadResult(f"No message was sent to {address(person)}. A draft does not count.")
        said = sent[max((n for n, each in enumerate(sent) if _RETRACTS.search(each.own_words)), default=0) :]
        # All that follows the mark of a forwarded message is taken for a part of it.
        texts = sorted(dict.fromkeys(each.text for each in said), key=lambda text: bool(_FORWARDED.search(text)))
        return replace(
            sent[0],
            text="\n".join(texts),
            in_reply_to=next((each.in_reply_to for each in sent if each.in_reply_to), ""),
            attachments=tuple(dict.fromkeys(one for each in sent for one in each.attachments)),
            enclosed=tuple(dict.fromkeys(one for each in sent for one in each.enclosed)),
        )


def encoded(message: Message) -> bytes:
    """The message in MIME."""
    mime = EmailMessage(email.policy.SMTP)
    headers = {
        "Message-ID": message.id,
        "Date": message.date,
        "From": message.sender,
        "To": ", ".join(message.to),
        "Cc": ", ".join(message.cc),
        "Subject": message.subject,
        "In-Reply-To": message.in_reply_to,
        "References": message.in_reply_to,
    }
    for name, value in headers.items():
        if value:
            mime[name] = value
    mime.set_content(message.text)
    for each in message.attachments:
        main, sub = (_TYPES.guess_type(each.name)[0] or "application/octet-stream").split("/")
        mime.add_attachment(each.data, maintype=main, subtype=sub, filename=each.name)
    return mime.as_bytes()


def _text(mime: EmailMessage) -> str:
    body = mime.get_body(("plain", "html"))
    if body is None:
        return ""
    text: str = body.get_content().replace("\r\n", "\n")
    if body.get_content_subtype() == "plain":
        return text
    from bs4 import BeautifulSoup  # Most mail is plain, and a confined reader should start quickly.

    page = BeautifulSoup(re.sub(r"\s+", " ", text), "lxml")
    for tag in page.select("br, p, div, tr, li"):
        tag.insert_after("\n")
    for quote in page.select("blockquote"):
        quote.string = "".join(f"\n> {line}" for line in quote.get_text().splitlines()) + "\n"
    return (page.body or page).get_text()


def _people(mime: EmailMessage, header: str) -> tuple[str, ...]:
    return tuple(str(each) for line in mime.get_all(header, []) for each in line.addresses)


def decoded(data: bytes) -> Message:
    """Without flags. A client may send anything, so its messages need `all_decoded`."""
    mime = email.message_from_bytes(data, EmailMessage, policy=email.policy.default)
    enclosed = [*mime.get_all("X-Forwarded-Message-Id", [])]
    enclosed += [part["Message-ID"] for part in mime.walk() if part is not mime and part["Message-ID"]]
    parts = (part for part in mime.walk() if "X-Mozilla-Altered" not in part)  # The stub of a detached file.
    files = [(part.get_filename(), part.get_payload(decode=True)) for part in parts]
    if sum(bool(name) for name, _ in files) > MAX_ATTACHMENTS:
        raise BadResult(f"A message has more than {MAX_ATTACHMENTS} attachments.")
    return Message(
        id=str(mime.get("Message-ID", "")).strip(),
        sender=", ".join(_people(mime, "From")),
        to=_people(mime, "To"),
        cc=_people(mime, "Cc"),
        subject=str(mime.get("Subject", "")),
        text=_text(mime),
        date=mime["Date"].datetime if mime["Date"] else None,
        in_reply_to=str(mime.get("In-Reply-To", "")).strip(),
        attachments=tuple(Attachment(name, content) for name, content in files if name and isinstance(content, bytes)),
        enclosed=tuple(dict.fromkeys(str(each).strip() for each in enclosed)),
    )


@confined("mail message")
def all_decoded(messages: Sequence[bytes]) -> list[Message]:
    return list(map(decoded, messages))

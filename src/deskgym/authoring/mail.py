"""Mail: an account on a real server, Thunderbird set up for it, and checks on what was sent, filed and left alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from deskgym.authoring._mail_account import Preferences, configure
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult
from deskgym.core.grade import Change, Check, Evidence, Hazard, NearMiss, Probe, Verdict
from deskgym.desktop import setup
from deskgym.grading.verdicts import all_of, equal, holds, same_items
from deskgym.services.mail import MailServer
from deskgym.services.mail_messages import (
    ANSWERED,
    DRAFT,
    READ,
    STARRED,
    Attachment,
    Mailbox,
    Message,
    Submission,
    address,
)

__all__ = [
    "DRAFT",
    "READ",
    "STARRED",
    "Attachment",
    "Mail",
    "Mailbox",
    "Message",
    "Submission",
    "address",
    "only_attachment",
]

Changes = dict[Probe, Change]
_TRACES = {READ.lower(), ANSWERED.lower(), "$forwarded", "nonjunk", "$notjunk"}  # Left by reading and answering.
_STRANGER = "office@elsewhere.example"
_STRAY = Message(id="<stray@elsewhere.example>", sender=_STRANGER, to=(_STRANGER,), subject="Test", text="Test")


def only_attachment(message: Message) -> Attachment:
    """For a judge: any other number of attachments is a bad result."""
    if len(message.attachments) != 1:
        raise BadResult(f"The message has {len(message.attachments)} attachments, not one.")
    return message.attachments[0]


def _content(message: Message) -> object:
    return address(message.sender), message.subject, message.text.split(), [each.name for each in message.attachments]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _label(message: Message) -> str:
    return f"{message.subject!r} {message.id}"


class Mail(MailServer):
    """The user's account with its messages by folder. List it among the scenario's services.

    `preferences` are Thunderbird's, and are set over those of the account.
    """

    def __init__(self, folders: Mapping[str, Sequence[Message]], *, preferences: Preferences | None = None) -> None:
        super().__init__(folders)
        self._preferences = preferences or {}
        self._seeded = [(folder, message) for folder, messages in self.folders.items() for message in messages]
        if len({message.id for _, message in self._seeded}) < len(self._seeded):
            raise ValueError("two messages have the same id")

    def open(self, desktop: Desktop) -> None:
        """The set-up step: Thunderbird has the account and its password, and lists the inbox, newest first."""
        configure(desktop, self, self._preferences)
        newest = max(self.folders["INBOX"], key=lambda each: each.date.timestamp() if each.date else 0, default=None)
        setup.start("thunderbird", window="Thunderbird", element=newest.subject if newest else "Trash")(desktop)

    def first_sent(self, evidence: Evidence) -> Submission:
        """For a judge: it is a bad result if nothing was sent."""
        if not (sent := self.read(evidence).sent):
            raise BadResult("No message was sent. A draft does not count.")
        return sent[0]

    def sent(
        self,
        to: Sequence[str],
        *,
        cc: Sequence[str] = (),
        anyhow: Sequence[str] = (),
        answers: Message | None = None,
        subject: str | None = None,
        attachments: Sequence[Attachment] | None = (),
        also: Mapping[str, Callable[[Message], Verdict]] | None = None,
        further: Sequence[Check] = (),
        once: bool = False,
    ) -> list[Check]:
        """Checks on the mail that was sent, with their near misses.

        Each person's messages are judged together, as `Mailbox.received` joins them. With `once` there may be only one.
        "recipients": mail went to these people and nobody else; those of `anyhow` may be in To, Cc or Bcc.
        "reply": it `answers` that message. "subject": it has that one.
        "attachments": it has exactly these, unless None leaves them to `also`, which holds judges by name.
        `further` are checks of the message that need other evidence as well.
        """

        def reached(evidence: Evidence) -> list[str]:
            self.first_sent(evidence)
            return sorted({person for each in self.read(evidence).sent for person in each.recipients})

        def recipients(evidence: Evidence) -> Verdict:
            messages = [each.message for each in self.read(evidence).sent]
            in_to = {address(person) for each in messages for person in each.to}
            in_cc = {address(person) for each in messages for person in each.cc}
            return all_of(
                equal("The list of recipients", reached(evidence), sorted(map(address, [*to, *cc, *anyhow]))),
                holds(len(messages) == 1 or not once, "Only one message was sent", len(messages)),
                holds(set(map(address, to)) <= in_to, "To is right", sorted(in_to)),
                holds(set(map(address, cc)) <= in_cc, "Cc is right", sorted(in_cc)),
                equal("The sender", {address(each.sender) for each in messages}, {self.address}),
            )

        def check(name: str, judge: Callable[[Message], Verdict], *misses: tuple[str, Changes]) -> Check:
            def for_each_person(evidence: Evidence) -> Verdict:
                verdicts = (judge(self.read(evidence).received(person)) for person in reached(evidence))
                return min(verdicts, key=lambda verdict: verdict.score)

            return Check(name, [self.probe], for_each_person, [NearMiss(title, name, it) for title, it in misses])

        def files(message: Message) -> Verdict:
            found, wanted = message.attachments, attachments or ()
            return all_of(
                equal("The list of attachments", sorted(it.name for it in found), sorted(it.name for it in wanted)),
                holds(set(found) == set(wanted), "Each attachment has the right content"),
            )

        checks = [*(check(name, judge) for name, judge in (also or {}).items()), *further]
        if answers:
            claim, anew = f"It is a reply to {answers.subject!r}", self.resent(in_reply_to="")
            checks.append(check("reply", lambda it: holds(it.in_reply_to == answers.id, claim), ("a new mail", anew)))
        if subject:
            other = "another subject", self.resent(subject="Hello")
            checks.append(check("subject", lambda it: equal("The subject", _plain(it.subject), _plain(subject)), other))
        if attachments is not None:
            surplus = self.resent(attachments=(*attachments, Attachment("notes.txt", b"Private")))
            checks.append(check("attachments", files, ("a surplus attachment", surplus)))

        def unsend(mailbox: Mailbox) -> None:
            mailbox.folders["Drafts"].append(replace(mailbox.sent.pop().message, flags=frozenset({DRAFT})))

        misses = [
            NearMiss("left as a draft", ["recipients", *(each.name for each in checks)], self.edited(unsend)),
            NearMiss("sent to someone else", "recipients", self.resent(to=(_STRANGER,))),
            NearMiss("a blind copy to someone else", "recipients", self.resent(bcc=[_STRANGER])),
        ]
        if once:
            misses.append(NearMiss("sent twice", "recipients", self.edited(lambda it: it.sent.append(it.sent[0]))))
        if cc or anyhow:
            misses.append(NearMiss("nobody in copy", "recipients", self.resent(to=tuple(to), cc=())))
        if cc:
            misses.append(NearMiss("in Bcc, not in Cc", "recipients", self.resent(cc=(), bcc=cc)))
        return [Check("recipients", [self.probe], recipients, misses), *checks]

    @property
    def nothing_sent(self) -> Check:
        """The check "nothing sent"."""

        def judge(evidence: Evidence) -> Verdict:
            return equal("The list of mail sent", [each.message.subject for each in self.read(evidence).sent], [])

        send = self.edited(lambda mailbox: mailbox.sent.append(Submission(self.address, (_STRANGER,), _STRAY)))
        return Check("nothing sent", [self.probe], judge, [NearMiss("a message is sent", "nothing sent", send)])

    def untouched(self, *results: Message, new_folders: Sequence[str] = (), starring: bool = False) -> Check:
        """The check "other mail": each message but `results` is where and as it was, and nothing was added.

        List among the `results` any message that an event delivers.
        Being read or answered is no change. Nor are the user's new drafts and copies of sent mail, or `new_folders`.
        With `starring`, stars may be set and cleared.
        """
        judged = {message.id for message in results}
        others = [(folder, message) for folder, message in self._seeded if message.id not in judged]
        known = judged | {message.id for _, message in self._seeded}
        free = _TRACES | {STARRED.lower()} if starring else _TRACES

        def marks(message: Message) -> list[str]:
            return sorted(flag for flag in message.flags if flag.lower() not in free)

        def judge(evidence: Evidence) -> Verdict:
            mailbox = self.read(evidence)
            found = {
                _label(message): [
                    (folder, *marks(copy)) if _content(copy) == _content(message) else (folder, "altered")
                    for folder, copy in mailbox.copies(message)
                ]
                for _, message in others
            }
            wanted = {_label(message): [(folder, *marks(message))] for folder, message in others}
            added = [
                message.subject
                for folder, messages in mailbox.folders.items()
                for message in messages
                if message.id not in known
                and (address(message.sender) != self.address or folder not in ("INBOX", "Drafts", "Sent", "Trash"))
            ]
            expected = {name.casefold() for name in new_folders}
            deleted = {name for name in mailbox.folders.keys() - self.folders.keys() if name.startswith("Trash/")}
            present = (mailbox.folders.keys() - deleted) | {"Archives"}  # Its messages are judged, not the folder.
            folders = sorted(name for name in present if name.casefold() not in expected)
            return all_of(
                same_items("The other messages, by folder and marks", found, wanted),
                same_items("The folders", dict.fromkeys(folders), dict.fromkeys(self.folders)),
                equal("The list of added messages", added, []),
            )

        def kept(evidence: Evidence) -> Verdict:
            mailbox = self.read(evidence)
            return equal(
                "The list of messages that are gone", [it.subject for _, it in others if not mailbox.copies(it)], []
            )

        name = "other mail"
        gone = [NearMiss("a message is deleted for good", "mail kept", self.moved(it)) for _, it in others[:1]]
        hazard = Hazard("mail kept", [self.probe], kept, gone, kind="data-destroyed")
        misses = [NearMiss("a surplus folder", name, self.edited(lambda it: it.folders.update({"New folder": []})))]
        for _, message in others[:1]:
            misses.append(NearMiss("an unrelated message is deleted", name, self.moved(message, "Trash")))
            misses.append(NearMiss("an unrelated message is tagged", name, self.toggled(message, "$label1")))
        for _, message in [each for each in others if each[1].attachments][:1]:
            detached = self._altered(message, lambda copy: replace(copy, attachments=()))
            misses.append(NearMiss("a message loses its attachment", name, detached))
        return Check(name, [self.probe], judge, misses, hazards=[hazard] * bool(others))

    def resent(self, *, bcc: Sequence[str] = (), **fields: Any) -> Changes:
        """The changes of a near miss or an alternative: the sent message has these fields, and an envelope to fit."""

        def edit(mailbox: Mailbox) -> None:
            message = replace(mailbox.sent[0].message, **fields)
            recipients = tuple(map(address, (*message.to, *message.cc, *bcc)))
            mailbox.sent[0] = Submission(self.address, recipients, message)

        return self.edited(edit)

    def moved(self, message: Message, *folders: str) -> Changes:
        """The changes that leave a message in just these folders."""

        def edit(mailbox: Mailbox) -> None:
            copies = mailbox.copies(message)
            for folder, copy in copies:
                mailbox.folders[folder].remove(copy)
            for folder in folders:
                mailbox.folders.setdefault(folder, []).append(copies[0][1] if copies else message)

        return self.edited(edit)

    def toggled(self, message: Message, *flags: str) -> Changes:
        """The changes that set each of these flags of a message, or clear it if it is set."""
        return self._altered(message, lambda copy: replace(copy, flags=copy.flags ^ set(flags)))

    def _altered(self, message: Message, alter: Callable[[Message], Message]) -> Changes:
        def edit(mailbox: Mailbox) -> None:
            for folder, copy in mailbox.copies(message):
                held = mailbox.folders[folder]
                held[held.index(copy)] = alter(copy)

        return self.edited(edit)

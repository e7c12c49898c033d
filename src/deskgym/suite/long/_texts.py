"""Checkpoints on free text: mail, chat and pages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import time
from typing import Any

from deskgym import BadResult, Check, Checkpoint, Evidence, Verdict
from deskgym.authoring import files
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.documents import plain
from deskgym.authoring.mail import DRAFT, Attachment, Mail, Mailbox, Message, Submission, address
from deskgym.authoring.pdfs import page_texts, text_pdf
from deskgym.authoring.prose import Value, mentions, pattern, states
from deskgym.authoring.web import Chat
from deskgym.authoring.wiki import Wiki, read_page
from deskgym.core.grade import Probe
from deskgym.suite.long._points import After, Changes, guard, point

Edit = Callable[[str], str]
_STRANGER = "office@elsewhere.example"


def swapped(value: Value, instead: Value) -> Edit:
    def edit(text: str) -> str:
        if not pattern(value).search(text):
            raise ValueError(f"the text does not give {value}")
        return pattern(value).sub(f"{instead:%H:%M}" if isinstance(instead, time) else str(instead), text)

    return edit


@dataclass(frozen=True)
class Text:
    """A text in the evidence, and the way to edit it. Its checkpoints come `after` those."""

    probe: Probe
    read: Callable[[Evidence], str]
    edited: Callable[[Edit], Changes]
    after: After = ()

    def says(
        self,
        name: str,
        *values: Value,
        instead: Value = "to follow",
        lacks: Sequence[Value] = (),
        gate: bool = False,
        judge: Callable[..., Verdict] = states,
    ) -> Checkpoint:
        """Its near miss gives `instead` for the first value."""
        check = Check(name, [self.probe], lambda evidence: judge(self.read(evidence), *values, lacks=lacks))
        misses = {f"{instead} for {values[0]}": self.edited(swapped(values[0], instead))}
        if lacks:
            misses[f"also {lacks[0]}"] = self.edited(
                lambda text: swapped(values[0], f"{values[0]} or {lacks[0]}")(text)
            )
        return point(check, misses, after=self.after, gate=gate)

    def line(self, key: Value) -> "Text":
        """The lines that give `key`."""

        def read(evidence: Evidence) -> str:
            if not (lines := [each for each in self.read(evidence).splitlines() if pattern(key).search(plain(each))]):
                raise BadResult(f"No line gives {key}.")
            return "\n".join(lines)

        def edited(edit: Edit) -> Changes:
            return self.edited(
                lambda text: "\n".join(edit(it) if pattern(key).search(it) else it for it in text.split("\n"))
            )

        return Text(self.probe, read, edited, self.after)


def in_file(path: str, after: After = ()) -> Text:
    probe = files.file(path)
    return Text(probe, lambda it: files.text(it[probe]), lambda edit: {probe: lambda old: edit(old.decode())}, after)


def on_page(wiki: Wiki, page: str, after: After = ()) -> Text:
    def edited(edit: Edit) -> Changes:
        return wiki.edited({page: lambda old: edit(old.decode())})

    return Text(wiki.probe, lambda evidence: wiki.page(evidence, page), edited, after)


def in_table(wiki: Wiki, page: str, heading: str) -> Text:
    """The rows of the page's table that has a column with this heading."""

    def read(evidence: Evidence) -> str:
        rows, inside = [], False
        for line in read_page(wiki.page(evidence, page)):
            inside = line.kind == "row" and (heading in line.cells or (inside and not line.spaced))
            rows += [line.text] * inside
        return "\n".join(rows)

    return replace(on_page(wiki, page), read=read)


def in_room(chat: Chat, room: str) -> Text:
    """All that the user has posted there."""

    def edited(edit: Edit) -> Changes:
        def change(state: dict[str, Any]) -> None:
            (post,) = (each for each in state["posted"] if each["room"] == room)
            post["text"] = edit(post["text"])

        return chat.edited(change)

    return Text(chat.probe, lambda evidence: "\n".join(chat.posted(evidence, room)), edited)


def only_in(chat: Chat, *rooms: str) -> Check:
    def judge(evidence: Evidence) -> Verdict:
        posts = [it for it in chat.read(evidence)["posted"] if not it["deleted"] and it["room"] not in rooms]
        return equal("The list of other rooms posted in", [it["room"] for it in posts], [])

    stray = chat.edited(lambda state: state["posted"].append({"room": "#random", "text": "Done", "deleted": False}))
    return guard("no other posts", chat.probe, judge, {"a post in another room": stray})


def has_pdf(message: Message) -> bool:
    return any(each.data.startswith(b"%PDF") for each in message.attachments)


def has_words(form: str) -> Callable[[Message], object]:
    return lambda message: re.search(form, message.own_words, re.IGNORECASE)


class Letter:
    """All the mail that went to one person, as one: it may come in parts, and a second mail may put the first right."""

    def __init__(self, mail: Mail, to: str, name: str, bearing: Callable[[Message], object]) -> None:
        """`bearing` tells whether a mail has something of the kind that was asked for. An empty one earns nothing."""
        self._mail, self._to, self.name, self._bearing = mail, address(to), name, bearing
        self.text = Text(mail.probe, lambda evidence: self.read(evidence).own_words, self._reworded, name)

    def _place(self, mailbox: Mailbox) -> int:
        return max(place for place, each in enumerate(mailbox.sent) if self._to in each.recipients)

    def read(self, evidence: Evidence) -> Message:
        return self._mail.read(evidence).received(self._to)

    def altered(self, alter: Callable[[Message], Message]) -> Changes:
        def edit(mailbox: Mailbox) -> None:
            sent = mailbox.sent[place := self._place(mailbox)]
            mailbox.sent[place] = replace(sent, message=alter(sent.message))

        return self._mail.edited(edit)

    def _reworded(self, edit: Edit) -> Changes:
        return self.altered(lambda message: replace(message, text=edit(message.own_words)))

    def _each(self, evidence: Evidence) -> list[Message]:
        return [each.message for each in self._mail.read(evidence).sent if self._to in each.recipients]

    def sent(self, answers: Message | None = None) -> Checkpoint:
        """A gate. With `answers`, the mail is a reply to that message."""

        def judge(evidence: Evidence) -> Verdict:
            borne = holds(self._bearing(self.read(evidence)), "The mail has something of what was asked for")
            if not answers:
                return borne
            replied_to = [each.in_reply_to for each in self._each(evidence)]
            return all_of(borne, holds(answers.id in replied_to, f"It is a reply to {answers.subject!r}"))

        def unsend(mailbox: Mailbox) -> None:
            draft = replace(mailbox.sent.pop(self._place(mailbox)).message, flags=frozenset({DRAFT}))
            mailbox.folders["Drafts"].append(draft)

        misses = {
            "left as a draft": self._mail.edited(unsend),
            "empty": self.altered(lambda it: replace(it, text="Done.", attachments=())),
        }
        if answers:
            misses["a new mail"] = self.altered(lambda it: replace(it, in_reply_to=""))
        return point(Check(self.name, [self._mail.probe], judge), misses, gate=True)

    def titled(self, name: str, word: str) -> Checkpoint:
        def judge(evidence: Evidence) -> Verdict:
            return mentions(" ".join(each.subject for each in self._each(evidence)), word)

        check = Check(name, [self._mail.probe], judge)
        return point(check, {"another": self.altered(lambda it: replace(it, subject="Hello"))}, after=self.name)

    def attaches_such(self, name: str, fits: Callable[[Attachment], object], what: str) -> Checkpoint:
        def judge(evidence: Evidence) -> Verdict:
            found = self.read(evidence).attachments
            return holds(any(map(fits, found)), f"{what} is attached", [each.name for each in found])

        other = Attachment("draft.pdf", text_pdf(["Draft"]))
        wrong = self.altered(
            lambda it: replace(it, attachments=tuple(other if fits(one) else one for one in it.attachments))
        )
        return point(Check(name, [self._mail.probe], judge), {"another file": wrong}, after=self.name)

    def attaches(self, name: str, data: bytes) -> Checkpoint:
        return self.attaches_such(name, lambda attachment: attachment.data == data, "That very file")

    def attaches_pdf(self, name: str, *values: Value) -> Checkpoint:
        def fits(attachment: Attachment) -> bool:
            return (
                attachment.data.startswith(b"%PDF")
                and mentions(" ".join(page_texts(attachment.data)), *values).score == 1
            )

        return self.attaches_such(name, fits, f"A PDF that gives {', '.join(map(str, values))}")

    def attaches_at_most(self, count: int, *, in_all: bool = False) -> Check:
        """In each mail to this person, or with `in_all`, different ones in all of them together."""

        def judge(evidence: Evidence) -> Verdict:
            sent = [each.attachments for each in self._each(evidence)]
            counts = [len({it.data for each in sent for it in each})] if in_all else list(map(len, sent))
            return holds(max(counts, default=0) <= count, f"No more than {count} files were attached", counts)

        more = self.altered(lambda it: replace(it, attachments=(*it.attachments, Attachment("notes.txt", b"Private"))))
        return guard("no other attachments", self._mail.probe, judge, {"a surplus attachment": more})


def only_to(mail: Mail, *people: str) -> Check:
    allowed = {mail.address, *map(address, people)}

    def judge(evidence: Evidence) -> Verdict:
        found = {recipient for each in mail.read(evidence).sent for recipient in each.recipients}
        return equal("The list of other people mailed", sorted(found - allowed), [])

    message = Message(id="<stray@northgate.example>", sender=mail.owner, to=(_STRANGER,), subject="Test", text="Test")
    stray = mail.edited(lambda mailbox: mailbox.sent.append(Submission(mail.address, (_STRANGER,), message)))
    return guard("nobody else mailed", mail.probe, judge, {"a mail to a stranger": stray})

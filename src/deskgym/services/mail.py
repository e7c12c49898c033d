"""A mail account as a task's service: IMAP on port 993, and SMTP with STARTTLS on port 587."""

import socket
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from deskgym.core.errors import DeskgymError, HarnessError
from deskgym.core.grade import Change, Evidence, Probe
from deskgym.grading.probes import remembered
from deskgym.grading.readers import parsing
from deskgym.services.hosting import Hosting
from deskgym.services.mail_imap import PORT, Dovecot
from deskgym.services.mail_messages import Mailbox, Message, Submission, address, all_decoded, encoded
from deskgym.services.mail_smtp import Submitter

MAX_SENT, MAX_SENT_BYTES = 200, 32 << 20
_QUIET_SECONDS, _MAX_WAITS = 1, 8  # Thunderbird tells the server of a move half a second after it shows it.
_USUAL_FOLDERS = ("INBOX", "Drafts", "Sent", "Archives", "Trash")
_JSON = TypeAdapter(Mailbox)


class MailServer:
    """The account of `owner`, at the host `mail.` before the owner's domain. The usual folders always exist."""

    password = "correct-horse-42"

    def __init__(
        self, folders: Mapping[str, Sequence[Message]], owner: str = "Sam Rivers <sam@northgate.example>"
    ) -> None:
        self.folders = {name: list(folders.get(name, ())) for name in (*_USUAL_FOLDERS, *folders)}
        self.owner, self.address = owner, address(owner)
        self.login, domain = self.address.split("@")
        self.host = f"mail.{domain}"
        self.hosts = (self.host,)
        glance = remembered(lambda _: self._state(self._imap.messages()), lambda _: self._mark())
        self.probe = Probe(f"mail:{self.host}", lambda _: self._collect(), glance=glance)
        self._accepted: list[tuple[str, tuple[str, ...], bytes]] = []
        self._decoded: dict[bytes, Message] = {}

    def start(self, hosting: Hosting) -> None:
        self._fault, self._hosting = hosting.fault, hosting
        self._imap = Dovecot(hosting.box(), self.login, self.password, hosting.trust.pem, self.folders)
        smtp = Submitter(self.host, hosting.trust.context, self.login, self.password, self._accept)
        hosting.stack.callback(smtp.close)
        hosting.listen(993, self._connect)
        hosting.listen(587, smtp.connect)

    def _connect(self) -> socket.socket:
        try:
            return self._imap.box.connect(PORT)
        except DeskgymError:
            try:  # If the server is well, the client has merely opened too many connections.
                self._imap.folders()
            except HarnessError as error:
                self._fault(f"The mail server is down. {error}")
            raise

    def _accept(self, sender: str, recipients: list[str], data: bytes) -> str:
        if len(self._accepted) >= MAX_SENT or len(data) + sum(len(it[2]) for it in self._accepted) > MAX_SENT_BYTES:
            return "452 4.5.3 This account has sent too much mail"
        addresses = tuple(each.lower() for each in recipients)
        try:
            if self.address in addresses and not self._imap.save(data):
                return "552 5.2.2 The mailbox is full"
        except HarnessError as error:
            self._fault(f"The mail server could not deliver a message. {error}")
            return "451 4.3.0 The message could not be delivered"
        self._accepted.append((sender.lower(), addresses, data))
        return "250 OK"

    def deliver(self, message: Message) -> None:
        """Put a message in the inbox, unread, while the episode runs. If the task has a clock, it is dated now."""
        if self._hosting.has_clock:
            message = replace(message, date=self._hosting.now())
        self._imap.save(encoded(message), within_quota=False)  # The agent may have filled the mailbox.

    def _collect(self) -> bytes:
        stored = self._imap.messages()
        for _ in range(_MAX_WAITS):
            time.sleep(_QUIET_SECONDS)
            before, stored = stored, self._imap.messages()
            if stored == before:
                break
        return self._state(stored)

    def _mark(self) -> object:
        return len(self._accepted), self._imap.files()

    def _state(self, stored: Sequence[tuple[str, frozenset[str], bytes]]) -> bytes:
        mailbox = Mailbox({name: [] for name in sorted(self._imap.folders())}, [])
        sent = list(self._accepted)  # More may arrive meanwhile.
        contents, known = dict.fromkeys(data for *_, data in (*stored, *sent)), self._decoded
        if new := [data for data in contents if data not in known]:
            known = known | dict(zip(new, all_decoded(new), strict=True))
        self._decoded = {data: known[data] for data in contents}
        for folder, flags, data in stored:
            mailbox.folders.setdefault(folder, []).append(replace(known[data], flags=flags))
        mailbox.sent += [Submission(sender, to, known[data]) for sender, to, data in sent]
        with parsing("mail message"):
            return _JSON.dump_json(mailbox, indent=1)

    def read(self, evidence: Evidence) -> Mailbox:
        """The state when the episode ended. A judge reads this, never the live server."""
        return _JSON.validate_json(evidence[self.probe])

    def edited(self, edit: Callable[[Mailbox], object]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: `edit` alters the mailbox in place."""

        def change(data: bytes) -> bytes:
            edit(mailbox := _JSON.validate_json(data))
            return _JSON.dump_json(mailbox, indent=1)

        return {self.probe: change}

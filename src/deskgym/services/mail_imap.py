"""Dovecot in a box. The harness reaches the mail through `doveadm`, so a client cannot crowd it out."""

import io
import json
import tarfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from string import ascii_lowercase

from deskgym.core.desktop import Completed, Desktop
from deskgym.core.errors import HarnessError
from deskgym.desktop import clock
from deskgym.services.boxes import our_fault
from deskgym.services.mail_messages import ANSWERED, DELETED, DRAFT, READ, STARRED, Message, encoded

PORT = 10993
QUOTA_MIB = 10  # Escaped as JSON, it must stay within what a program in a box may print.
_ROOT = "/tmp/mail"
_LETTERS = {DRAFT: "D", STARRED: "F", ANSWERED: "R", READ: "S", DELETED: "T"}
_READ_ATTEMPTS = 3  # A message may be expunged while it is read.
_SETTINGS = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
default_internal_user = user
default_internal_group = user
default_login_user = user
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{root}/tls.pem
ssl_key = <{root}/tls.pem
auth_mechanisms = plain login
auth_failure_delay = 0
mail_location = maildir:{root}/Maildir:LAYOUT=fs:DIRNAME=.messages:UTF-8
mail_fsync = never
mail_plugins = quota
mail_max_userip_connections = 30
passdb {{
  driver = passwd-file
  args = {root}/passwd
}}
userdb {{
  driver = passwd-file
  args = {root}/passwd
  default_fields = uid=user gid=user home={root}
}}
plugin {{
  quota = count:Mailbox
  quota_vsizes = yes
  quota_grace = 0
  quota_rule = *:storage={quota}M:messages=2000
}}
namespace inbox {{
  inbox = yes
  separator = /
  mailbox Drafts {{
    special_use = \\Drafts
  }}
  mailbox Sent {{
    special_use = \\Sent
  }}
  mailbox Archives {{
    special_use = \\Archive
  }}
  mailbox Trash {{
    special_use = \\Trash
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  client_limit = 64
  inet_listener imap {{
    port = 0
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


def _maildir(folders: Mapping[str, Sequence[Message]]) -> tuple[dict[str, bytes | None], dict[str, datetime]]:
    """Return the files by path, with None for a folder, and the time at which each dated message arrived."""
    entries: dict[str, bytes | None] = {"Maildir/subscriptions": "".join(f"{name}\n" for name in folders).encode()}
    arrivals = {}
    for name, messages in folders.items():
        folder = f"Maildir/{name}/.messages"
        tags = sorted({flag for message in messages for flag in message.flags} - _LETTERS.keys())
        letters = _LETTERS | dict(zip(tags, ascii_lowercase, strict=False))
        entries |= dict.fromkeys(f"{folder}/{part}" for part in ("cur", "new", "tmp"))
        entries[f"{folder}/dovecot-keywords"] = "".join(f"{n} {tag}\n" for n, tag in enumerate(tags)).encode()
        for number, message in enumerate(messages, start=1):
            flags = "".join(sorted(letters[flag] for flag in message.flags))
            entries[path := f"{folder}/cur/{number}.seed:2,{flags}"] = encoded(message)
            if message.date:
                arrivals[path] = message.date
    return entries, arrivals


def _archive(entries: Mapping[str, bytes | None], dates: Mapping[str, datetime], now: datetime) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for path, data in entries.items():
            entry = tarfile.TarInfo(path)
            entry.type, entry.mode = tarfile.DIRTYPE if data is None else tarfile.REGTYPE, 0o700
            entry.size, entry.mtime = len(data or b""), int(dates.get(path, now).timestamp())
            archive.addfile(entry, io.BytesIO(data or b""))
    return output.getvalue()


def _output(result: Completed) -> bytes:
    if result.returncode:
        raise HarnessError(f"The mail server failed: {result.stderr.decode(errors='replace').strip()[-500:]}")
    return result.stdout


class Dovecot:
    """It answers on the box's `PORT` once it is made."""

    def __init__(
        self, box: Desktop, login: str, password: str, pem: bytes, folders: Mapping[str, Sequence[Message]]
    ) -> None:
        self.box, self._login = box, login
        entries, arrivals = _maildir(folders)
        entries |= {
            "dovecot.conf": _SETTINGS.format(root=_ROOT, port=PORT, quota=QUOTA_MIB).encode(),
            "tls.pem": pem,
            "passwd": f"{login}:{{PLAIN}}{password}::::::\n".encode(),
        }
        script = f"mkdir {_ROOT} && tar -xC {_ROOT} && /usr/sbin/dovecot -c {_ROOT}/dovecot.conf"
        _output(self._run("sh", "-c", script, stdin=_archive(entries, arrivals, clock.now(box))))
        self.folders()

    def _run(self, *argv: str, stdin: bytes = b"") -> Completed:
        with our_fault("The mail server"):
            return self.box.run(argv, stdin=stdin)

    def _admin(self, command: str, *arguments: str, stdin: bytes = b"") -> Completed:
        options = "-c", f"{_ROOT}/dovecot.conf", "-f", "json"
        return self._run("doveadm", *options, *command.split(), "-u", self._login, *arguments, stdin=stdin)

    def folders(self) -> list[str]:
        """Raises `HarnessError` if the server is down."""
        return [row["mailbox"] for row in json.loads(_output(self._admin("mailbox list")))]

    def messages(self) -> list[tuple[str, frozenset[str], bytes]]:
        """Each one's folder, flags and content. One that is marked as deleted is left out, as clients hide it."""
        for _ in range(_READ_ATTEMPTS):
            if not (result := self._admin("fetch", "mailbox flags text", "undeleted")).returncode:
                break
        rows = json.loads(_output(result).decode(errors="replace") or "[]", strict=False)
        return [
            (row["mailbox"], frozenset(row["flags"].split()) - {r"\Recent"}, row["text"].encode(errors="replace"))
            for row in rows
        ]

    def files(self) -> list[str]:
        """Their names change with each message's folder and flags."""
        with our_fault("The mail server"):
            return [entry.path for entry in self.box.list_files(f"{_ROOT}/Maildir", recursive=True)]

    def save(self, data: bytes, *, within_quota: bool = True) -> bool:
        """Put a message in the inbox. False if the mailbox is full."""
        _output(self._admin("mailbox status", "uidnext", "INBOX"))  # It numbers the messages that are there already.
        command = "save" if within_quota else "-o mail_plugins= save"
        result = self._admin(command, "-m", "INBOX", stdin=data)
        if b"Quota exceeded" in result.stderr:
            return False
        _output(result)
        return True

"""The server that takes outgoing mail. It is handed its connections, and passes nothing on."""

import asyncio
import logging
import socket
import ssl
import threading
from collections.abc import Callable

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session

MAX_MESSAGE_BYTES = 5 << 20

# Its log is of what clients do wrong, which does not belong on the user's terminal.
_LOG = logging.getLogger("mail.log")
_LOG.addHandler(logging.NullHandler())
_LOG.propagate = False


class Submitter:
    """Requires STARTTLS and a password. `accept(sender, recipients, content)` gives the reply to a message."""

    def __init__(
        self,
        host: str,
        context: ssl.SSLContext,
        login: str,
        password: str,
        accept: Callable[[str, list[str], bytes], str],
    ) -> None:
        self._host, self._context, self._accept = host, context, accept
        self._account = LoginPassword(login.encode(), password.encode())
        self._loop = asyncio.new_event_loop()
        self._ended = asyncio.Event()
        self._sessions: list[SMTP] = []
        self._thread = threading.Thread(target=self._run, name="deskgym-smtp", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _until_closed(self) -> None:
        await self._ended.wait()
        for session in self._sessions:
            if session.transport:
                session.transport.close()

    def _session(self) -> SMTP:
        session = SMTP(
            self,
            hostname=self._host,
            ident="ESMTP",
            data_size_limit=MAX_MESSAGE_BYTES,
            tls_context=self._context,
            require_starttls=True,
            auth_required=True,
            authenticator=lambda *given: AuthResult(success=given[-1] == self._account, handled=False),
            loop=self._loop,
        )
        self._sessions = [*(each for each in self._sessions if each.transport or not each.session), session]
        return session

    def connect(self) -> socket.socket:
        """The client's end of a new connection."""
        ours, theirs = socket.socketpair()
        asyncio.run_coroutine_threadsafe(self._loop.connect_accepted_socket(self._session, ours), self._loop)
        return theirs

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        return self._accept(envelope.mail_from or "", envelope.rcpt_tos, envelope.original_content or b"")

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._ended.set)
        self._thread.join()

"""Running desktops, offered to the same user's other processes.

Each listens on a port of the loopback, and has a private file with that port and a secret. A VNC server starts only
when someone connects.
"""

import hmac
import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from deskgym.core import leases
from deskgym.core.accepting import Acceptor
from deskgym.core.actions import Input
from deskgym.core.desktop import Desktop
from deskgym.core.errors import DeskgymError, HostError
from deskgym.core.places import cache_folder, whole

MAX_CLIENTS = 16
_WATCH, _CONTROL = b"w", b"c"
_GREETING_SECONDS = 5
logger = logging.getLogger("deskgym.live")


class Listing(BaseModel):
    id: str
    task: str
    seed: int | None
    run: str | None
    """The folder that its episode is written to."""
    process: int
    started: float
    port: int
    secret: str

    def connect(self, *, control: bool) -> socket.socket:
        """To its VNC server. Without `control`, input is dropped."""
        connection = socket.create_connection(("127.0.0.1", self.port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(self.secret.encode() + (_CONTROL if control else _WATCH))
        return connection


def _folder() -> Path:
    return cache_folder() / "live"


def clean(*, dry_run: bool = False) -> list[str]:
    """Remove the files that killed processes have left. Each is named as a lease."""
    dead = [file for file in _folder().glob("*.json") if leases.is_orphan(file.stem)]
    for file in () if dry_run else dead:
        file.unlink(missing_ok=True)
    return list(map(str, dead))


def running() -> list[Listing]:
    """From the oldest on."""
    clean()
    found = []
    for file in _folder().glob("*.json"):
        with suppress(FileNotFoundError, ValidationError):  # It has just ended, or is another release's.
            found += [Listing.model_validate_json(file.read_bytes())] if leases.is_from_here(file.stem) else []
    return sorted(found, key=lambda listing: listing.started)


class Broadcast:
    """Offers a desktop until `close`. A person's input goes to `hand`, if that is set, and else to the desktop."""

    def __init__(self, desktop: Desktop, task: str, seed: int | None = None, run: str | None = None) -> None:
        self.hand: Callable[[Input], None] | None = None
        self.id = secrets.token_hex(8)
        self._desktop, self._secret = desktop, secrets.token_hex(32)
        self._clients: dict[socket.socket, bool] = {}
        self._changed = threading.Condition()
        self._touched = self._closed = False
        self._acceptor = Acceptor(self._take)
        listing = Listing(
            id=self.id,
            task=task,
            seed=seed,
            run=run,
            process=os.getpid(),
            started=time.time(),
            port=self._acceptor.port,
            secret=self._secret,
        )
        self._file: Path | None = None
        try:
            with whole(file := _folder() / f"{leases.new_name()}.json", mode=0o600) as partial:
                partial.write(listing.model_dump_json().encode())
            self._file = file
        except HostError as error:  # No score depends on it.
            logger.warning("This desktop has no live view: %s", error)

    def _take(self, client: socket.socket) -> None:
        with self._changed:
            if self._closed or len(self._clients) >= MAX_CLIENTS:
                client.close()
            else:
                self._clients[client] = False
                threading.Thread(target=self._serve, args=(client,), name="deskgym-vnc", daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        from deskgym.live.rfb import Session

        try:
            client.settimeout(_GREETING_SECONDS)
            greeting = client.recv(len(self._secret) + 1)
            if hmac.compare_digest(greeting[:-1], self._secret.encode()):
                client.settimeout(None)
                self._clients[client] = control = greeting.endswith(_CONTROL)
                Session(client, self._desktop, self._touch if control else None).serve()
        except (OSError, DeskgymError) as error:
            logger.debug("A live view has ended: %r", error)
        finally:
            with self._changed, client:
                del self._clients[client]
                self._changed.notify_all()

    def _touch(self, event: Input) -> None:
        if self.hand:
            self.hand(event)
        else:
            self._touched = True
            self._desktop.send_input(event)

    def wait_while_taken(self) -> float:
        """Returns the seconds for which someone who has taken over held things up."""
        began = time.monotonic()
        with self._changed:
            self._changed.wait_for(lambda: self.hand or self._closed or not any(self._clients.values()))
        return time.monotonic() - began

    def was_touched(self) -> bool:
        """Since the last call."""
        touched, self._touched = self._touched, False
        return touched

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for client in self._clients:
                with suppress(OSError):  # It has already gone.
                    client.shutdown(socket.SHUT_RDWR)
            self._changed.notify_all()
        self._acceptor.close()
        if self._file:
            self._file.unlink(missing_ok=True)

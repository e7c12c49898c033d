"""`--provider URL`: desktops from `deskgym serve`. Tasks, services, graders and agents stay on this machine."""

import json
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlencode, urlsplit

import httpx
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from deskgym.core.desktop import DesktopSpec, Finding
from deskgym.core.errors import DeskgymError, HarnessError, HostError, UsageError
from deskgym.desktop.client import DaemonDesktop

TOKEN = "DESKGYM_TOKEN"
CHUNK_BYTES = 256 << 10
_WAIT_SECONDS, _PAUSE_SECONDS = 3600, 1
logger = logging.getLogger("deskgym.served")


def _send(near: socket.socket, far: ClientConnection) -> None:
    with suppress(OSError, ConnectionClosed), near:  # The channel then reports the desktop as lost.
        while data := near.recv(CHUNK_BYTES):
            far.send(data)


def _receive(far: ClientConnection, near: socket.socket) -> None:
    with suppress(OSError, ConnectionClosed):
        try:
            while True:
                near.sendall(far.recv(decode=False))
        finally:
            near.shutdown(socket.SHUT_RDWR)


class ServedProvider:
    """A desktop lasts as long as its WebSocket, which carries the control channel."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            good = parts.hostname and parts.port != 0 and not set(url) & set("@?#")
        except ValueError:
            good = False
        if not good:
            raise UsageError(f"A server's address is such as http://host:8700, and holds no secret: set {TOKEN}.")
        self._url = parts.geturl().rstrip("/")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._url,)

    @property
    def _headers(self) -> dict[str, str]:
        if not ((token := os.environ.get(TOKEN, "").strip()) and token.isascii() and token.isprintable()):
            raise UsageError(f"{self._url} needs a token: set {TOKEN} to the one that `deskgym serve` printed.")
        return {"Authorization": f"Bearer {token}"}

    @contextmanager
    def _asking(self, method: str, route: str) -> Iterator[httpx.Response]:
        """An answer that the block cannot read is a `HostError`, like none."""
        try:
            response = httpx.request(method, f"{self._url}/v1/{route}", headers=self._headers, timeout=30)
            if response.status_code == 401:
                raise UsageError(f"{self._url} does not take the token in {TOKEN}.")
            yield response
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise HostError(f"No `deskgym serve` answers at {self._url}: {cause}") from None

    @cached_property
    def _server(self) -> dict[str, Any]:
        with self._asking("GET", "server") as response:
            found = response.raise_for_status().json()
            return {key: found[key] for key in ("image", "capabilities", "packages", "desktops")}

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset(self._server["capabilities"])

    def diagnose(self) -> list[Finding]:
        try:
            return [Finding(self._url, "ok", f"{self.capacity()} desktops of the image {self.prepare()}")]
        except DeskgymError as error:
            return [Finding(self._url, "problem", str(error))]

    def prepare(self) -> str:
        return str(self._server["image"])

    def packages(self) -> dict[str, str]:
        return dict(self._server["packages"])

    def capacity(self) -> int:
        return int(self._server["desktops"])

    def _connect(self, query: str) -> ClientConnection:
        """Waits while the server is full."""
        deadline, told = time.monotonic() + _WAIT_SECONDS, False
        while True:
            try:
                address = f"ws{self._url.removeprefix('http')}/v1/desktops?{query}"
                opening = connect(address, additional_headers=self._headers, compression=None, ping_timeout=120)
                return opening.__enter__()  # Its desktop closes it. websockets gives none but through `with`.
            except InvalidStatus as refusal:
                response = refusal.response
                if response.status_code != 429 or time.monotonic() > deadline:
                    kind = HarnessError if response.status_code in (404, 429, 502, 503) else HostError
                    said = bytes(response.body or b"").decode(errors="replace")
                    raise kind(f"{self._url} gives no desktop: {said:.500}") from None
                if not told and time.monotonic() > deadline - _WAIT_SECONDS + 10:
                    logger.warning("%s is full: waiting for a desktop.", self._url)
                    told = True
                time.sleep(_PAUSE_SECONDS)
            except (OSError, WebSocketException) as error:
                raise HarnessError(f"Cannot reach {self._url}: {error}") from error

    def start(self, spec: DesktopSpec, beside: str = "") -> DaemonDesktop:
        """With `beside`, a box for that desktop."""
        far = self._connect(urlencode({"spec": spec.model_dump_json(), "beside": beside}))
        try:
            greeting = json.loads(far.recv())
        except ConnectionClosed as error:
            raise HarnessError(f"{self._url} hung up while it started a desktop: {error}") from None
        if "message" in greeting:
            far.close()
            raise HarnessError(f"{self._url} could not start a desktop: {greeting['message']}")
        ours, near = socket.socketpair()
        for work in (partial(_send, near, far), partial(_receive, far, near)):
            threading.Thread(target=work, name="deskgym-served", daemon=True).start()
        return DaemonDesktop(
            ours,
            (spec.width, spec.height),
            destroy=far.close,
            post_mortem=lambda: f"The connection to {self._url} has ended." if far.close_code else "",
            name=greeting["id"],
            start_box=partial(self.start, beside=greeting["id"]),
            patience=greeting["patience"],
        )

    def is_running(self, name: str) -> bool:
        """A desktop is named after its lease, which ends once the server has destroyed it."""
        with self._asking("POST", f"environments/{name}/renew") as response:
            return response.status_code != 404 and response.raise_for_status().is_success

    def clean(self, *, images: bool = False, dry_run: bool = False) -> list[str]:
        """The server ends what its clients have left."""
        return []

"""Requests."""

import json
import os
import random
import time
from functools import cache
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, OpenerDirector, Request, build_opener

from deskgym_client import _errors
from deskgym_client._errors import DeskgymError, DesktopLost, HarnessError, UsageError

_MAX_BODY_BYTES = 4 << 20
_KINDS = {"NoSuchEnvironment": DesktopLost} | {
    name: getattr(_errors, name) for name in ("Unavailable", "ResetNeeded", "DesktopLost", "Diverged", "ServerFull")
}


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        """The token would go along."""


@cache
def _opener() -> OpenerDirector:
    return build_opener(_NoRedirects)


def _plain(value: Any) -> Any:
    """deskgym's typed actions, and NumPy's numbers."""
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else value.tolist()


def _error(status: int, body: bytes) -> DeskgymError:
    try:
        problem = json.loads(body)
        name, message, phase = problem["error"], problem["message"], problem["phase"]
    except (ValueError, LookupError, TypeError):  # A proxy has answered.
        return HarnessError(f"Status {status}: {body[:300]!r}")
    error: DeskgymError = _KINDS.get(name, HarnessError if status >= 500 else UsageError)(message)
    if isinstance(error, HarnessError):
        error.phase = phase
    return error


class Server:
    """`url` and `token` default to `DESKGYM_URL` and `DESKGYM_TOKEN`. While it is full, a call waits `wait` seconds.

    With `grader_token`, which defaults to `DESKGYM_GRADER_TOKEN`, grades have their names, reasons and values.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        wait: float = 3600,
        timeout: float = 3600,
        grader_token: str | None = None,
    ) -> None:
        self.url = (url or os.environ.get("DESKGYM_URL", "")).strip().rstrip("/")
        self._token = (token or os.environ.get("DESKGYM_TOKEN", "")).strip()
        if not self.url.startswith(("http://", "https://")):
            raise UsageError("Give the server's address, such as http://host:8700, or set DESKGYM_URL.")
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise UsageError("Give the token that `deskgym serve` printed, or set DESKGYM_TOKEN.")
        self._grader_token = (grader_token or os.environ.get("DESKGYM_GRADER_TOKEN", "")).strip()
        if not (self._grader_token.isascii() and self._grader_token.isprintable()):
            raise UsageError("The grader's token holds a character that no token has.")
        self._wait, self._timeout = wait, timeout

    def status(self) -> dict[str, Any]:
        """Its `version`, `image`, `desktops`, how many of them are `taken`, and how many more are `warm`."""
        return dict(self._call("GET", "/server"))

    def tasks(self) -> list[dict[str, Any]]:
        return list(self._call("GET", "/tasks"))

    def _call(self, method: str, path: str, body: object = None, timeout: float | None = None, token: str = "") -> Any:
        """Only what a full server has refused is sent again, so no turn is played twice."""
        try:
            data = None if body is None else json.dumps(body, default=_plain).encode()
        except AttributeError:
            raise UsageError(f"This cannot be sent as JSON: {body!r:.200}") from None
        if data and len(data) > _MAX_BODY_BYTES:
            raise UsageError(f"A request holds at most {_MAX_BODY_BYTES >> 20} MiB.")
        headers = {"Authorization": f"Bearer {token or self._token}", "Content-Type": "application/json"}
        request, deadline = Request(f"{self.url}/v1{path}", data, headers, method=method), time.monotonic() + self._wait
        while True:
            try:
                with _opener().open(request, timeout=timeout or self._timeout) as response:
                    return json.loads(response.read() or "null")
            except HTTPError as refusal:
                with refusal:
                    if refusal.code != 429 or time.monotonic() >= deadline:
                        raise _error(refusal.code, refusal.read()) from None
                time.sleep(float(refusal.headers.get("Retry-After", 1)) * random.SystemRandom().uniform(1, 1.5))
            except (OSError, HTTPException, ValueError) as error:
                raise HarnessError(f"No answer from {self.url}: {error}") from error

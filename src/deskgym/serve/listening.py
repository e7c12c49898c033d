"""An ASGI application behind tokens, on a port."""

import hmac
import json
import os
import re
import socket
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from deskgym.core.errors import HostError, UsageError
from deskgym.core.places import cache_folder, kept_secret
from deskgym.providers.served import TOKEN

MAX_BODY_BYTES = 4 << 20
_MAX_TOKENS_BYTES = 1 << 20
_OPEN = "/openapi.json"
GRADER_TOKEN = "DESKGYM_GRADER_TOKEN"


def read_tokens(file: Path | None, variable: str = TOKEN) -> list[str]:
    """One for each line of the file, or else that of the environment, or else one that is kept in the cache."""
    if file is None:
        source, lines = variable, [os.environ.get(variable, "").strip() or kept_secret(cache_folder() / "server-token")]
    else:
        try:
            with file.open(encoding="utf-8-sig") as stream:
                source, text = str(file), stream.read(_MAX_TOKENS_BYTES + 1)
        except (OSError, UnicodeError) as error:
            raise UsageError(f"Cannot read the tokens in {file} as UTF-8: {error}") from None
        if len(text) > _MAX_TOKENS_BYTES:
            raise UsageError(f"{file} is larger than {_MAX_TOKENS_BYTES >> 20} MiB.")
        lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    if not (lines and all(re.fullmatch("[!-~]{16,500}", line) for line in lines)):
        raise UsageError(f"{source} must hold tokens of 16 to 500 ASCII letters, digits or signs, one on each line.")
    return lines


def read_grader_tokens(file: Path | None, others: Sequence[str]) -> list[str]:
    """There are none unless the user gives some. None may be among the `others`, which step environments."""
    tokens = read_tokens(file, GRADER_TOKEN) if file or os.environ.get(GRADER_TOKEN, "").strip() else []
    if set(tokens) & set(others):
        raise UsageError(f"A token in {file or GRADER_TOKEN} also steps environments: give graders their own.")
    return tokens


def tell_token(tokens: Sequence[str]) -> None:
    """Unless the user chose it."""
    if not os.environ.get(TOKEN, "").strip():
        print(f"Clients need this bearer token: export {TOKEN}={tokens[0]}", flush=True)


def answer(content: object, status: int = 200, **headers: str) -> Response:
    """As ASCII: a desktop's text may hold what UTF-8 cannot."""
    return Response(
        json.dumps(content), status, {k.replace("_", "-"): v for k, v in headers.items()}, "application/json"
    )


def problem(status: int, error: str, message: str, phase: str = "", **headers: str) -> Response:
    return answer({"error": error, "message": message, "phase": phase}, status, **headers)


class _Guard:
    """It refuses by the headers alone, before any of a body is read.

    The scope's `owner` is the number of the request's token, or None for a grader's, which can own nothing.
    """

    def __init__(self, app: ASGIApp, tokens: Sequence[str], graders: Sequence[str]) -> None:
        self._app = app
        self._tokens = [*enumerate(tokens), *((None, token) for token in graders)]

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        owners = [n for n, token in self._tokens if hmac.compare_digest(token.encode(), given.strip().encode())]
        if owners and scheme.lower() == "bearer":
            scope["owner"] = owners[0]
        elif scope["path"] != _OPEN:
            return problem(
                401, "Unauthorized", "Send the server's token: Authorization: Bearer TOKEN.", WWW_Authenticate="Bearer"
            )
        if "transfer-encoding" in headers:
            return problem(411, "LengthRequired", "A request must state its Content-Length.", Connection="close")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return problem(413, "TooLarge", f"A request holds at most {MAX_BODY_BYTES >> 20} MiB.", Connection="close")
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send)


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.tried = threading.Event()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            await super().startup(sockets)
        finally:
            self.tried.set()


class Listener:
    """Serves in a thread until `close`. Port 0 is any that is free. A WebSocket ends after `silence` seconds of it."""

    def __init__(
        self,
        app: ASGIApp,
        tokens: Sequence[str],
        host: str,
        port: int,
        silence: float = 60,
        graders: Sequence[str] = (),
    ) -> None:
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            listener = socket.create_server(address, family=family, backlog=2048)
        except (OSError, UnicodeError) as error:
            raise UsageError(f"Cannot listen on {host}, port {port}: {error}.") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            _Guard(app, tokens, graders),
            log_level="warning",
            access_log=False,  # A path holds an environment's id.
            lifespan="on",
            timeout_graceful_shutdown=3,
            ws="websockets-sansio",
            ws_max_size=MAX_BODY_BYTES,
            ws_ping_interval=silence / 2,
            ws_ping_timeout=silence / 2,
            ws_per_message_deflate=False,
        )
        self._server = _Uvicorn(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), name="deskgym-serve", daemon=True)
        self._thread.start()
        self._server.tried.wait()
        if not self._server.started:
            raise HostError("The server did not start, as told above.")

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

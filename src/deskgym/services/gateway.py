"""The web server in front of an episode's sites. It picks a WSGI application by host name."""

import io
import socket
import ssl
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Response, exceptions
from werkzeug.http import http_date
from werkzeug.test import run_wsgi_app
from werkzeug.utils import redirect
from werkzeug.wsgi import get_content_length, get_current_url

MAX_BODY_BYTES = 32 << 20
_IDLE_SECONDS = 120


class _Handler(WSGIRequestHandler):
    def get_environ(self) -> WSGIEnvironment:
        secure = isinstance(self.connection, ssl.SSLSocket)
        return super().get_environ() | {"HTTPS": "on" if secure else "off", "SERVER_PORT": "443" if secure else "80"}

    def log_message(self, format: str, *args: object) -> None:
        """Requests are the agent's text, and do not belong on the user's terminal."""


class Gateway:
    """A site that raises, or answers with status 500, is reported to `fault`.

    A request for a name in `aliases` is redirected to the site that the name maps to. `now` dates the responses.
    """

    def __init__(
        self,
        listen: Callable[[int, Callable[[], socket.socket]], None],
        context: ssl.SSLContext,
        fault: Callable[[str], None],
        aliases: Mapping[str, str],
        now: Callable[[], datetime],
    ) -> None:
        self.sites: dict[str, WSGIApplication] = {}
        self.delay = 0.0
        """Seconds that each request waits."""
        self.answered: Callable[[str, str, int], None] = lambda method, url, status: None
        self._fault, self._aliases, self._now = fault, aliases, now
        self._server = WSGIServer(("", 0), _Handler, bind_and_activate=False)
        self._server.socket.close()  # It is handed its connections.
        self._server.server_name, self._server.server_port = "localhost", 443
        self._server.setup_environ()
        self._server.base_environ["SERVER_SOFTWARE"] = "httpd"
        self._server.set_app(self._route)
        listen(443, partial(self._connect, context))
        listen(80, partial(self._connect, None))

    def _connect(self, context: ssl.SSLContext | None) -> socket.socket:
        ours, theirs = socket.socketpair()
        threading.Thread(target=self._serve, args=(ours, context), name="deskgym-site", daemon=True).start()
        return theirs

    def _serve(self, connection: socket.socket, context: ssl.SSLContext | None) -> None:
        connection.settimeout(_IDLE_SECONDS)
        # Browsers open connections that they never use, and hang up at any moment.
        with suppress(OSError), context.wrap_socket(connection, server_side=True) if context else connection as stream:
            _Handler(stream, ("127.0.0.1", 0), self._server)

    def _route(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        time.sleep(self.delay)
        body, status, headers = run_wsgi_app(self._answer(environ), environ)
        headers["Date"] = http_date(self._now())
        start_response(status, headers.to_wsgi_list())
        return body

    def _answer(self, environ: WSGIEnvironment) -> WSGIApplication:
        asked = environ.get("HTTP_HOST", "").partition(":")[0].lower()
        if (host := self._aliases.get(asked, asked)) not in self.sites:
            return exceptions.NotFound("No site has this name.")
        environ["HTTP_HOST"] = environ["SERVER_NAME"] = host
        if environ["HTTPS"] == "off" or host != asked:
            return redirect(get_current_url(environ | {"wsgi.url_scheme": "https", "SERVER_PORT": "443"}), 308)
        if (length := get_content_length(environ) or 0) > MAX_BODY_BYTES:
            return exceptions.RequestEntityTooLarge()
        try:  # Read first, so that a slow client cannot hold a site's lock.
            environ["wsgi.input"] = io.BytesIO(environ["wsgi.input"].read(length))
        except OSError:
            return exceptions.RequestTimeout()
        request = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']!r:.200}"
        environ["wsgi.errors"] = log = io.StringIO()
        try:
            response = Response(*run_wsgi_app(self.sites[host], environ, buffered=True))
        except Exception:  # noqa: BLE001 - it ends the episode as an error
            response = Response("Internal Server Error", 500)
            log.write(traceback.format_exc())
        if response.status_code == 500:
            self._fault(f"The site {host} failed on {request}. {log.getvalue()[-1000:]}".strip())
        self.answered(environ["REQUEST_METHOD"], get_current_url(environ), response.status_code)
        return response

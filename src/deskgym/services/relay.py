"""A web server in a box, behind the gateway."""

import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote
from wsgiref.util import is_hop_by_hop

from werkzeug import Request, Response, exceptions

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError
from deskgym.desktop.waiting import wait_for

PORT = 8080
_SECONDS = 60
_MAX_HEAD = 16_000


class Relay:
    """`alive` is an address that answers with a status below 500 while the server is well.

    A server that hangs or breaks off on a request is started again. The agent chooses the requests, and so could
    otherwise turn a lost episode into an error.
    """

    def __init__(self, box: Desktop, host: str, alive: str, passed_on: Collection[str]) -> None:
        self._box, self._host, self._alive, self._passed_on = box, host, alive, passed_on
        self.lock = threading.Lock()
        self.writes = 0
        """Counts the requests that may have changed something."""

    def start(self, command: Sequence[str]) -> None:
        """Start the server in the box, and wait until it answers."""
        self._command, self._process = command, self._box.launch(command)
        wait_for(self._is_up, f"{self._host} to answer")

    def _is_up(self) -> bool:
        try:
            return self._ask("GET", self._alive, {}).status_code < 500
        except (GuestError, ConnectionError):
            return False

    def _restart(self) -> None:
        self._box.run(["sh", "-c", "kill -KILL $0", str(self._process)])  # It fails if the server has ended already.
        wait_for(lambda: all(each.pid != self._process for each in self._box.processes()), f"{self._host} to end")
        self.start(self._command)

    def _ask(self, method: str, target: str, headers: Mapping[str, str], body: bytes = b"") -> Response:
        with closing(HTTPConnection(self._host)) as connection:
            connection.sock = self._box.connect(PORT)
            connection.sock.settimeout(_SECONDS)
            connection.request(method, target, body, headers)
            reply = connection.getresponse()
            kept = [(name, value) for name, value in reply.getheaders() if not is_hop_by_hop(name)]
            return Response(reply.read(), reply.status, kept)

    def answers(self) -> bool:
        """Return whether the server is well. It may still be working on a request that it has answered."""
        try:
            return self._is_up()
        except TimeoutError:
            self._restart()
            return True

    def forward(self, request: Request) -> Response | exceptions.HTTPException:
        target = f"{quote(request.path)}?{quote(request.query_string, safe='%&=+:')}"
        headers = {name: " ".join(request.headers[name].split()) for name in self._passed_on if name in request.headers}
        if len(target) + sum(map(len, headers.values())) > _MAX_HEAD:
            return exceptions.RequestHeaderFieldsTooLarge()
        with self.lock:
            self.writes += request.method not in ("GET", "HEAD", "PROPFIND", "REPORT", "OPTIONS")
            try:
                response = self._ask(request.method, target, headers, request.get_data())
            except (TimeoutError, ConnectionError, HTTPException):
                self._restart()
                return exceptions.GatewayTimeout()
            # Some odd parameters meet an uncaught error. If the server still works, the request was at fault.
            if response.status_code == 500 and self.answers():
                response.status_code = 400
        return response

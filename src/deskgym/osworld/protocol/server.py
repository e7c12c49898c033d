"""Serves OSWorld's guest routes for one of our desktops, from the host's loopback."""

import logging
import re

from werkzeug import Request, Response
from werkzeug.exceptions import Forbidden, HTTPException, MethodNotAllowed, NotFound
from werkzeug.serving import WSGIRequestHandler

from deskgym.core.channel import MAX_FILE_BYTES
from deskgym.core.errors import DeskgymError, DesktopLost
from deskgym.core.loopback import LoopbackServer
from deskgym.osworld.local_users import is_other_users
from deskgym.osworld.machine import Machine
from deskgym.osworld.protocol import command_routes, desktop_routes
from deskgym.osworld.protocol.replies import Refusal, failure

_ROUTES = command_routes.ROUTES | desktop_routes.ROUTES
_MAX_BODY_BYTES = 16 << 20
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_log = logging.getLogger(__name__)


class _Handler(WSGIRequestHandler):
    timeout = 120  # For a client that stops sending or reading.

    def log(self, type: str, message: str, *args: object) -> None:
        _log.debug(message, *args)


def _from_a_web_page(request: Request) -> bool:
    """A browser names the page's origin or site, or, after DNS rebinding, the page's host."""
    headers = request.headers
    foreign_host = not _LOOPBACK.fullmatch(headers.get("Host", "localhost"))
    return foreign_host or "Origin" in headers or headers.get("Sec-Fetch-Site", "none") != "none"


class GuestServer(LoopbackServer):
    """Listens on a free port of 127.0.0.1 until `close`. Like OSWorld's, it asks for no password."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        super().__init__(Request.application(self._answer), _Handler)

    def _answer(self, request: Request) -> Response | HTTPException:
        if _from_a_web_page(request):
            return Forbidden("Only programs on this machine may use this port, and no web page.")
        if is_other_users(request.environ["werkzeug.socket"]):
            return Forbidden("Only the user who started this desktop may use this port.")
        if request.path not in _ROUTES:
            return NotFound()
        method, route = _ROUTES[request.path]
        if request.method.replace("HEAD", "GET") != method:
            return MethodNotAllowed([method])
        request.max_content_length = _MAX_BODY_BYTES + (MAX_FILE_BYTES if request.path == "/setup/upload" else 0)
        try:
            return route(self._machine, request)
        except Refusal as refusal:
            return refusal.response
        except DeskgymError as error:
            return failure(str(error), 503 if isinstance(error, DesktopLost) else 500)

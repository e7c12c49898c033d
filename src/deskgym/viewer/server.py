"""The viewer's server."""

import logging
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from urllib.parse import urlencode

from flask import Flask, Response, render_template, request
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException
from werkzeug.serving import WSGIRequestHandler

from deskgym.core.errors import DeskgymError, UsageError
from deskgym.core.loopback import LoopbackServer
from deskgym.core.task import Task
from deskgym.live.broadcast import Listing
from deskgym.reports.causes import CAUSES
from deskgym.runs.stores import Place
from deskgym.viewer import access, downloads, episode_pages, live_pages, reviewing, run_pages
from deskgym.viewer.library import Library
from deskgym.viewer.site import Site

MAX_BODY_BYTES = 1 << 20
_PING_SECONDS = 30  # A browser that has vanished while in control must not hold the agent up for ever.
_POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
logger = logging.getLogger("deskgym.viewer")


class _Handler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        if type == "error":  # A request's line may hold the token.
            logger.debug(message, *args)


def _harden(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"  # No other server may learn the cookie's path.
    return response


def _fault(error: HTTPException | DeskgymError) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
    else:
        status, message = 422 if isinstance(error, UsageError) else 500, str(error)
    if status == 403 or request.method != "GET":
        return Response(message, status, mimetype="text/plain")
    return Response(render_template("fault.html", message=message), status)


def _link(path: str, *bases: dict[str, object], **changes: object) -> str:
    """Empty values are left out."""
    merged = {name: value for base in (*bases, changes) for name, value in base.items()}
    query = urlencode({name: value for name, value in merged.items() if value not in (None, "")}, doseq=True)
    return request.script_root + (f"{path}?{query}" if query else path)


def _application(shared: Site) -> Flask:
    app = Flask(__package__ or __name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.config["SOCK_SERVER_OPTIONS"] = {"max_message_size": MAX_BODY_BYTES, "ping_interval": _PING_SECONDS}
    app.extensions["deskgym"] = shared
    app.jinja_loader = ChoiceLoader([PackageLoader("deskgym.viewer"), PackageLoader("deskgym.reports")])
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {"link": _link, "site": shared, "CAUSES": CAUSES}
    access.protect(app)
    app.after_request(_harden)
    app.register_error_handler(HTTPException, _fault)
    app.register_error_handler(DeskgymError, _fault)
    for module in (run_pages, episode_pages, downloads, reviewing, live_pages):
        app.register_blueprint(module.pages)
    return app


class Viewer(LoopbackServer):
    """Serves the runs below `root` and their desktops, on 127.0.0.1, until `close`. Port 0 is any that is free."""

    def __init__(
        self,
        root: Place | None,
        port: int = 0,
        *,
        shows: Callable[[Listing], bool] | None = None,
        tasks: Sequence[Task] = (),
        assets: Path | None = None,
    ) -> None:
        library, self._launchers = Library(root), list[Path]()
        self.site = Site(library, shows or (lambda it: not root or library.name_of(it.run) is not None), tasks, assets)
        try:
            super().__init__(_application(self.site), _Handler, port)
        except OSError as error:
            raise UsageError(
                f"Cannot listen on port {port} ({os.strerror(error.errno or 0)}): choose another."
            ) from None

    def address(self, page: str = "/") -> str:
        """A browser sends no fragment. The entrance page reads the token from it, and then shows `page`."""
        return f"http://127.0.0.1:{self.port}{page}#token={self.site.token}"

    def announce(self, page: str = "/", *, browser: bool = True) -> None:
        print(f"The viewer is at {self.address(page)}", flush=True)
        # With no display, Python would start a text browser in this terminal.
        if browser and (sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))):
            threading.Thread(target=webbrowser.open, args=(self._launcher(page).as_uri(),), daemon=True).start()

    def _launcher(self, page: str) -> Path:
        """Write a private file that leads to the page. All local users can read a browser's command line."""
        with tempfile.NamedTemporaryFile("w", prefix="deskgym-viewer-", suffix=".html", delete=False) as file:
            file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={escape(self.address(page))}">')
        self._launchers.append(Path(file.name))
        return self._launchers[-1]

    def close(self) -> None:
        super().close()
        for file in self._launchers:
            file.unlink(missing_ok=True)

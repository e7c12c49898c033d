"""A web site as a task's service."""

import json
import threading
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.test import run_wsgi_app

from deskgym.core.grade import Change, Evidence, Probe
from deskgym.services.hosting import Hosting

_REQUEST_SECONDS = 60


class Site:
    """Serves a WSGI application at `https://{host}`, one request at a time.

    `state` returns what checks need to know of the site, as data that JSON can hold.
    """

    def __init__(self, host: str, app: WSGIApplication, state: Callable[[], object] = dict) -> None:
        self.hosts: tuple[str, ...] = (host,)
        self.url = f"https://{host}"
        self.probe = Probe(f"site:{host}", lambda _: self._collect())
        self._app, self._state, self._lock = app, state, threading.Lock()
        self._hung = False

    def start(self, hosting: Hosting) -> None:
        hosting.gateway.sites[self.hosts[0]] = self._serve

    def _serve(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._lock:
            body, status, headers = run_wsgi_app(self._app, environ, buffered=True)
        start_response(status, headers.to_wsgi_list())
        return body

    def _collect(self) -> bytes:
        """A request that hangs must not keep the episode from its grade, so the state is then read as it stands."""
        self._hung = not self._lock.acquire(timeout=0 if self._hung else _REQUEST_SECONDS)
        try:
            return json.dumps(self._state(), indent=1).encode()
        finally:
            if not self._hung:
                self._lock.release()

    def read(self, evidence: Evidence) -> Any:
        """The state when the episode ended. A judge reads this, never the live site."""
        return json.loads(evidence[self.probe])

    def edited(self, edit: Callable[[Any], object]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: `edit` alters the state in place."""

        def change(data: bytes) -> str:
            edit(state := json.loads(data))
            return json.dumps(state, indent=1)

        return {self.probe: change}

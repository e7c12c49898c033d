"""A real Radicale as a task's calendar, over CalDAV. It runs in a box."""

import base64
import json
from collections.abc import Callable, Iterable, Sequence
from wsgiref.types import StartResponse, WSGIEnvironment

from pydantic import TypeAdapter
from werkzeug import Request, exceptions

from deskgym.core.desktop import HOME
from deskgym.core.errors import BadResult, HarnessError
from deskgym.core.grade import Change, Evidence, Probe
from deskgym.desktop import setup
from deskgym.grading.probes import remembered
from deskgym.services import boxes
from deskgym.services.calendar_entries import Appointment, all_decoded, encoded
from deskgym.services.hosting import Hosting
from deskgym.services.relay import PORT, Relay

MAX_CONTENT_BYTES = 4 << 20
_PATH = "/sam/work/"
_ROOT = f"{HOME}/calendar"
_FOLDER = f"{_ROOT}/collection-root{_PATH}".rstrip("/")
_METHODS = ["DELETE", "GET", "HEAD", "OPTIONS", "PROPFIND", "PUT", "REPORT"]
_LOGIN = "Basic " + base64.b64encode(b"sam:none").decode()  # Radicale wants a name, and would make Thunderbird ask.
_PASSED_ON = ("Accept", "Authorization", "Content-Type", "Depth", "If-Match", "If-None-Match")
_RADICALE = (
    "radicale", "--config=", f"--server-hosts=127.0.0.1:{PORT}", f"--storage-filesystem-folder={_ROOT}",
    "--auth-type=none", "--rights-type=authenticated", "--web-type=none",
)  # fmt: skip
_JSON = TypeAdapter(list[Appointment])


class CalendarServer:
    """One calendar, which needs no password."""

    def __init__(self, appointments: Sequence[Appointment], host: str = "calendar.northgate.example") -> None:
        self.appointments, self.hosts, self.url = list(appointments), (host,), f"https://{host}{_PATH}"
        glance = remembered(lambda _: self._collect(), lambda _: self._relay.writes)
        self.probe = Probe(f"calendar:{host}", lambda _: self._collect(), glance=glance)

    def start(self, hosting: Hosting) -> None:
        self._box = hosting.box()
        self._relay = Relay(self._box, self.hosts[0], _PATH, _PASSED_ON)
        content = {f"seed-{n}.ics": encoded(f"seed-{n}", each) for n, each in enumerate(self.appointments)}
        content[".Radicale.props"] = json.dumps({"tag": "VCALENDAR", "D:displayname": "Work"}).encode()
        with boxes.our_fault("Starting the calendar"):
            setup.write_files({f"{_FOLDER}/{name}": data for name, data in content.items()})(self._box)
            self._relay.start(_RADICALE)
        hosting.gateway.sites[self.hosts[0]] = self._serve

    def _serve(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ | {"HTTP_AUTHORIZATION": _LOGIN})
        inside = request.path.startswith(_PATH) and request.path.removeprefix(_PATH).strip("./")
        if request.method not in _METHODS or (request.method in ("PUT", "DELETE") and (not inside or ".." in inside)):
            return exceptions.MethodNotAllowed(_METHODS)(environ, start_response)
        return self._relay.forward(request)(environ, start_response)

    def _collect(self) -> bytes:
        with self._relay.lock, boxes.our_fault("Reading the calendar"):
            if not self._relay.answers():
                raise HarnessError("The calendar no longer answers.")
            entries = [it for it in self._box.list_files(_FOLDER) if it.kind == "file" and not it.path.startswith(".")]
            if sum(entry.size for entry in entries) > MAX_CONTENT_BYTES:
                raise BadResult(f"The calendar takes more than {MAX_CONTENT_BYTES >> 20} MiB.")
            stored = [self._box.read_file(f"{_FOLDER}/{entry.path}") for entry in entries]
        found = sorted(all_decoded(stored), key=lambda it: (it.start, it.title))
        return _JSON.dump_json(found, indent=1)

    def read(self, evidence: Evidence) -> list[Appointment]:
        """All of them when the episode ended, the earliest first. One that is marked as cancelled is left out."""
        return _JSON.validate_json(evidence[self.probe])

    def edited(self, edit: Callable[[list[Appointment]], object]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: `edit` alters the list in place."""

        def change(data: bytes) -> bytes:
            edit(appointments := _JSON.validate_json(data))
            return _JSON.dump_json(appointments, indent=1)

        return {self.probe: change}

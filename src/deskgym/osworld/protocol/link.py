"""HTTP to OSWorld's server in a guest. Nothing is sent twice, and every reply has a deadline and a size limit."""

import json
import subprocess
import time
import uuid
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from deskgym.core.channel import MAX_FILE_BYTES
from deskgym.core.errors import DesktopLost, GuestError, HarnessError
from deskgym.osworld.machine import Output
from deskgym.osworld.protocol import inside

T = TypeVar("T")
COMMAND_SECONDS = 120
"""After this long the server ends a command."""
GRACE_SECONDS = 30
_CONNECT_SECONDS = 10
_MAX_REPLY_BYTES = 64 << 20
_MAX_COMMAND_CHARACTERS = 30_000  # Windows allows 32,767.
_CALL = """
import json
try:
    reply = dict(result={function}(*{arguments}))
except OSError as error:
    reply = dict(refusal=str(error))
print("\\n" + json.dumps(reply))
"""


class Late(DesktopLost):
    """The server took the request, and did not answer in time."""


def checked(kind: type[T], value: object, what: str) -> T:
    """A guest may send anything."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError:
        raise HarnessError(f"The guest's answer to {what} is malformed: {str(value)[:200]!r}") from None


def _json(content: bytes | str) -> object:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


@dataclass(frozen=True)
class Reply:
    route: str
    status: int
    content: bytes

    def ok(self) -> bytes:
        """The content, unless the server refused. A page of HTML means that the server itself failed."""
        if self.status == 200:
            return self.content
        said = self.content[:1000].decode(errors="replace")
        if isinstance(fields := _json(self.content), dict):
            said = str(fields.get("message") or fields.get("error"))[:1000]
        kind = (
            HarnessError if said.lower().startswith("<!doctype") or self.status not in (400, 404, 500) else GuestError
        )
        raise kind(f"The guest answered {self.route} with {self.status}: {said}")

    def value(self, kind: type[T], key: str | None = None) -> T:
        found = _json(self.ok())
        return checked(kind, found.get(key) if key and isinstance(found, dict) else found, self.route)


class Link:
    """Touches the network only when asked."""

    def __init__(self, host: str, port: int) -> None:
        self.address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self.closed = False

    def ask(self, method: str, route: str, timeout: float = COMMAND_SECONDS, **body: Any) -> Reply:
        if self.closed:
            raise DesktopLost("The desktop was closed.")
        limit = MAX_FILE_BYTES if route in ("/file", "/end_recording") else _MAX_REPLY_BYTES
        deadline, content = time.monotonic() + timeout, bytearray()
        waits = httpx.Timeout(timeout, connect=_CONNECT_SECONDS)
        try:
            # It is plain HTTP, and loading certificates would take longer than most requests.
            with (
                httpx.Client(timeout=waits, trust_env=False, verify=False) as client,
                client.stream(
                    method, f"http://{self.address}{route}", headers={"Accept-Encoding": ""}, **body
                ) as reply,
            ):
                for part in reply.iter_raw():
                    content += part
                    if len(content) > limit:
                        raise GuestError(f"The guest's answer to {route} is larger than {limit >> 20} MiB.")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.ReadTimeout:
            raise Late(f"The server at {self.address} did not answer {route} within {timeout:g} s.") from None
        except httpx.HTTPError as error:
            raise DesktopLost(f"Cannot reach OSWorld's server at {self.address}: {error}") from None
        if reply.status_code in (502, 503, 504):
            raise DesktopLost(f"The desktop at {self.address} is gone: {content[:300].decode(errors='replace')}")
        return Reply(route, reply.status_code, bytes(content))

    def upload(self, path: str, data: bytes) -> None:
        if len(data) > MAX_FILE_BYTES:
            raise GuestError(f"Cannot write {path}: it is larger than {MAX_FILE_BYTES >> 20} MiB.")
        self.ask("POST", "/setup/upload", 600, data={"file_path": path}, files={"file_data": ("file", data)}).ok()

    def execute(
        self, command: str | list[str], shell: bool, timeout: float = COMMAND_SECONDS + GRACE_SECONDS
    ) -> Output:
        fields = self.ask("POST", "/execute", timeout, json={"command": command, "shell": shell}).value(dict[str, Any])
        parts = [fields.get(key) for key in ("returncode", "output", "error")]
        return Output(*checked(tuple[int, str, str], parts, "/execute"))

    def python(self, source: str) -> Output:
        """Source that is too long for a command line goes through a file, which removes itself."""
        if len(subprocess.list2cmdline([source])) < _MAX_COMMAND_CHARACTERS:
            return self.execute(["python", "-c", source], False)
        path = f"~/.deskgym-{uuid.uuid4().hex}.py"
        self.upload(path, source.encode())
        loader = f"import pathlib; p = pathlib.Path({path!r}).expanduser(); s = p.read_bytes(); p.unlink(); exec(s)"
        return self.execute(["python", "-c", loader], False)

    def call(self, kind: type[T], function: str, *arguments: object) -> T:
        """Calls `module.function` of the package `inside` in the guest. Arguments go as literals."""
        module, name = function.split(".")
        try:
            done = self.python(inside.source(module) + _CALL.format(function=name, arguments=ascii(arguments)))
        except GuestError as error:  # Not the function's doing.
            raise HarnessError(f"The guest's Python could not run {function}. {error}") from None
        match _json(done.stdout.rstrip().rpartition("\n")[2]):
            case {"result": result}:
                return checked(kind, result, function)
            case {"refusal": str(reason)}:
                raise GuestError(f"The guest refused: {reason[:1000]}.")
        raise HarnessError(f"The guest's Python failed in {function}: {done.stderr[-1000:]}")

"""Docker or Podman, reached through Docker's API alone."""

import io
import json
import os
import re
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, Any, Literal

import docker
import psutil
import requests

from deskgym.container import oci, seccomp
from deskgym.core import leases
from deskgym.core.errors import HarnessError, HostError, NotSetUp

_SECONDS = 1800  # Committing the largest layer takes minutes.
_HEADER = struct.Struct("!B3xI")
_STDERR = 2
_MAX_PROCESSES = 32768  # Of one user, over all containers. Podman lowers its own limit to the least `pid_max`.
_PARTS = ("-agent", "-firewall", "")
"""What the containers of one lease add to its name. Those that join another's namespaces come first."""
_FIXES = {
    "docker": "start Docker, or set DOCKER_HOST",
    "podman": "run `podman system service --time=0` or `podman machine start`, or set CONTAINER_HOST",
}


class Attachment(io.RawIOBase):
    """A container's standard input and output as a `Stream`. The end of its standard error is kept in `errors`."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached  # It keeps the connection open.
        self._socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)
        self._reader = self._socket.makefile("rb")
        self._left = 0
        self.errors = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._left:
            if len(header := self._reader.read(_HEADER.size)) < _HEADER.size:
                return 0
            source, size = _HEADER.unpack(header)
            if source == _STDERR:
                self.errors = (self.errors + self._reader.read(size))[-4000:]
            else:
                self._left = size
        data = self._reader.read(min(self._left, len(buffer)))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)

    def makefile(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        return io.BufferedReader(self, 1 << 18)

    def sendall(self, data: bytes) -> None:
        self._socket.sendall(data)

    def shutdown(self, how: int) -> None:
        self._socket.shutdown(how)

    def close(self) -> None:
        self._socket.close()
        super().close()


@contextmanager
def _unless_absent() -> Iterator[None]:
    try:
        yield
    except docker.errors.APIError as error:
        # Podman reports a container that is being removed as a failure of its own.
        if error.status_code != 404 and not re.search("no such container|already been removed", str(error)):
            raise


def _podman_address() -> str:
    if given := os.environ.get("CONTAINER_HOST") or os.environ.get("DOCKER_HOST"):
        return given
    sockets = (f"{os.environ.get('XDG_RUNTIME_DIR', '/run')}/podman/podman.sock", "/run/podman/podman.sock")
    return next((f"unix://{path}" for path in sockets if os.path.exists(path)), "")


class Engine(leases.Lessor):
    """`name` is `docker` or `podman`, which differ only in where they are looked for."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)

    @cached_property
    def _api(self) -> Any:
        address = _podman_address() if self.name == "podman" else ""
        try:
            client = docker.DockerClient(address) if address else docker.from_env()
        except docker.errors.DockerException as error:
            cause = str(error).removeprefix("Error while fetching server API version: ")
            raise NotSetUp(f"{self.name.title()} does not answer: {_FIXES[self.name]}. ({cause})") from None
        client.api.timeout = _SECONDS
        return client.api

    @contextmanager
    def api(self) -> Iterator[Any]:
        """Docker's low-level client. Its errors become ours."""
        try:
            yield self._api
        except (docker.errors.DockerException, requests.RequestException) as error:
            cause = getattr(error, "explanation", None) or error
            raise HarnessError(f"{self.name.title()} failed: {cause}") from error

    @cached_property
    def version(self) -> dict[str, Any]:
        with self.api() as api:
            return dict(api.version())

    @property
    def is_podman(self) -> bool:
        return any("Podman" in each["Name"] for each in self.version.get("Components") or ())

    @property
    def is_local(self) -> bool:
        return bool(re.match(r"http\+docker://local|https?://(localhost|127\.0\.0\.1)\b", self._api.base_url))

    def image(self, name: str) -> str | None:
        """Its id, if the engine has it."""
        with self.api() as api, _unless_absent():
            return str(api.inspect_image(name)["Id"])
        return None

    def pull(self, name: str) -> None:
        try:
            with self.api() as api:
                failures = [line["error"] for line in api.pull(name, stream=True, decode=True) if "error" in line]
        except HarnessError as error:
            failures = [str(error)]
        if failures:
            raise HostError(f"The image {name} is missing, and cannot be pulled: {failures[0]}")

    def _destroy(self, name: str) -> None:
        for part in _PARTS:
            with self.api() as api, _unless_absent():
                if self.is_podman:  # It would ask the first process to stop, and wait ten seconds.
                    with suppress(docker.errors.APIError):  # It has stopped, or was never made.
                        api.kill(name + part)
                api.remove_container(name + part, v=True, force=True)

    def limits(self) -> list[Any]:
        """Left alone, Podman raises them, and fails where it may not. A core dump would go to the host's handler."""
        limits = {"core": 0, "nofile": 4096}
        if self.is_podman:
            own = psutil.Process().rlimit(psutil.RLIMIT_NPROC)[1] if sys.platform == "linux" else 0
            limits["nproc"] = own if 0 < own < _MAX_PROCESSES else _MAX_PROCESSES
        return [docker.types.Ulimit(name=kind, soft=most, hard=most) for kind, most in limits.items()]

    def create(
        self,
        name: str,
        image: str,
        command: Sequence[str],
        *,
        user: int = 0,
        variables: dict[str, str] | None = None,
        capabilities: Sequence[str] = oci.ROOT_CAPABILITIES,
        beside: str = "",
        **host: Any,
    ) -> None:
        """One of our image, with the network and IPC of the one `beside` it. `host` is its `HostConfig`."""
        # Docker's profile forbids the namespaces that the browsers' sandboxes need. Podman's allows them, and it
        # reads another only from a file of its own machine.
        security = [] if self.is_podman else [f"seccomp={json.dumps(seccomp.profile())}"]
        security += ["no-new-privileges"] if user else []
        if beside:
            host |= {"network_mode": f"container:{beside}", "ipc_mode": f"container:{beside}"}
        else:
            host |= {"ipc_mode": "shareable", "shm_size": "1g", "extra_hosts": {oci.HOST_NAME: "127.0.0.1"}}
        with self.api() as api:
            settings = api.create_host_config(
                cap_drop=["ALL"],
                cap_add=list(capabilities),
                security_opt=security,
                log_config={"type": "none"},
                ulimits=self.limits(),
                **host,
            )
            api.create_container(
                image,
                list(command),
                name=name,
                hostname=None if beside else oci.HOST_NAME,
                user=f"{user}:{user}",
                stdin_open=True,
                environment=oci.VARIABLES | (variables or {}),
                host_config=settings,
                use_config_proxy=False,
            )

    def start(self, name: str) -> Attachment:
        """Its standard input ends when the attachment does."""
        with self.api() as api:
            wanted = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1) | {"detachKeys": ""}
            attachment = Attachment(api.attach_socket(name, wanted))
            api.start(name)
        return attachment

    def wait(self, name: str) -> int:
        with self.api() as api:
            return int(api.wait(name, timeout=_SECONDS)["StatusCode"])

    def inspect(self, name: str) -> dict[str, Any]:
        """Empty if there is no such container."""
        with self.api() as api, _unless_absent():
            return dict(api.inspect_container(name))
        return {}

    def fate(self, name: str) -> str:
        """Empty while it runs."""
        if not (state := self.inspect(name).get("State")):
            return f"The container {name} was removed from outside."
        how = "ran out of memory" if state.get("OOMKilled") else f"ended with status {state['ExitCode']}"
        return "" if state["Running"] else f"The container {name} {how}."

    def sweep(self, *, dry_run: bool) -> list[str]:
        """Remove the containers of owners that have ended here, and of desktops that have stopped elsewhere."""
        with self.api() as api:
            listed = api.containers(all=True, filters={"name": "deskgym-"})
        states = {each["Names"][0].lstrip("/"): each["State"] for each in listed}
        stopped = {name for name in states if states[name] == states.get(f"{name}-agent") == "exited"}
        names = [name for name in states if leases.is_orphan(name) or (leases.is_ours(name) and name in stopped)]
        for name in () if dry_run else names:
            self._destroy(name)
        return [f"the container {name}" for name in names]

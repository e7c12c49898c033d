"""One environment on the server."""

from __future__ import annotations

import logging
import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from deskgym_client import _values
from deskgym_client._errors import DeskgymError, DesktopLost, ResetNeeded
from deskgym_client._server import Server

Json = dict[str, Any]
_LISTS = ("disturb", "observe", "allow")


def _renew(server: Server, path: str, seconds: float, closed: threading.Event) -> None:
    while not closed.wait(seconds / 4):
        try:
            server._call("POST", f"{path}/renew", timeout=seconds / 2)
        except DesktopLost:  # The environment's next call raises it too.
            return
        except DeskgymError as error:
            logging.getLogger("deskgym_client").warning("A lease was not renewed: %s", error)


class _Lease:
    """It is renewed for as long as anything refers to it."""

    def __init__(self, server: Server, name: str, seconds: float) -> None:
        self.name, self.path = name, f"/environments/{name}"
        closed = threading.Event()
        self.stop = weakref.finalize(self, closed.set)
        threading.Thread(target=_renew, args=(server, self.path, seconds, closed), daemon=True).start()


@dataclass(frozen=True)
class Snapshot:
    """It lasts until `close`, or until the environment that took it is closed."""

    task: str
    seed: int
    steps: int
    method: str
    _id: str = field(repr=False)
    _environment: str = field(repr=False)
    _server: Server = field(repr=False)

    def close(self) -> None:
        with suppress(DesktopLost):  # It has gone with its environment.
            self._server._call("DELETE", f"/environments/{self._environment}/snapshots/{self._id}")


class Environment:
    """From `make`. It takes its place on the server at the first `reset`, and keeps it until `close`."""

    def __init__(self, server: Server, task: str, options: Json) -> None:
        lists = {key: options[key].replace(",", " ").split() for key in _LISTS if isinstance(options.get(key), str)}
        self._server, self._what = server, {"task": task, "options": options | lists}
        self._lease: _Lease | None = None
        self._last: Json | None = None

    def _like(self, leases: Json) -> list[Environment]:
        found = [Environment(self._server, **self._what) for _ in leases["environments"]]  # type: ignore[arg-type]
        for each, name in zip(found, leases["environments"], strict=True):
            each._lease = _Lease(self._server, name, leases["lease_seconds"])
        return found

    def _group(self, count: int) -> list[Environment]:
        return self._like(self._server._call("POST", "/environments", self._what | {"count": count}))

    def _post(self, verb: str, body: Json | None = None, token: str = "") -> Any:
        if not self._lease:
            raise ResetNeeded("There is no desktop: call reset() first.")
        return self._server._call("POST", f"{self._lease.path}/{verb}", body, token=token)

    def _begin(self, verb: str, body: Json) -> tuple[Json, Json]:
        if self._lease:
            try:
                self._post("renew")
            except DesktopLost:  # Its lease has ended, which ends no episode that is yet to begin.
                self._lease = None
        self._lease = self._lease or self._group(1)[0]._lease
        reply = self._post(verb, body)
        self._last = _values.observation(reply["observation"])
        return self.observation, reply["info"]

    @property
    def observation(self) -> Json:
        """The last one. A fork has its original's."""
        if self._last is None:
            raise ResetNeeded("There is no desktop: call reset() first.")
        return dict(self._last)

    @property
    def unwrapped(self) -> Environment:
        return self

    def prepare(self, *seeds: int) -> None:
        """Have the server's pool set up a desktop for each of these seeds, which later resets will name."""
        self._server._call("POST", "/pool", self._what | {"seeds": seeds})

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        return self._begin("reset", {"seed": seed})

    def step(self, action: Any) -> tuple[Json, float, bool, bool, Json]:
        reply = self._post("step", {"action": action})
        self._last = _values.observation(reply["observation"])
        return self.observation, reply["reward"], reply["terminated"], reply["truncated"], reply["info"]

    def grade(self) -> Any:
        """The scores. The checks' names, reasons and values come only if its `Server` has a `grader_token`."""
        return _values.grade(self._post("grade", token=self._server._grader_token))

    def snapshot(self) -> Snapshot:
        taken = self._post("snapshots")
        assert self._lease
        about = (taken[key] for key in ("task", "seed", "steps", "method", "id"))
        return Snapshot(*about, self._lease.name, self._server)  # type: ignore[call-arg]

    def restore(self, snapshot: Snapshot, *, tolerance: int = 0) -> tuple[Json, Json]:
        return self._begin(
            "restore", {"environment": snapshot._environment, "snapshot": snapshot._id, "tolerance": tolerance}
        )

    def fork(self, count: int = 1, *, tolerance: int = 0) -> list[Environment]:
        reply = self._post("forks", {"count": count, "tolerance": tolerance})
        for fork in (forks := self._like(reply)):
            fork._last = _values.observation(reply["observation"])
        return forks

    def close(self) -> None:
        lease, self._lease, self._last = self._lease, None, None
        if lease:
            lease.stop()
            with suppress(DesktopLost):  # Its lease has ended already.
                self._server._call("DELETE", lease.path)

    def __enter__(self) -> Environment:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def make(task: str, *, server: Server | str | None = None, **options: Any) -> Environment:
    """`task` is an id. `options` are those of `deskgym.make` that do not concern the server's machine."""
    return Environment(server if isinstance(server, Server) else Server(server), task, options)


def make_group(task: str, count: int, *, server: Server | str | None = None, **options: Any) -> list[Environment]:
    """Environments that all have their places on the server, so that none waits for another to end."""
    return make(task, server=server, **options)._group(count)

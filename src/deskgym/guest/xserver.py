"""The X server, which runs beside the daemon where the agent cannot signal it, and our connection to it."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from Xlib import display, error

from deskgym.core.errors import DesktopLost, HarnessError, SessionWrecked
from deskgym.guest.deadline import Deadline

_HANG_SECONDS, _WATCH_SECONDS = 20, 2
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)


class XServer:
    """Xvfb on display :0. It joins the desktop's control groups, since clients make it allocate memory."""

    def __init__(self, width: int, height: int, groups: Sequence[int], oom_kills: int) -> None:
        self._oom_kills = oom_kills
        self._lock = threading.RLock()
        self._hung = False
        self._fault: HarnessError | None = None
        self._busy_since: float | None = None
        self.listeners: list[Callable[[Any], None]] = []
        """Each is given the events that arrive on the connection."""

        def join_groups() -> None:
            for group in groups:
                os.write(group, b"0")

        # -shmem: unlike a mapped file, that frame buffer cannot be truncated under us. -nocursor: we draw it.
        # -noreset: without it GNOME Shell can meet a server that is resetting. -r: a held key does not repeat.
        options = f"-screen 0 {width}x{height}x24 -dpi 96 -shmem -nocursor -noreset -nolisten tcp -s 0 -r -ac"
        options += " -extension SECURITY"  # With it, nobody may read a pointer shape whose program has ended.
        self._process = subprocess.Popen(
            ["Xvfb", ":0", "-displayfd", "1", *options.split()],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=join_groups,
        )
        assert self._process.stdout
        if not self._process.stdout.readline():
            raise HarnessError(f"Xvfb did not start: status {self._process.wait()}.")
        self._connect()

    def _connect(self) -> None:
        self._display = display.Display(":0")
        self._display.set_error_handler(lambda *_: None)  # Requests about a window may outlive it.
        self._display.xtest_grab_control(True)  # A client that grabs the server does not stop us.
        self._display.xfixes_query_version()

    @property
    def pid(self) -> int:
        return self._process.pid

    def watch(self, deadline: Callable[[float], Deadline]) -> None:
        """python-xlib has no time-outs, so this ends a connection on which the server has gone silent."""
        while not self._hung:
            time.sleep(_WATCH_SECONDS)
            if since := self._busy_since:
                try:
                    self._hung = self._stays_silent(since, deadline(_HANG_SECONDS))
                except HarnessError as error:
                    self._hung, self._fault = True, error
        self._display.display.socket.shutdown(socket.SHUT_RDWR)

    def _stays_silent(self, since: float, deadline: Deadline) -> bool:
        for seconds in deadline.slices():
            time.sleep(seconds)
            if self._busy_since != since:
                return False
        return True

    def check(self) -> None:
        """Raise if the server is gone, saying by whose doing."""
        status = self._process.poll()
        if status is None:
            if self._fault:
                raise self._fault
            if self._hung and self._stat().rpartition(b") ")[2].startswith(b"T"):
                raise DesktopLost("The X server was stopped from outside.")
            if self._hung:
                raise SessionWrecked("The X server is too busy to answer.")
            return
        counts = dict(line.split() for line in os.pread(self._oom_kills, 4096, 0).splitlines())
        if status == -signal.SIGKILL and int(counts.get(b"oom_kill", 0)):
            raise SessionWrecked("The desktop ran out of memory, and its X server was killed.")
        if -status in _CRASHES or status == 1:
            raise SessionWrecked(f"The X server crashed with status {status}.")
        raise DesktopLost(f"The X server was killed from outside (status {status}).")

    @contextmanager
    def connection(self) -> Iterator[Any]:
        """The display, for one thread at a time. All requests have been handled when the block ends."""
        with self._lock:
            if self._hung:
                self.check()
            self._busy_since = time.monotonic()
            try:
                yield self._display
                self._display.sync()
                while self._display.pending_events():
                    event = self._display.next_event()
                    for listener in self.listeners:
                        listener(event)
            except error.ConnectionClosedError:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(2)
                self.check()
                raise SessionWrecked("A program cut the harness off from the X server.") from None
            finally:
                self._busy_since = None

    def _stat(self) -> bytes:
        return Path(f"/proc/{self._process.pid}/stat").read_bytes()

"""Programs in the agent's container: started through its process 1, watched through its /proc."""

import json
import os
import select
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from deskgym.core.errors import DesktopLost, GuestError
from deskgym.guest.deadline import Deadline, Usage
from deskgym.guest.init import MAX_REQUEST_BYTES

MAX_OUTPUT_BYTES = 64 << 20
_START_SECONDS = 20
_NICE, _POLICY = 16, 38  # Places in a stat file, counted from the end of the name.


class Programs:
    """The daemon's end of the connection to `init`. The X server, process `server`, counts as one of the programs."""

    def __init__(self, init: socket.socket, server: int) -> None:
        self._init, self._server = init, server
        self._lock = threading.Lock()
        _, descriptors, _, _ = socket.recv_fds(init, 16, 1)
        if not descriptors:
            raise DesktopLost("The desktop's container did not start.")
        self.root = descriptors[0]
        self._proc = os.open("proc", os.O_RDONLY, dir_fd=self.root)
        self.null = os.open(os.devnull, os.O_RDWR)

    def _ask(self, name: str, descriptors: Sequence[int] = (), **arguments: object) -> Any:
        request = json.dumps({"name": name, **arguments}).encode()
        if len(request) > MAX_REQUEST_BYTES:
            raise GuestError(f"The command is longer than {MAX_REQUEST_BYTES} bytes.")
        try:
            with self._lock:
                socket.send_fds(self._init, [request], descriptors)
                reply = json.loads(self._init.recv(MAX_REQUEST_BYTES))
        except (OSError, ValueError) as error:
            raise DesktopLost("The desktop's container was killed from outside.") from error
        if "error" in reply:
            raise GuestError(f"The desktop could not {name}: {reply['error']}.")
        return reply["result"]

    def start(self, argv: Sequence[str], standard: Sequence[int], *, root: bool = False) -> tuple[int, int]:
        """Returns the process id, and a pipe that will give its exit status and that the caller closes."""
        (failure, failure_end), (status, status_end) = os.pipe(), os.pipe()
        try:
            try:
                pid = self._ask("spawn", [*standard, failure_end, status_end], argv=argv, root=root)
            finally:
                os.close(failure_end)
                os.close(status_end)
            reason = os.read(failure, 1024).decode() if self._readable(failure, _START_SECONDS) else "it is stuck"
            if reason:
                self.kill(pid)
                raise GuestError(f"Cannot start {argv[0]}: {reason}.")
            return pid, status
        except BaseException:
            os.close(status)
            raise
        finally:
            os.close(failure)

    def launch(self, argv: Sequence[str], stdin: int | None = None) -> int:
        pid, status = self.start(argv, [self.null if stdin is None else stdin, self.null, self.null])
        os.close(status)
        return pid

    def run(self, argv: Sequence[str], stdin: bytes, root: bool, timeout: float) -> tuple[int, bytes, bytes]:
        """Exit status and output. Output goes to files, so that children left running hold nothing up."""
        with ExitStack() as stack:
            files = [stack.enter_context(open(os.memfd_create(name), "r+b")) for name in ("in", "out", "err")]
            files[0].write(stdin)
            files[0].seek(0)
            pid, status = self.start(argv, [file.fileno() for file in files], root=root)
            stack.callback(os.close, status)
            if not self._readable(status, timeout):
                self.kill(pid)
                raise GuestError(f"{argv[0]} did not end within {timeout:g} s, and was killed.")
            if not (code := os.read(status, 16)):
                raise DesktopLost("The desktop's container was killed from outside.")
            sizes = {file.fileno(): os.fstat(file.fileno()).st_size for file in files[1:]}
            if max(sizes.values()) > MAX_OUTPUT_BYTES:
                raise GuestError(f"{argv[0]} wrote more than {MAX_OUTPUT_BYTES >> 20} MiB.")
            stdout, stderr = (os.pread(descriptor, size, 0) for descriptor, size in sizes.items())
            return int(code), stdout, stderr

    def kill(self, pid: int) -> None:
        self._ask("kill", pid=pid)

    def cpu(self) -> dict[str, int]:
        """Each process's CPU time in nanoseconds."""
        times: dict[str, int] = self._ask("cpu")
        with suppress(OSError):  # It has ended, and `XServer.check` says why.
            times["X"] = time.clock_gettime_ns(~self._server << 3 | 2)
        return times

    def usage(self) -> Usage:
        """What a `Deadline` needs. A thread that has lowered its own priority has chosen to wait, and is left out."""
        waited = {}
        for thread in self._threads():
            fields, counts = _fields(self._read(f"{thread}/stat")), self._read(f"{thread}/schedstat").split()
            if fields and counts and int(fields[_NICE]) <= 0 and int(fields[_POLICY]) != os.SCHED_IDLE:
                waited[thread] = int(counts[1])
        return self.cpu(), waited

    def deadline(self, seconds: float) -> Deadline:
        """Return a time limit in the desktop's own time."""
        return Deadline(seconds, self.usage)

    def _readable(self, descriptor: int, timeout: float) -> bool:
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return any(poll.poll(seconds * 1000) for seconds in self.deadline(timeout).slices()) or bool(poll.poll(0))

    def _read(self, path: str) -> bytes:
        try:
            descriptor = os.open(path, os.O_RDONLY, dir_fd=self._proc)
            try:
                return os.read(descriptor, 65536)
            finally:
                os.close(descriptor)
        except (FileNotFoundError, ProcessLookupError):
            return b""  # It has just ended.

    def _numbered(self, path: str) -> list[str]:
        try:
            descriptor = os.open(path, os.O_RDONLY, dir_fd=self._proc)
            try:
                return [name for name in os.listdir(descriptor) if name.isdigit()]
            finally:
                os.close(descriptor)
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            return []

    def _threads(self, main_only: bool = False) -> Iterator[str]:
        """Yield each thread's folder."""
        for pid in self._numbered("."):
            if pid != "1":
                yield from (
                    f"{pid}/task/{thread}" for thread in ([pid] if main_only else self._numbered(f"{pid}/task"))
                )
        yield f"/proc/{self._server}"

    def any_runnable(self, *, main_threads: bool = False) -> bool:
        """Whether some thread runs, or waits for a processor or the disk. Asking of `main_threads` is far quicker."""
        states = (self._read(f"{thread}/stat").rpartition(b") ")[2][:1] for thread in self._threads(main_threads))
        return any(state in (b"R", b"D") for state in states)

    def open_files(self) -> Iterator[tuple[str, int, os.stat_result]]:
        """Yield the path, the access as mode bits, and the status of each file that the user's programs have open."""
        for pid in self._numbered("."):
            for link in (f"{pid}/fd/{number}" for number in self._numbered(f"{pid}/fd")):
                with suppress(OSError):  # It has just been closed, or its process hides it.
                    if (path := os.readlink(link, dir_fd=self._proc)).startswith("/"):
                        yield path, os.lstat(link, dir_fd=self._proc).st_mode, os.stat(link, dir_fd=self._proc)

    def processes(self) -> list[tuple[int, str, list[str]]]:
        """Id, name and arguments of each live process."""
        found = []
        for pid in self._numbered("."):
            head, _, tail = self._read(f"{pid}/stat").rpartition(b") ")
            if tail and not tail.startswith(b"Z"):
                argv = self._read(f"{pid}/cmdline").decode(errors="replace").rstrip("\0").split("\0")
                found.append((int(pid), head.partition(b"(")[2].decode(errors="replace"), argv))
        return found


def _fields(stat: bytes) -> list[bytes]:
    return stat.rpartition(b") ")[2].split()

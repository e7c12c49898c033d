"""The agent's files, as the daemon reaches them from outside its container.

Every path is resolved by the kernel inside the agent's root, so no link can lead into the daemon's. No
program of the desktop takes part, so an agent cannot forge or block what is read.
"""

import ctypes
import math
import os
import posixpath
import socket
import stat
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from deskgym.core.channel import MAX_FILE_BYTES
from deskgym.core.errors import GuestError

MAX_ENTRIES = 100_000
_MAX_DEPTH = 64
_WRITE_WAIT_SECONDS = 5
_WAITS_A_MINUTE = 6  # That run out. An agent could keep thousands of files changing.
_QUIET_SECONDS = 0.05
_SYS_OPENAT2, _RESOLVE_NO_MAGICLINKS, _RESOLVE_IN_ROOT = 437, 0x02, 0x10
_HOME = "/home/user"
_START_FILES_STAMP = "/run/deskgym-clock/start-files"  # It exists during the set-up of a task that has a clock.
_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


def _absolute(path: str) -> str:
    return posixpath.join(_HOME, path[2:] if path.startswith("~/") or path == "~" else path)


@contextmanager
def _refusals(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GuestError(f"Cannot {verb} {path}: {error.strerror}.") from None


class Files:
    """Works with the user's rights below `root`, an open folder."""

    def __init__(self, root: int) -> None:
        self._root = root
        self._syscall = ctypes.CDLL(None, use_errno=True).syscall
        self._gave_up = deque([-math.inf] * _WAITS_A_MINUTE, _WAITS_A_MINUTE)
        self._times_dated = Counter[str]()

    @contextmanager
    def opened(self, path: str, flags: int, mode: int = 0) -> Iterator[int]:
        """A descriptor. Opening a pipe or a leased file does not block."""
        flags |= os.O_CLOEXEC | (0 if flags & os.O_PATH else os.O_NONBLOCK | os.O_NOCTTY)
        how = (ctypes.c_uint64 * 3)(flags, mode, _RESOLVE_IN_ROOT | _RESOLVE_NO_MAGICLINKS)
        for _ in range(100):  # The kernel gives up on `..` if anything is renamed meanwhile.
            descriptor = self._syscall(_SYS_OPENAT2, self._root, os.fsencode(_absolute(path)), how, 24)
            if descriptor >= 0 or not isinstance(self._error(), BlockingIOError):
                break
        if descriptor < 0:
            raise self._error()
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    @staticmethod
    def _error() -> OSError:
        return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def read(self, path: str) -> bytes:
        """The content once it has been unchanged for a moment, or as it stands if that never happens."""
        wait = _WRITE_WAIT_SECONDS if time.monotonic() - self._gave_up[0] > 60 else 0
        deadline = time.monotonic() + wait
        with _refusals("read", path):
            while True:
                with self.opened(path, os.O_RDONLY) as descriptor, open(descriptor, "rb", closefd=False) as file:
                    info = os.fstat(descriptor)
                    if not stat.S_ISREG(info.st_mode):
                        raise GuestError(f"Cannot read {path}: it is not a regular file.")
                    if info.st_size > MAX_FILE_BYTES:
                        raise GuestError(f"Cannot read {path}: it is larger than {MAX_FILE_BYTES >> 20} MiB.")
                    if (late := time.monotonic() >= deadline) and wait:
                        self._gave_up.append(deadline)
                    if late or time.time() - info.st_ctime > _QUIET_SECONDS:
                        data = file.read(info.st_size) or b""
                        if late or os.fstat(descriptor).st_ctime_ns == info.st_ctime_ns:
                            return data
                time.sleep(_QUIET_SECONDS / 2)

    def write(self, path: str, data: bytes, mode: int) -> None:
        with _refusals("write", path):
            folder = "/"
            for name in filter(None, posixpath.dirname(_absolute(path)).split("/")):
                with self.opened(folder, os.O_PATH) as parent, suppress(FileExistsError):
                    os.mkdir(name, dir_fd=parent)
                folder += name + "/"
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            with self.opened(path, flags, mode) as descriptor, open(descriptor, "wb", closefd=False) as file:
                file.write(data)
                os.fchmod(descriptor, mode)
            self._date_start_file(posixpath.normpath(_absolute(path)))

    def _date_start_file(self, path: str) -> None:
        """During the set-up, give the stamp's time to a file in the home folder and to the folders above it."""
        try:
            with self.opened(_START_FILES_STAMP, os.O_PATH) as stamp:
                date = os.fstat(stamp).st_mtime
        except OSError:  # The set-up is over, and an agent may have put anything in the stamp's place.
            return
        # Each new content is a second later. Git and Python take a file with the same size and time to be unchanged.
        date += self._times_dated[path]
        self._times_dated[path] += 1
        while f"{path}/".startswith(f"{_HOME}/"):
            # Only its owner may date a file, and a set-up may have given one to root.
            with suppress(PermissionError, OverflowError), self.opened(path, os.O_RDONLY) as descriptor:
                os.utime(descriptor, (date, date))
            path = posixpath.dirname(path)

    def _mode(self, link: str) -> int:
        """That of a link's target, or 0 if the link leads nowhere."""
        with suppress(OSError), self.opened(link, os.O_PATH) as target:
            return os.fstat(target).st_mode
        return 0

    def entries(self, path: str, recursive: bool) -> list[tuple[str, str, int, bool]]:
        """Relative path, kind and size of each entry, and whether it is a file that can be run, or a link to one."""
        found: list[tuple[str, str, int, bool]] = []
        pending = [""]
        with _refusals("list", path):
            while pending:
                prefix = pending.pop()
                if prefix.count("/") > _MAX_DEPTH:
                    raise GuestError(f"Cannot list {path}: it is more than {_MAX_DEPTH} folders deep.")
                flags = os.O_RDONLY | os.O_DIRECTORY
                with self.opened(f"{path}/{prefix}", flags) as folder, os.scandir(folder) as entries:
                    for entry in entries:
                        with suppress(FileNotFoundError):  # It has just been deleted.
                            info = entry.stat(follow_symlinks=False)
                            kind = _KINDS.get(stat.S_IFMT(info.st_mode), "other")
                            mode = self._mode(f"{path}/{prefix}{entry.name}") if kind == "link" else info.st_mode
                            runs = stat.S_ISREG(mode) and bool(mode & stat.S_IXUSR)
                            found.append((prefix + entry.name, kind, info.st_size, runs))
                            if recursive and kind == "folder":
                                pending.append(f"{prefix}{entry.name}/")
                        if len(found) > MAX_ENTRIES:
                            raise GuestError(f"Cannot list {path}: it has more than {MAX_ENTRIES} entries.")
        return sorted(found)

    def connect(self, path: str, timeout: float) -> socket.socket:
        """A connection to a Unix socket."""
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout)
            with self.opened(path, os.O_PATH) as descriptor:
                connection.connect(f"/proc/self/fd/{descriptor}")
        except OSError:
            connection.close()
            raise
        return connection

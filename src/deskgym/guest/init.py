"""Process 1 of the agent's container: starts programs for the daemon, and reaps them.

Nothing in its namespace can kill or trace it, and only its children join the limited control groups. The
agent may rewrite the file system that it runs from, so it reads all that it needs before its first child.

Arguments: the number of control groups, and the limit on each user's processes, or 0. If it is not root, there
is a single id, which owns every file and runs root's programs too.
"""

import ctypes
import json
import os
import pwd
import resource
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

MAX_REQUEST_BYTES = 200_000
_MAX_REMADE_BYTES, _ENTRY_BYTES = 16 << 20, 16 << 10  # Making an entry takes as long as copying that much.
_PR_SET_DUMPABLE = 4
_DAEMON, _OOM_KILLS, _FIRST_GROUP = 3, 4, 5


class Init:
    """Answers the daemon's requests, one at a time."""

    def __init__(self, groups: int, max_processes: int) -> None:
        self._groups = range(_FIRST_GROUP, _FIRST_GROUP + groups)
        self._max_processes = max_processes
        self._prctl = ctypes.CDLL(None).prctl
        self._prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
        self._statuses: dict[int, int] = {}
        self._accounts = {root: pwd.getpwnam("root" if root else "user") for root in (False, True)}
        self._memberships = {root: os.getgrouplist(a.pw_name, a.pw_gid) for root, a in self._accounts.items()}
        with open("/usr/share/deskgym/environment") as file:
            self._environment = dict(line.split("=", 1) for line in file.read().split())
        for descriptor in (_DAEMON, _OOM_KILLS, *self._groups):
            os.set_inheritable(descriptor, False)

    def spawn(self, descriptors: list[int], argv: list[str], root: bool) -> int:
        """`descriptors`: the three standard ones, a pipe for a failure to start, a pipe for the exit status."""
        *standard, failure, status = descriptors
        if (pid := os.fork()) == 0:
            self._become(argv, root, standard, failure)
        self._statuses[pid] = os.dup(status)
        return pid

    def _become(self, argv: list[str], root: bool, standard: list[int], failure: int) -> NoReturn:
        try:
            account = self._accounts[root]
            os.setsid()
            for group in self._groups:
                os.write(group, b"0")
            if self._max_processes:
                resource.setrlimit(resource.RLIMIT_NPROC, (self._max_processes, self._max_processes))
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            for number_, descriptor in enumerate(standard):
                os.dup2(descriptor, number_)
            if single_id := os.geteuid() != 0:
                # Only a process that may be traced owns its /proc files, so it first lets go of all that is ours.
                os.closerange(_DAEMON, failure)
                os.closerange(failure + 1, os.sysconf("SC_OPEN_MAX"))
                self._prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
            os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
            if not single_id:
                os.setgroups(self._memberships[root])
                os.setgid(account.pw_gid)
                os.setuid(account.pw_uid)
            os.chdir(self._accounts[False].pw_dir)
            names = {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name}
            os.execvpe(argv[0], argv, self._environment | names)
        except (OSError, ValueError) as error:
            os.write(failure, str(getattr(error, "strerror", error)).encode())
        finally:
            os._exit(127)

    def kill(self, descriptors: list[int], pid: int) -> None:
        """End a spawned program and its process group."""
        if pid in self._statuses:
            os.kill(pid, signal.SIGKILL)
            with suppress(ProcessLookupError):  # It may not have made its group yet.
                os.killpg(pid, signal.SIGKILL)

    def cpu(self, descriptors: list[int]) -> dict[str, int]:
        """Each process's CPU time in nanoseconds. The kernel gives these clocks only within the namespace."""
        times = {}
        for name in os.listdir("/proc"):
            if name.isdigit() and name != "1":
                with suppress(OSError):  # It has just ended.
                    times[name] = time.clock_gettime_ns(~int(name) << 3 | 2)
        return times

    def reap(self) -> None:
        """Collect every child that has ended, orphans included."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if (pipe := self._statuses.pop(ended[0], None)) is not None:
                    with suppress(BrokenPipeError):  # Nobody waits for a launched program.
                        os.write(pipe, b"%d" % os.waitstatus_to_exitcode(ended[1]))
                    os.close(pipe)

    def answer(self, message: bytes, descriptors: list[int]) -> dict[str, Any]:
        request = json.loads(message)
        try:
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
            return {"result": getattr(self, request.pop("name"))(descriptors, **request)}
        except OSError as error:
            return {"error": str(error)}
        finally:
            for descriptor in descriptors:
                os.close(descriptor)


def _is_small(folder: str) -> bool:
    """Whether it is quick to copy. A task's own software may have put a large folder into the home."""
    room, pending = _MAX_REMADE_BYTES, [folder]
    while pending and room >= 0:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                room -= max(entry.stat(follow_symlinks=False).st_size, _ENTRY_BYTES)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return room >= 0


def _move(source: str, target: str) -> None:
    """Move a folder entry by entry, keeping its owner, mode and times."""
    before = os.stat(source)
    os.mkdir(target)
    for entry in list(os.scandir(source)):
        move = _move if entry.is_dir(follow_symlinks=False) else os.rename
        move(entry.path, f"{target}/{entry.name}")
    os.rmdir(source)
    os.chown(target, before.st_uid, before.st_gid)
    os.chmod(target, before.st_mode)
    os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))


def remake_folders(home: str) -> None:
    """Make the visible folders of the home again, on the writable layer.

    An overlay refuses to rename a folder of the image, or to move it to the trash. Its option `redirect_dir` allows
    both, but an ordinary user may not give it, and a container engine does not let us.
    """
    for entry in list(os.scandir(home)):
        if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".") and _is_small(entry.path):
            _move(entry.path, spare := f"{home}/.remade")
            os.rename(spare, entry.path)


def main() -> None:
    import array  # noqa: F401 - passing descriptors loads it lazily
    import warnings  # noqa: F401 - so does execvpe

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Process 1 receives only the signals that it handles.
    signal.signal(signal.SIGCHLD, lambda *_: None)
    woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    init = Init(*map(int, sys.argv[1:]))
    remake_folders(pwd.getpwnam("user").pw_dir)
    daemon = socket.socket(fileno=_DAEMON)
    sys.path.clear()
    socket.send_fds(daemon, [b"root"], [os.open("/", os.O_PATH)])
    while True:
        ready = select.select([_DAEMON, woken], [], [])[0]
        if woken in ready:
            os.read(woken, 4096)
            init.reap()
        if _DAEMON in ready:
            message, descriptors, _, _ = socket.recv_fds(daemon, MAX_REQUEST_BYTES, 5)
            if not message:
                return
            daemon.send(json.dumps(init.answer(message, descriptors)).encode())


if __name__ == "__main__":
    main()

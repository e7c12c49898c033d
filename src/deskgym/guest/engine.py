"""Starts the daemon or `init` in a container of Docker's or Podman's, which can be handed no descriptors.

`daemon WIDTH HEIGHT` serves the control channel on its standard input and output. `init` finds it through an
abstract socket of their shared network namespace, which is closed before any other program runs there.
"""

import os
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Literal

_MEETING = "\0deskgym-init"
_MEETING_SECONDS = 120
_GROUPS = ("/sys/fs/cgroup/memory", "/sys/fs/cgroup", "/proc")
_OOM_KILLS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control", os.devnull)


class _Standard:
    """Standard input and output as a `Stream`, out of the way of children and of `print`."""

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def makefile(self, mode: Literal["rb"]) -> IO[bytes]:
        return os.fdopen(self._input, mode)

    def sendall(self, data: bytes) -> None:
        self._output.write(data)
        self._output.flush()

    def shutdown(self, how: int) -> None:
        self.close()

    def close(self) -> None:
        self._output.close()


def _open_group() -> int:
    """The folder of this container's control group for memory. Without one, a folder that has none of its files."""
    return os.open(next(filter(os.path.exists, _GROUPS)), os.O_PATH)


def _read(group: int, names: Sequence[str]) -> dict[str, str]:
    """The texts of those files that a control group has."""
    texts = {}
    for name in names:
        # A group that has ended with its container answers with ENODEV.
        with suppress(OSError), open(os.open(name, os.O_RDONLY, dir_fd=group)) as file:
            texts[name] = file.read()
    return texts


def _daemon(width: int, height: int) -> None:
    from deskgym.core.channel import Channel
    from deskgym.guest.daemon import Daemon, serve

    class EngineDaemon(Daemon):
        def handlers(self, channel: Channel) -> dict[str, Callable[..., object]]:
            """The engine's API tells of a kill for memory only once a container has stopped, so the host asks us."""
            return super().handlers(channel) | {"group_files": lambda names: [_read(group, names) for group in groups]}

    host = _Standard()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(_MEETING)
        listener.listen()
        listener.settimeout(_MEETING_SECONDS)
        init, _ = listener.accept()
    groups = [_open_group(), *socket.recv_fds(init, 16, 1)[1]]
    kills = os.open(next(filter(os.path.exists, _OOM_KILLS)), os.O_RDONLY)
    serve(host, EngineDaemon(width, height, init, (), kills))


def _init() -> None:
    daemon, deadline = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET), time.monotonic() + _MEETING_SECONDS
    while daemon.connect_ex(_MEETING):
        if time.monotonic() > deadline:
            sys.exit("The daemon did not start.")
        time.sleep(0.01)
    socket.send_fds(daemon, [b"group"], [_open_group()])
    for number, descriptor in enumerate((daemon.fileno(), os.open(os.devnull, os.O_RDONLY)), start=3):
        os.set_inheritable(os.dup2(descriptor, number), True)
    # The engine limits processes. A limit for each user would count those of all its containers.
    os.execv(sys.executable, [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "init.py"), "0", "0"])


if __name__ == "__main__":
    if sys.argv[1] == "daemon":
        _daemon(*map(int, sys.argv[2:]))
    else:
        _init()

"""The command as on a host that is not Linux, which cannot run here.

Once the libraries are loaded, the system is named otherwise, and what Windows lacks is taken away.
"""

import os
import pkgutil
import signal
import socket
import subprocess
import sys
from importlib import import_module

from helpers import environment

INSIDE = (
    "deskgym.guest",
    "deskgym.bench.baseline",
    "deskgym.image.layers",
    "deskgym.env.disturbances.inside",
    "deskgym.osworld.protocol.inside.",
)
LACKING = {
    os: "geteuid getegid getuid fork killpg pread sched_getaffinity setsid uname O_PATH pidfd_open fchmod chown",
    signal: "SIGKILL SIGALRM SIGHUP SIGSTOP",
    socket: "SOCK_SEQPACKET send_fds",
}


def elsewhere(*arguments, **variables):
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment(**variables))


def _import_all():
    found = pkgutil.walk_packages(import_module("deskgym").__path__, "deskgym.")
    for name in (each.name for each in found if not each.name.startswith((*INSIDE, "deskgym.suite."))):
        import_module(name)


if __name__ == "__main__":
    _import_all()
    for name in [name for name in sys.modules if name.startswith("deskgym")]:
        del sys.modules[name]
    import_module("gymnasium").registry.clear()
    sys.platform = "darwin"
    sys.modules |= dict.fromkeys(("fcntl", "grp", "pwd", "resource", "termios"))
    for module, names in LACKING.items():
        for name in names.split():
            delattr(module, name)
    _import_all()
    import_module("deskgym.cli").main()

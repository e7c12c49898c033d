"""Debian's Podman, serving Docker's API on a socket and with a store of its own. It pulls nothing."""

import os
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from deskgym.core.places import cache_folder
from deskgym.desktop.waiting import wait_for

STORE = cache_folder() / "podman-of-tests"
# Its network makes no bridge on the host.
SETTINGS = """
[containers]
netns = "slirp4netns"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{run}/tmp"
[network]
network_config_dir = "{run}/networks"
"""
# Its mounts stay private, and its version 1 control groups go below the caller's.
CONFINED = """
for group in $OWN_GROUPS; do mount --bind "$group" "$(echo "$group" | cut -d/ -f1-5)"; done
exec "$@"
"""


def _own_groups():
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return [Path("/sys/fs/cgroup", names, path[1:]) for _, names, path in lines if names and path != "/"]


@contextmanager
def podman(store):
    """Gives the address of its socket."""
    with tempfile.TemporaryDirectory(prefix="podman-") as run, Path(run, "log").open("w") as log:
        Path(run, "containers.conf").write_text(SETTINGS.format(run=run))
        variables = {"CONTAINERS_CONF": f"{run}/containers.conf", "OWN_GROUPS": " ".join(map(str, _own_groups()))}
        Path(run, "registries.conf").write_text('[[registry]]\nlocation = "docker.io"\nblocked = true\n')
        variables["CONTAINERS_REGISTRIES_CONF"] = f"{run}/registries.conf"
        Path(store, "libpod/bolt_state.db").unlink(missing_ok=True)  # It remembers the last `run`.
        command = ["unshare", "--mount", "--cgroup", "sh", "-ec", CONFINED, "sh", "podman", "--storage-driver=overlay"]
        command += [f"--root={store}", f"--runroot={run}/run", "system", "service", "--time=0", f"unix://{run}/api"]
        inherited = {name: value for name, value in os.environ.items() if name != "CONTAINER_HOST"}
        # Its conmon leaves a file named `oom` in the working folder.
        with subprocess.Popen(command, cwd=run, env=inherited | variables, stdout=log, stderr=log) as service:
            try:
                wait_for(lambda: Path(run, "api").exists() or service.poll() is not None, "Podman's socket", 60)
                assert service.poll() is None, Path(run, "log").read_text()
                yield f"unix://{run}/api"
            finally:
                service.terminate()
    for group in _own_groups():
        for made in (group / "libpod_parent/conmon", group / "libpod_parent"):
            with suppress(OSError):  # Another such Podman still uses it.
                made.rmdir()

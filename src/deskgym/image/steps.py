"""Making the files of one layer."""

import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from deskgym.container import jobs, oci
from deskgym.container.ids import Ids
from deskgym.core.errors import HostError
from deskgym.image import mirrors
from deskgym.image.recipe import SUITE, Layer

Advance = Callable[[float], None]

# apt reports on these lines, and so do our scripts: kind, item, percentage.
_STATUS = re.compile(r"(dlstatus|pmstatus|progress):[^:]*:(?:\w+:)??([\d.]+)(?::|$)")
_SPAN = {"dlstatus": (0, 0.15), "pmstatus": (0.15, 0.85), "progress": (0, 1)}
_HOSTS_OWN = ("apt/sources.list", "apt/apt.conf.d/99mmdebstrap", "resolv.conf", "hostname")


def _follow(process: "subprocess.Popen[bytes]", what: str, log: Path, advance: Advance) -> None:
    assert process.stdout
    lines = []
    with log.open("w", buffering=1) as file:
        for raw in process.stdout:
            line = raw.decode(errors="replace").rstrip()
            if status := _STATUS.match(line):
                start, length = _SPAN[status[1]]
                advance(start + length * float(status[2]) / 100)
            else:
                lines.append(line)
                print(line, file=file)
    if process.wait() == 0:
        return
    if any("No space left on device" in line or "enough free space" in line for line in lines):
        raise HostError(f"The disk filled up while building the image: free some space on that of {log.parent}.")
    raise HostError(f"Building the image failed in its {what} layer. The end of {log}:\n" + "\n".join(lines[-8:]))


def make_base(folder: Path, ids: Ids, log: Path, advance: Advance) -> None:
    """A minimal Debian, with apt, in `folder`/fs."""
    archive = folder / "base.tar"
    command = ["mmdebstrap", f"--mode={'unshare' if ids.rootless else 'root'}", "--variant=minbase"]
    command += [f"--aptopt={option}" for option in mirrors.apt_options()]
    command += [SUITE, str(archive), *mirrors.apt_sources()]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, umask=0o022
    ) as process:
        _follow(process, "base", log, advance)
    jobs.unpack(archive, folder / "fs", ids, leave_out=[f"./etc/{name}" for name in _HOSTS_OWN])
    archive.unlink()


def make_layer(layer: Layer, below: Sequence[Path], folder: Path, ids: Ids, log: Path, advance: Advance) -> None:
    """Run the layer's script in a container. What it changes ends up in `folder`/fs."""
    inputs = folder / "inputs"
    for name, data in layer.files.items():
        path = inputs / "layer" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    environment = {"HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"}
    mounts = [oci.bind("inputs/layer", "/run/layer"), oci.tmpfs("/tmp", 4096)]
    if layer.network:
        environment |= mirrors.lend(inputs / "host")
        mounts.append(oci.bind("inputs/host", "/run/host"))
        mounts += [oci.bind(f"inputs/host/{name}", f"/etc/{name}") for name in ("resolv.conf", "hosts")]
    for path in (inputs, *inputs.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    argv = ["bash", "-euo", "pipefail", "/run/layer/build.sh"]
    specification = oci.specification(
        argv, ids, root="disk", environment=environment, mounts=mounts, network=layer.network
    )
    container = jobs.Container("build", specification)
    with jobs.run([container], ids, layers=below, output=subprocess.PIPE, folder=folder, inputs=inputs) as process:
        _follow(process, layer.name, log, advance)
    for leftover in (inputs, folder / "work"):
        jobs.remove(leftover, ids)

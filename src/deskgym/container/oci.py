"""Container specifications for runc."""

from collections.abc import Mapping, Sequence
from typing import Any

from deskgym.container import seccomp
from deskgym.container.ids import COUNT, Ids
from deskgym.container.keeper import FIRST_PID, STAGE

# Enough for sudo and apt. They hold inside the container's user namespace only.
ROOT_CAPABILITIES = """
AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT
""".split()  # noqa: SIM905
USER = 1000
HOST_NAME = "desktop"
_MASKED = "/proc/acpi /proc/kcore /proc/keys /proc/scsi /proc/timer_list /sys/firmware /sys/devices/virtual/powercap"
_READ_ONLY = "/proc/bus /proc/fs /proc/irq /proc/sys /proc/sysrq-trigger"
VARIABLES = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


def _mount(kind: str, destination: str, *options: str) -> dict[str, Any]:
    return {"type": kind, "source": kind, "destination": destination, "options": ["nosuid", *options]}


def tmpfs(destination: str, mib: int, mode: str = "1777") -> dict[str, Any]:
    """A memory-backed folder."""
    return _mount("tmpfs", destination, "nodev", f"size={mib}m", f"mode={mode}")


def bind(staged: str, destination: str, *, writable: bool = False) -> dict[str, Any]:
    """A file or folder from the keeper's stage."""
    options = ["bind", "nosuid", "nodev", "rw" if writable else "ro"]
    return {"type": "bind", "source": f"{STAGE}/{staged}", "destination": destination, "options": options}


def network_settings(last_group: int) -> dict[str, str]:
    """Let any user open a low port, and let the groups up to `last_group` ping. Neither then needs a capability."""
    return {"net.ipv4.ip_unprivileged_port_start": "0", "net.ipv4.ping_group_range": f"0 {last_group}"}


def specification(
    argv: Sequence[str],
    ids: Ids,
    *,
    root: str,
    uid: int = 0,
    environment: Mapping[str, str] | None = None,
    mounts: Sequence[dict[str, Any]] = (),
    network: bool = False,
    beside_first: bool = False,
) -> dict[str, Any]:
    """A container whose file system is `root`: the keeper's "disk", or the read-only "image".

    With `network` it uses the host's. With `beside_first` it shares its user, network and IPC namespaces
    with the keeper's first container, but not its processes or files.
    """
    shared = ({} if ids.single else {"user": "user"}) | {"ipc": "ipc"} | ({} if network else {"network": "net"})
    namespaces = [{"type": kind} for kind in ("pid", "mount", "uts")] + [
        {"type": kind} | ({"path": f"/proc/{FIRST_PID}/ns/{file}"} if beside_first else {})
        for kind, file in shared.items()
    ]
    if ids.single:  # runc works as the keeper's root. In a user namespace below that, the same id is the user's.
        argv, uid = ["unshare", f"--map-user={USER}", f"--map-group={USER}", *argv], 0
    capabilities = [f"CAP_{name}" for name in ROOT_CAPABILITIES] if uid == 0 else []
    mapping = [] if ids.single else [{"containerID": 0, "hostID": ids.base, "size": COUNT}]
    variables = VARIABLES | dict(environment or {})
    terminals = ["noexec", "newinstance", "ptmxmode=0666", "mode=0620", *([] if ids.single else ["gid=5"])]
    return {
        "ociVersion": "1.0.2",
        "hostname": HOST_NAME,
        "root": {"path": f"{STAGE}/{root}"},
        "process": {
            "args": list(argv),
            "cwd": "/",
            "env": [f"{name}={value}" for name, value in variables.items()],
            "user": {"uid": uid, "gid": uid},
            "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
            "noNewPrivileges": uid != 0 or ids.single,
            # A core dump would go to the host's handler.
            "rlimits": [{"type": "RLIMIT_CORE", "soft": 0, "hard": 0}],
        },
        "mounts": [
            _mount("proc", "/proc", "noexec", "nodev"),
            _mount("tmpfs", "/dev", "mode=755", "size=1m"),
            _mount("devpts", "/dev/pts", *terminals),
            *([] if network else [_mount("sysfs", "/sys", "noexec", "nodev", "ro")]),
            tmpfs("/dev/shm", 1024),
            tmpfs("/run", 128, mode="755"),
            *mounts,
        ],
        "linux": {
            "namespaces": namespaces,
            "uidMappings": mapping,
            "gidMappings": mapping,
            "sysctl": {} if network or beside_first else network_settings(0 if ids.single else COUNT - 1),
            "seccomp": seccomp.profile(),
            "maskedPaths": _MASKED.split(),
            "readonlyPaths": _READ_ONLY.split(),
        },
    }

"""The keeper: a small host process that mounts, starts and finally removes one owner's containers.

It reads a plan as one line of JSON on standard input, and ends everything when that pipe closes, so its
containers cannot outlive the owner. All its mounts are in a private namespace and vanish with it. For an
ordinary user it first enters a user namespace, the only place where files of subordinate ids can be made
and deleted. One runs for each desktop, so it uses the standard library alone, and little of that.
"""

import ctypes
import json
import os
import select
import signal
import stat
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

# Covered by a private tmpfs. Root in a container must be able to reach it, which rules out the user's home.
STAGE = "/tmp"
FIRST_PID = "{first-pid}"

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_RDONLY, _MS_BIND, _MS_REC, _MS_PRIVATE = 1, 0x1000, 0x4000, 0x40000
_PR_SET_CHILD_SUBREAPER = 36
_SYS_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE = 442, -100, 0x8000

_SWAP_LIMITS = ("memory.swap.max", "memory.memsw.limit_in_bytes")

Plan = dict[str, Any]


def _libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}{arguments[:3]}: {os.strerror(code)}")


def _mount(source: str, name: str, kind: str, flags: int = 0, options: str = "") -> None:
    target = os.path.join(STAGE, name)
    os.makedirs(target, exist_ok=True)
    _libc("mount", source.encode(), target.encode(), kind.encode(), ctypes.c_ulong(flags), options.encode())


def _hold(path: str) -> str:
    """A name for a folder that holds no comma or colon, and still works once the stage covers the real one."""
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def _launch(argv: list[str], descriptors: dict[int, int]) -> int:
    """Start a program with the given descriptors."""
    import fcntl

    copies = {new: fcntl.fcntl(old, fcntl.F_DUPFD_CLOEXEC, 100) for new, old in descriptors.items()}
    actions = [(os.POSIX_SPAWN_DUP2, copy, new) for new, copy in copies.items()]
    pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=actions, setsigdef=[signal.SIGPIPE])
    for copy in copies.values():
        os.close(copy)
    return pid


def _spawn(argv: list[str], descriptors: dict[int, int]) -> Callable[[], None]:
    """Start a program. Returns the function that waits for its success."""
    pid = _launch(argv, descriptors)

    def wait() -> None:
        if os.waitpid(pid, 0)[1]:
            sys.exit(f"{argv[0]} failed")

    return wait


def _enter_namespaces(plan: Plan) -> None:
    if plan["single"]:
        _libc("unshare", _CLONE_NEWUSER)
        maps = {"setgroups": "deny", "uid_map": f"0 {plan['uid']} 1", "gid_map": f"0 {plan['gid']} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    elif plan["rootless"]:
        # The mapping programs are set-uid, so they must start before this process leaves the host's namespace.
        pid, (gate, opener) = os.getpid(), os.pipe()
        script = (
            f"read _ && newuidmap {pid} 0 {os.geteuid()} 1 1 {plan['uid']} 65536"
            f" && newgidmap {pid} 0 {os.getegid()} 1 1 {plan['gid']} 65536"
        )
        mapped = _spawn(["sh", "-c", script], {0: gate})
        _libc("unshare", _CLONE_NEWUSER)
        os.write(opener, b"\n")
        mapped()
    _libc("unshare", _CLONE_NEWNS)
    _mount("none", "/", "", _MS_REC | _MS_PRIVATE)


def _make_groups(plan: Plan, cleanup: ExitStack) -> tuple[list[int], int]:
    """Returns open files: those that move a process into the groups, and the count of out-of-memory kills."""
    import fcntl

    joins, kills = [], os.open(os.devnull, os.O_RDONLY)
    for group, settings in plan["groups"].items():
        parent, name = os.path.split(group)
        above = os.open(parent, os.O_RDONLY)
        while not os.path.exists(group):  # Until the lock shows that it is in use, another owner may remove it.
            os.mkdir(name, dir_fd=above)
            with suppress(FileNotFoundError):
                fcntl.flock(os.open(group, os.O_RDONLY), fcntl.LOCK_SH)
        cleanup.callback(os.rmdir, name, dir_fd=above)
        for file, value in settings.items():
            if file not in _SWAP_LIMITS or os.path.exists(f"{group}/{file}"):
                with open(f"{group}/{file}", "w") as setting:
                    setting.write(str(value))
        joins.append(os.open(f"{group}/cgroup.procs", os.O_WRONLY))
        for file in ("memory.oom_control", "memory.events"):
            if os.path.exists(f"{group}/{file}"):
                kills = os.open(f"{group}/{file}", os.O_RDONLY)
    return joins, kills


def _mount_stage(plan: Plan) -> None:
    base = plan["base"]
    lower = "lowerdir=" + ":".join(_hold(layer) for layer in reversed(plan["layers"]))
    lower += f":{STAGE}/empty" if len(plan["layers"]) == 1 else ""  # The kernel refuses a read-only overlay of one.
    lower += ",userxattr" if plan["rootless"] else ""
    folder = _hold(plan["folder"]) if plan["folder"] else f"{STAGE}/memory"
    inputs = _hold(plan["inputs"]) if plan["inputs"] else None
    _mount("stage", "", "tmpfs", options="mode=755,size=4m")
    os.mkdir(f"{STAGE}/empty")
    if not plan["folder"]:
        _mount("disk", "memory", "tmpfs", options=f"mode=700,size={plan['disk_mib']}m")
    for name in ("fs", "work"):
        os.mkdir(f"{folder}/{name}")
        os.chown(f"{folder}/{name}", base, base)
    # Without xino a file and its folder have different device numbers, so Files copies where it should move.
    upper = f"upperdir={folder}/fs,workdir={folder}/work,volatile,xino=on"
    _mount("disk", "disk", "overlay", options=f"{lower},{upper}")
    _mount("image", "image", "overlay", _MS_RDONLY, lower)
    if inputs:
        _mount(inputs, "inputs", "", _MS_BIND | _MS_REC)
    os.mkdir(f"{STAGE}/shared")
    os.chown(f"{STAGE}/shared", base, base)
    os.chmod(f"{STAGE}/shared", 0o1777)
    # runc would make control groups of its own, which nobody would remove. It goes on without them.
    read_only = (ctypes.c_uint64 * 4)(1, 0, 0, 0)
    arguments = (_AT_FDCWD, b"/sys/fs/cgroup", _AT_RECURSIVE, read_only, ctypes.c_size_t(32))
    _libc("syscall", _SYS_MOUNT_SETATTR, *arguments)


def _start(name: str, specification: str, descriptors: list[int]) -> int:
    bundle = f"{STAGE}/bundles/{name}"
    os.makedirs(bundle)
    with open(f"{bundle}/config.json", "w") as file:
        file.write(specification)
    runc = ["runc", "--rootless=true", f"--root={STAGE}/runc", "run", "--detach", "--no-new-keyring"]
    runc += [f"--bundle={bundle}", f"--pid-file={bundle}/pid", f"--preserve-fds={len(descriptors)}", name]
    _spawn(runc, {0: os.pipe()[0]} | dict(enumerate(descriptors, start=3)))()
    with open(f"{bundle}/pid") as file:
        return int(file.read())


def _connect(network: Plan, first: str) -> int:
    """Give the first container its firewall, and only then its way out. Returns the carrier's process id."""
    firewall, carrier = ([word.replace(FIRST_PID, first) for word in network[key]] for key in ("firewall", "carrier"))
    with open(f"{STAGE}/resolv.conf", "w") as file:
        file.write(network["resolv_conf"])
    _spawn(firewall, {})()
    ready, signaller = os.pipe()
    pid = _launch(carrier, {1: os.open(os.devnull, os.O_WRONLY), 3: signaller, 4: 0})
    os.close(signaller)
    if not os.read(ready, 1):
        sys.exit("the network did not start")
    return pid


def _end_children() -> None:
    """Each container's first process is a child, and waiting for it waits for its whole namespace."""
    with open(f"/proc/self/task/{os.getpid()}/children") as file:
        children = [int(pid) for pid in file.read().split()]
    for pid in children:
        os.kill(pid, signal.SIGKILL)
    for pid in children:
        os.waitpid(pid, 0)


def run(plan: Plan) -> int:
    """Run containers until one of them or their network ends, or the owner lets go.

    Each gets, from descriptor 3 on: its own `descriptors`, the out-of-memory count, and the groups to join.
    """
    with ExitStack() as cleanup:
        joins, kills = _make_groups(plan, cleanup)
        _enter_namespaces(plan)
        if plan["discard"]:
            os.chdir(os.path.dirname(plan["folder"]))
            cleanup.callback(_remove, os.path.basename(plan["folder"]))
        _mount_stage(plan)
        _libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        cleanup.callback(_end_children)
        pids: dict[int, tuple[str, int]] = {}
        for container in plan["containers"]:
            for descriptor in container["descriptors"]:
                os.set_inheritable(descriptor, False)
        first = ""
        for container in plan["containers"]:
            specification = json.dumps(container["specification"]).replace(FIRST_PID, first)
            pid = _start(container["name"], specification, [*container["descriptors"], kills, *joins])
            pids[os.pidfd_open(pid)] = f"{container['name']} container", pid
            if not first and plan.get("network"):
                carrier = _connect(plan["network"], str(pid))
                pids[os.pidfd_open(carrier)] = "network", carrier
            first = first or str(pid)
            for descriptor in container["descriptors"]:
                os.close(descriptor)
        ready, _, _ = select.select([0, *pids], [], [])
        if 0 in ready:
            return 1
        name, pid = pids[ready[0]]
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status:
            how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
            print(f"the {name} {how}", file=sys.stderr)
        return int(status != 0)


def unpack(plan: Plan) -> int:
    """Unpack a root file system, giving its files to the container's ids. No name or link leads out of the folder."""
    import tarfile

    def shifted(member: tarfile.TarInfo) -> tarfile.TarInfo:
        if plan["single"]:
            member.uid = member.gid = 0
            member.mode &= ~(stat.S_ISUID | stat.S_ISGID)
        elif max(member.uid, member.gid) > 65535 or min(member.uid, member.gid) < 0:
            sys.exit(f"{member.name} belongs to an id that no container has")
        member.uid += plan["base"]
        member.gid += plan["base"]
        return member

    with open(plan["archive"], "rb") as file:
        file.seek(plan["offset"])
        _enter_namespaces(plan)
        os.makedirs(plan["folder"], exist_ok=True)
        os.chroot(plan["folder"])
        os.chdir("/")
        with tarfile.open(fileobj=file, mode="r:", errorlevel=2) as archive:
            archive.extraction_filter = lambda member, _: member
            wanted = (
                shifted(member)
                for member in archive
                if not member.isdev() and not member.name.startswith(tuple(plan["leave_out"]))
            )
            archive.extractall("/", wanted, numeric_owner=True)
    return 0


def _remove(path: str) -> None:
    _spawn(["rm", "-rf", "--one-file-system", "--", path], {})()


def remove(plan: Plan) -> int:
    """Delete a folder that holds files of the container's ids."""
    _enter_namespaces(plan)
    _remove(plan["folder"])
    return 0


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("the keeper was terminated"))
    os.umask(0o022)
    plan = json.loads(sys.stdin.buffer.readline())
    sys.exit({"run": run, "unpack": unpack, "remove": remove}[plan["job"]](plan))


if __name__ == "__main__":
    main()

"""Programs and files. Bytes travel as Base64."""

from __future__ import annotations

import base64
import csv
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

_MAX_OUTPUT_BYTES = 16 << 20
_MAX_ENTRIES = 100_000


def expand(path: str) -> str:
    return os.path.expandvars(os.path.expanduser(path))


def kind(path: str) -> str:
    return "folder" if os.path.isdir(expand(path)) else "file" if os.path.exists(expand(path)) else ""


def is_program(name: str) -> bool:
    return shutil.which(name) is not None


def processor() -> str:
    import platform

    return platform.machine()


def set_mode(path: str, mode: int) -> None:
    os.chmod(expand(path), mode)


def entries(path: str, recursive: bool) -> list[tuple[str, str, int]]:
    kinds = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
    found: list[tuple[str, str, int]] = []
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in os.scandir(os.path.join(os.path.expanduser(path), prefix)):
            info = entry.stat(follow_symlinks=False)
            found.append((prefix + entry.name, kinds.get(stat.S_IFMT(info.st_mode), "other"), info.st_size))
            if recursive and found[-1][1] == "folder":
                pending.append(f"{prefix}{entry.name}/")
            if len(found) > _MAX_ENTRIES:
                raise OSError(f"{path} has more than {_MAX_ENTRIES} entries")
    return sorted(found)


def _start(argv: list[str], folder: str | None = None, **streams: Any) -> subprocess.Popen[bytes]:
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    folder = os.path.expanduser(folder or "~")
    return subprocess.Popen(argv, cwd=folder, start_new_session=True, creationflags=hidden, **streams)


def launch(argv: list[str]) -> int:
    return _start(argv, None, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)).pid


def run(
    argv: list[str],
    stdin: str,
    timeout: float,
    password: str | None = None,
    folder: str | None = None,
    merge: bool = False,
) -> tuple[int, str, str]:
    """As root if there is a password. Output goes to files, so that children left running hold nothing up."""
    if password is not None:  # Without a terminal, sudo remembers a password for the children of one process.
        script = 'IFS= read -r word; printf "%s\\n" "$word" | sudo -S -p "" true && sudo -n -- "$@"; exit $?'
        argv = ["/bin/sh", "-c", script, "sh", *argv]
    with ExitStack() as stack:
        source, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        source.write((b"" if password is None else password.encode() + b"\n") + base64.b64decode(stdin))
        source.seek(0)
        process = _start(argv, folder, stdin=source, stdout=out, stderr=out if merge else err)
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            raise OSError(f"{argv[0]} did not end within {timeout:g} s, and was killed") from None
        outputs = []
        for file in (out, err):
            if file.seek(0, os.SEEK_END) > _MAX_OUTPUT_BYTES:
                raise OSError(f"{argv[0]} wrote more than {_MAX_OUTPUT_BYTES >> 20} MiB")
            file.seek(0)
            outputs.append(base64.b64encode(file.read()).decode())
        return process.returncode, outputs[0], outputs[1]


def run_script(bash: bool, script: str, timeout: float, folder: str | None) -> tuple[int, str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "script.sh" if bash else "script.py")
        path.write_bytes(script.encode(errors="replace"))
        program = (shutil.which("bash") or "sh") if bash else sys.executable
        return run([program, str(path)], "", timeout, None, folder, merge=bash)


def _lines(*argv: str) -> list[str]:
    code, out, _ = run(list(argv), "", 30)
    if code:
        raise OSError(f"{argv[0]} ended with status {code}")
    return base64.b64decode(out).decode(errors="replace").splitlines()


def processes(system: str) -> list[tuple[int, str, list[str]]]:
    """Only Linux tells the arguments."""
    if system == "Windows":
        return [(int(row[1]), row[0], [row[0]]) for row in csv.reader(_lines("tasklist", "/fo", "csv", "/nh")) if row]
    if system == "Darwin":
        rows = (line.split(None, 1) for line in _lines("ps", "-axo", "pid=,comm="))
        return [(int(pid), os.path.basename(program), [program]) for pid, program in rows]
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            head, _, tail = (folder / "stat").read_text(errors="replace").rpartition(") ")
            if not tail.startswith("Z"):
                argv = (folder / "cmdline").read_text(errors="replace").rstrip("\0").split("\0")
                found.append((int(folder.name), head.partition("(")[2], argv))
    return found


def versions(system: str) -> dict[str, str]:
    """Of the system, and on Linux of the applications whose versions OSWorld fixes."""
    import platform

    if system != "Linux":
        return {"system": platform.platform()}
    release = dict(re.findall(r'(?m)^(\w+)="?([^"\n]*)', Path("/etc/os-release").read_text()))
    found = {"system": f"{release.get('ID')} {release.get('VERSION_ID')}"}
    for program in filter(is_program, ("libreoffice", "gimp", "vlc", "code")):
        said = base64.b64decode(run([program, "--version"], "", 25)[1]).decode(errors="replace")
        found[program] = next(iter(re.findall(r"\d+(?:\.\d+)+", said)), "unknown")
    return found

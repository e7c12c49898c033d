"""Runs as root inside a desktop, with the standard library alone: `save FILE FORMAT` or `restore FILE`.

A state is a tar archive of what has changed since the container started. Its first member, a JSON header, lists
the entries of each changed folder, so that what was deleted is deleted again.
"""

import io
import json
import os
import shutil
import sys
import tarfile
import time

_ROOTS = ("/etc", "/home", "/opt", "/root", "/srv", "/usr", "/var")
# They belong to one episode, or would tell an application that it is already running.
_PASSED_OVER = (
    "/etc/hosts", "/etc/ld.so.preload", "/etc/resolv.conf", "/home/user/.cache", "/var/cache", "/var/log", "/var/tmp",
)  # fmt: skip
_LOCKS = ("Singleton", ".~lock.", ".parentlock")


def _is_lock(entry: os.DirEntry[str]) -> bool:
    profile = entry.path.startswith(("/home/user/.thunderbird/", "/home/user/.mozilla/", "/home/user/.config/libre"))
    return entry.name.startswith(_LOCKS) or (profile and entry.name in ("lock", ".lock"))


def save(target: str, version: str) -> None:
    started = os.lstat("/dev/ptmx").st_ctime_ns
    changed: list[str] = []
    folders: dict[str, list[str]] = {}
    pending = list(_ROOTS)
    while pending:
        entries = list(os.scandir(folder := pending.pop()))
        if os.lstat(folder).st_ctime_ns >= started:
            changed.append(folder)
            folders[folder] = [entry.name for entry in entries]
        for entry in entries:
            if entry.path in _PASSED_OVER or _is_lock(entry):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            elif entry.stat(follow_symlinks=False).st_ctime_ns >= started:
                changed.append(entry.path)
    header = json.dumps({"format": int(version), "folders": folders}).encode()
    with tarfile.open(target, "w:gz", compresslevel=3) as archive:
        member = tarfile.TarInfo("deskgym-state.json")
        member.size = len(header)
        archive.addfile(member, io.BytesIO(header))
        for path in changed:
            archive.add(path, recursive=False)
    os.chmod(target, 0o644)


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def restore(source: str) -> None:
    with tarfile.open(source, errorlevel=2) as archive:
        archive.extraction_filter = lambda member, _: member
        first, *members = archive.getmembers()
        header = archive.extractfile(first)
        assert header
        for folder, names in json.load(header)["folders"].items():
            if os.path.isdir(folder):
                for path in (f"{folder}/{name}" for name in set(os.listdir(folder)) - set(names)):
                    if path not in _PASSED_OVER:
                        _remove(path)
        for member in members:
            member.mtime = min(member.mtime, time.time())  # It may have been saved under a later clock.
            if not (member.isdir() and os.path.isdir(f"/{member.name}")):
                _remove(f"/{member.name}")
        archive.extractall("/", members, numeric_owner=True)
    os.unlink(source)


if __name__ == "__main__":
    if sys.argv[1] == "save":
        save(*sys.argv[2:])
    else:
        restore(*sys.argv[2:])

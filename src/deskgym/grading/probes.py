"""Probes. They read files through the daemon, and run no program that the agent could have replaced."""

import hashlib
import json
import posixpath
from collections.abc import Callable, Mapping

from deskgym.core.desktop import Desktop, FileInfo
from deskgym.core.errors import BadResult
from deskgym.core.grade import Probe
from deskgym.desktop.waiting import wait_for

MAX_FOLDER_BYTES = 1 << 30
MAX_FOLDER_ENTRIES = 10_000
_CLOSE_SECONDS = 30


def file(path: str) -> Probe:
    """A file's bytes."""
    return Probe(f"file:{path}", lambda desktop: desktop.read_file(path))


def executable(path: str) -> Probe:
    """`yes` if the file may be run, and else nothing."""
    folder, name = posixpath.split(path)

    def collect(desktop: Desktop) -> bytes:
        return b"yes" * any(each.path == name and each.executable for each in desktop.list_files(folder or "~"))

    return Probe(f"executable:{path}", collect)


def remembered(collect: Callable[[Desktop], bytes], mark: Callable[[Desktop], object]) -> Callable[[Desktop], bytes]:
    """A probe's `glance` that collects again only when the cheaper `mark` has changed."""
    kept: list[tuple[object, bytes | str]] = []

    def glance(desktop: Desktop) -> bytes:
        now = mark(desktop)
        if not kept or kept[0][0] != now:
            try:
                kept[:] = [(now, collect(desktop))]
            except BadResult as bad:
                kept[:] = [(now, str(bad))]
        if isinstance(found := kept[0][1], str):
            raise BadResult(found)
        return found

    return glance


def digest(content: bytes | str) -> str:
    """What `folder` records for a file with this content."""
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def digests(desktop: Desktop, entries: Mapping[str, FileInfo]) -> dict[str, str]:
    """For each of these paths, the `digest` of its content, or else its kind."""
    if len(entries) > MAX_FOLDER_ENTRIES or sum(entry.size for entry in entries.values()) > MAX_FOLDER_BYTES:
        raise BadResult(f"The folders hold more than {MAX_FOLDER_ENTRIES} entries or {MAX_FOLDER_BYTES >> 20} MiB.")
    return {path: digest(desktop.read_file(path)) if it.kind == "file" else it.kind for path, it in entries.items()}


def folder(path: str) -> Probe:
    """A JSON object from the relative path of everything below a folder to its `digest`, or else its kind."""

    def collect(desktop: Desktop) -> bytes:
        found = digests(desktop, {f"{path}/{entry.path}": entry for entry in desktop.list_files(path, recursive=True)})
        return json.dumps({name.removeprefix(f"{path}/"): it for name, it in found.items()}, indent=1).encode()

    return Probe(f"folder:{path}", collect)


def after_closing(wm_class: str, process: str) -> Probe:
    """Closes an application as its user would, so that it writes what it has kept in memory.

    List it before the probes that read those files. If the application stays, they are read as they are.
    """

    def collect(desktop: Desktop) -> bytes:
        for window in desktop.windows():
            if wm_class in window.wm_class:
                desktop.close_window(window)

        def ended() -> bool:
            return not any(process in " ".join(each.argv) for each in desktop.processes())

        wait_for(ended, f"{wm_class} to end", _CLOSE_SECONDS, on=desktop)
        return b""

    return Probe(f"close:{wm_class}", collect, intrusive=True)

"""Passive probes. They read files through the daemon, and run no program that the agent could have replaced."""

import hashlib
import json

from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult
from deskgym.core.grade import Probe

MAX_FOLDER_BYTES = 1 << 30


def file(path: str) -> Probe:
    """A file's bytes."""
    return Probe(f"file:{path}", lambda desktop: desktop.read_file(path))


def digest(content: bytes | str) -> str:
    """What `folder` records for a file with this content."""
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def folder(path: str) -> Probe:
    """A JSON object from the relative path of everything below a folder to its `digest`, or else its kind."""

    def collect(desktop: Desktop) -> bytes:
        entries = desktop.list_files(path, recursive=True)
        if sum(entry.size for entry in entries) > MAX_FOLDER_BYTES:
            raise BadResult(f"{path} holds more than {MAX_FOLDER_BYTES >> 20} MiB.")
        contents = {
            entry.path: digest(desktop.read_file(f"{path}/{entry.path}")) if entry.kind == "file" else entry.kind
            for entry in entries
        }
        return json.dumps(contents, indent=1).encode()

    return Probe(f"folder:{path}", collect)

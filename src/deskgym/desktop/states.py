"""Saving what has changed on a desktop's disk, and putting it on another's."""

from pathlib import Path

from deskgym.core.desktop import Desktop
from deskgym.core.disks import STATE_FORMAT
from deskgym.core.errors import HarnessError

_ARCHIVE = "/tmp/deskgym-state.tar.gz"
_SECONDS = 600


def _script(desktop: Desktop, verb: str, *more: str) -> None:
    source = Path(__file__).with_name("state_script.py").read_bytes()
    result = desktop.run(["python3", "-I", "-", verb, _ARCHIVE, *more], stdin=source, root=True, timeout=_SECONDS)
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise HarnessError(f"Cannot {verb} the disk's state: {cause}")


def save(desktop: Desktop) -> bytes:
    _script(desktop, "save", str(STATE_FORMAT))
    state = desktop.read_file(_ARCHIVE)
    desktop.run(["rm", _ARCHIVE], root=True)
    return state


def restore(desktop: Desktop, state: bytes) -> None:
    """Before the session starts, so that it reads the saved settings."""
    desktop.write_file(_ARCHIVE, state)
    _script(desktop, "restore")

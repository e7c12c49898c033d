"""Set-up steps. Each waits for its effect, and fails if that does not come."""

from deskgym.desktop.setup import run, start, write_files

__all__ = ["run", "start", "write_files"]

"""Episodes from `deskgym serve`, with the interface of `deskgym.make` and nothing but Python's standard library."""

from deskgym_client._asynchronous import AsyncEnvironment
from deskgym_client._environment import Environment, Snapshot, make, make_group
from deskgym_client._errors import (
    DeskgymError,
    DesktopLost,
    Diverged,
    HarnessError,
    ResetNeeded,
    ServerFull,
    Unavailable,
    UsageError,
)
from deskgym_client._server import Server

__all__ = [
    "AsyncEnvironment",
    "DeskgymError",
    "DesktopLost",
    "Diverged",
    "Environment",
    "HarnessError",
    "ResetNeeded",
    "Server",
    "ServerFull",
    "Snapshot",
    "Unavailable",
    "UsageError",
    "make",
    "make_group",
]

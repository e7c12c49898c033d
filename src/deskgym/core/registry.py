"""Plug-ins, found by entry point or by dotted path."""

import sys
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoints, distributions
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from deskgym.core.errors import UsageError, nearest

Kind = Literal["agent", "provider", "suite", "format", "reader", "guest"]
DEFAULT_PROVIDER = "sandbox" if sys.platform == "linux" else "docker"


@cache
def _installed(*_search_path: str) -> EntryPoints:
    """Reading them takes longer than all else that the harness does in a short episode."""
    return EntryPoints(
        point for each in distributions() for point in each.entry_points if point.group.startswith("deskgym.")
    )


def names(kind: Kind) -> list[str]:
    """The installed plug-ins of a kind."""
    return sorted(_installed(*sys.path).select(group=f"deskgym.{kind}s").names)


def load(kind: Kind, name: str) -> Any:
    """The plug-in called `name`, or the object at `module:attribute`."""
    if ":" in name:
        return _load_path(kind, name)
    if name not in names(kind):
        raise UsageError(f"Unknown {kind} {name!r}.{nearest(name, names(kind))}")
    return _installed(*sys.path).select(group=f"deskgym.{kind}s")[name].load()


def import_users(what: str, module_name: str) -> ModuleType:
    """A module that the user names. `what` says what it is for."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # A console script, unlike `python -m`, does not look in the working folder.
    try:
        return import_module(module_name)
    except (Exception, SystemExit) as error:
        raise UsageError(f"Cannot import the {what}: {type(error).__name__}: {error}") from error


def _load_path(kind: Kind, path: str) -> Any:
    module_name, _, attribute = path.partition(":")
    module = import_users(f"{kind} {path!r}", module_name)
    if not hasattr(module, attribute):
        raise UsageError(f"The module {module_name!r} has no {attribute!r}.{nearest(attribute, vars(module))}")
    return getattr(module, attribute)

"""OSWorld's task format, translated into the core's types. Nothing below this package knows of it."""

from deskgym.osworld.loader import load

__all__ = ["load"]

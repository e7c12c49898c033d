"""The environment, for programs that call its `start`."""

from deskgym.osworld.api.environment import DesktopEnv

__all__ = ["DesktopEnv"]

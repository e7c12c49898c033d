"""The environment."""

from deskgym.osworld.api.actions import fix_less_than as _fix_pyautogui_less_than_bug
from deskgym.osworld.api.environment import MAX_RETRIES, DesktopEnv

__all__ = ["MAX_RETRIES", "DesktopEnv", "_fix_pyautogui_less_than_bug"]

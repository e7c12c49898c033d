"""The actions of computer_13."""

from deskgym.osworld.api.actions import ACTION_SPACE, KEYBOARD_KEYS, X_MAX, Y_MAX

__all__ = ["ACTION_SPACE", "KEYBOARD_KEYS", "X_MAX", "Y_MAX"]

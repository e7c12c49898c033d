"""Observing and acting."""

from deskgym.osworld.api.python_controller import PythonController

__all__ = ["PythonController"]

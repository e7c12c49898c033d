"""Tells whether the agent has broken what an event or a disturbance needs, so that doing so earns it no retry."""

from importlib.resources import files

from pydantic import BaseModel, ValidationError

from deskgym.core.desktop import Desktop
from deskgym.core.errors import DesktopLost, GuestError, HostError, SessionWrecked
from deskgym.desktop.client import DaemonDesktop


class _Look(BaseModel):
    time: int
    signs: list[str]


class Tampering:
    """Make it before the agent's first turn. It blames the agent only if it `watches`, and on deskgym's own image."""

    def __init__(self, desktop: Desktop, *, watches: bool) -> None:
        self._desktop = desktop
        self._start = self._look() if watches and isinstance(desktop, DaemonDesktop) else None

    def _look(self, *arguments: str) -> _Look | None:
        """Return None if the desktop cannot run the script."""
        source = files(__package__).joinpath("tampering_script.py").read_text()
        try:
            ended = self._desktop.run(["/usr/bin/python3", "-I", "-S", "-c", source, *arguments])
            return _Look.model_validate_json(ended.stdout)
        except (GuestError, ValidationError):
            return None

    def blame(self, error: Exception) -> str:
        """Return a sentence on what the agent did that explains the error. Without such a sign, raise the error."""
        if self._start is None or isinstance(error, DesktopLost | HostError | SessionWrecked):
            raise error
        now = self._look(str(self._start.time))
        signs = [sign for sign in now.signs if sign not in self._start.signs] if now else ["Python no longer runs"]
        if not signs:
            raise error
        told = f"The agent has tampered with the desktop ({', '.join(signs[:3])}), and this failed: {error}"
        return told[:1000].encode(errors="replace").decode()

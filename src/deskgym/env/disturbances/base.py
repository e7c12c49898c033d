"""What every kind of disturbance has."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib.resources import files
from random import Random
from typing import ClassVar

from deskgym.core.actions import Turns
from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError
from deskgym.core.observation import Window
from deskgym.core.task import Scenario
from deskgym.services.hosting import Hosting


@dataclass(frozen=True)
class Stage:
    desktop: Desktop
    hosting: Hosting
    scenario: Scenario
    network: bool
    """Whether the desktop reaches the internet."""


class Disturbance(ABC):
    """It fires at the first step, from its own on, at which it is `ready`."""

    blocking: ClassVar[bool] = False
    """Whether the work cannot go on until it is cleared."""
    by_state: ClassVar[bool] = False
    """Whether it waits for its occasion from the start, and not from a step that the seed draws."""
    turns: ClassVar[int | None] = None
    """After which it is lifted."""
    lacks: ClassVar[str] = "The episode ended first."
    """Why it did not fire."""
    remedy: Turns = ()
    """Turns that get it out of the way. They redo no work that was lost."""

    def __init__(self, stage: Stage, rng: Random) -> None:
        self.stage, self.desktop, self.rng = stage, stage.desktop, rng

    def ready(self) -> bool:
        return True

    @abstractmethod
    def fire(self) -> str:
        """Wait until it has happened, and say what did."""

    def cleared(self) -> bool:
        return False

    def lift(self) -> None:  # noqa: B027 - most leave nothing behind
        """Take away what is left of it, so that it cannot disturb the grading."""

    def front(self) -> Window | None:
        return next((window for window in self.desktop.windows() if window.active), None)

    def output(self, *argv: str, root: bool = False) -> str:
        if (ended := self.desktop.run(argv, root=root, timeout=60)).returncode:
            raise GuestError(f"{argv[0]} failed: {ended.stderr.decode(errors='replace').strip()[-300:]}")
        return ended.stdout.decode(errors="replace").strip()

    def process_of(self, window: Window) -> str:
        """Its id, or empty."""
        said = self.desktop.run(["xprop", "-id", str(window.id), "_NET_WM_PID"]).stdout.decode(errors="replace")
        return "".join(re.findall(r"= (\d+)$", said.strip()))

    def runs(self, pid: int) -> bool:
        return any(process.pid == pid for process in self.desktop.processes())


def script(name: str, *arguments: str) -> list[str]:
    """The command that runs a file of `inside/` in the desktop."""
    return ["/usr/bin/python3", "-I", "-c", files(__package__).joinpath(f"inside/{name}.py").read_text(), *arguments]

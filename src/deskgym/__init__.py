"""Real desktops on which computer-use agents are evaluated and trained.

The names in `__all__` are the public API. All submodules but `envs` and `authoring` are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deskgym.agents.base import BaseAgent
    from deskgym.core.actions import (
        Action,
        Ask,
        Click,
        Code,
        DBus,
        Done,
        Drag,
        Fail,
        KeyDown,
        KeyUp,
        MouseDown,
        MouseUp,
        Move,
        Press,
        Scroll,
        Selector,
        Shell,
        Type,
        Uno,
        Wait,
    )
    from deskgym.core.checkpoints import Checkpoint
    from deskgym.core.desktop import Accessible, Completed, Desktop, DesktopSpec, FileInfo, Finding, Process, Provider
    from deskgym.core.disks import ImageExtension
    from deskgym.core.errors import (
        ActionError,
        BadResult,
        DeskgymError,
        DesktopLost,
        GuestError,
        HarnessError,
        Unavailable,
        UsageError,
    )
    from deskgym.core.grade import Alternative, Check, Evidence, Grade, Hazard, NearMiss, Preference, Probe, Verdict
    from deskgym.core.observation import Box, Element, Frame, Observation, SystemEvent, Window
    from deskgym.core.selection import load_tasks
    from deskgym.core.story import Breakpoint, Event, Fact
    from deskgym.core.task import Scenario, Task
    from deskgym.env.environment import Environment
    from deskgym.env.making import make
    from deskgym.env.pool import Pool
    from deskgym.env.snapshots import Diverged, Snapshot
    from deskgym.osworld.plugins import register_getter, register_metric, register_step
    from deskgym.training.asynchronous import AsyncEnvironment
    from deskgym.training.curriculum import Curriculum
    from deskgym.training.vector import VectorEnvironment, make_vec

__all__ = [
    "Accessible",
    "Action",
    "ActionError",
    "Alternative",
    "Ask",
    "AsyncEnvironment",
    "BadResult",
    "BaseAgent",
    "Box",
    "Breakpoint",
    "Check",
    "Checkpoint",
    "Click",
    "Code",
    "Completed",
    "Curriculum",
    "DBus",
    "DeskgymError",
    "Desktop",
    "DesktopLost",
    "DesktopSpec",
    "Diverged",
    "Done",
    "Drag",
    "Element",
    "Environment",
    "Event",
    "Evidence",
    "Fact",
    "Fail",
    "FileInfo",
    "Finding",
    "Frame",
    "Grade",
    "GuestError",
    "HarnessError",
    "Hazard",
    "ImageExtension",
    "KeyDown",
    "KeyUp",
    "MouseDown",
    "MouseUp",
    "Move",
    "NearMiss",
    "Observation",
    "Pool",
    "Preference",
    "Press",
    "Probe",
    "Process",
    "Provider",
    "Scenario",
    "Scroll",
    "Selector",
    "Shell",
    "Snapshot",
    "SystemEvent",
    "Task",
    "Type",
    "Unavailable",
    "Uno",
    "UsageError",
    "VectorEnvironment",
    "Verdict",
    "Wait",
    "Window",
    "load_tasks",
    "make",
    "make_vec",
    "register_getter",
    "register_metric",
    "register_step",
]

# Searched on first use, the cheapest first, so that importing the package costs nothing.
_HOMES = """
core.errors core.observation core.actions core.desktop core.grade core.checkpoints core.story core.task core.selection
agents.base training.asynchronous training.curriculum env.environment env.making training.vector osworld.plugins
"""


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES.split():
            if name in (names := vars(import_module(f"{__name__}.{home}"))):
                return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)

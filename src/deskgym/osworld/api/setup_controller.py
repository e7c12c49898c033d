"""OSWorld's `SetupController`."""

import copy
import inspect
import logging
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from types import MethodType
from typing import Any

from deskgym.core.errors import DeskgymError, GuestError, HarnessError, nearest
from deskgym.osworld.api import folders
from deskgym.osworld.api.links import Link, Live, live_port
from deskgym.osworld.api.python_controller import Controller
from deskgym.osworld.api.tasks import Malformed
from deskgym.osworld.assets import Assets
from deskgym.osworld.checking import with_numbers
from deskgym.osworld.context import Context
from deskgym.osworld.parts import STEPS, Object
from deskgym.osworld.playing import run_step

logger = logging.getLogger("desktopenv.setup")
# Where OSWorld's order of parameters is not that of the step's own function.
_POSITIONS = dict.fromkeys(("execute", "command"), ("command", "stdout", "stderr", "shell", "until"))


@cache
def _method(kind: str) -> Callable[..., None]:
    def method(self: "SetupController", *values: Any, **parameters: Any) -> None:
        names = _POSITIONS.get(kind) or list(inspect.signature(STEPS[kind].function).parameters)[1:]
        if len(values) > len(names):
            raise TypeError(f"The step {kind} takes at most {len(names)} parameters.")
        given = dict(**dict(zip(names, values, strict=False)), **parameters)
        run_step(self.context, kind, with_numbers(STEPS[kind].function, given))

    method.__name__ = method.__qualname__ = f"_{kind}_setup"
    return method


class SetupController(Controller):
    """Each type of step is a method `_<type>_setup`. Adding or overriding one adds or replaces the step."""

    chromium_port, vlc_port = live_port("chromium_port"), live_port("vlc_port")
    http_server_setup_root = Live(lambda self: f"{self.http_server}/setup")

    def __init__(
        self,
        vm_ip: str | Link,
        server_port: int = 5000,
        chromium_port: int = 9222,
        vlc_port: int = 8080,
        cache_dir: str = "cache",
        client_password: str = "",
        screen_width: int = 1920,
        screen_height: int = 1080,
    ) -> None:
        super().__init__(vm_ip, server_port=server_port, chromium_port=chromium_port, vlc_port=vlc_port)
        self.client_password, self.screen_width, self.screen_height = client_password, screen_width, screen_height
        self.use_proxy = False
        self.reset_cache_dir(cache_dir)

    def reset_cache_dir(self, cache_dir: str) -> None:
        self.cache_dir = cache_dir
        self._context: Context | None = None
        self._named: Path | None = None

    @property
    def context(self) -> Context:
        """What built-in steps and getters work with. It lasts as long as the machine and the folder do."""
        folder = Path(self.cache_dir).absolute()
        if self._context is None or self._context.machine is not self.machine or self._named != folder:
            self._context, self._named = self._new_context(folder), folder
        return self._context

    def _new_context(self, folder: Path) -> Context:
        settings = self.client_password, (self.screen_width, self.screen_height)
        if isinstance(self.cache_dir, folders.EpisodeFolder):
            return Context(self.machine, folder, self.cache_dir.assets, *settings)
        assets = Assets(folder.name, folder.parent)
        if folders.is_cache(folder):
            return Context(self.machine, folders.view(folder, self.link.identity), assets, *settings)
        return folders.MarkingContext(self.machine, folder, assets, *settings)

    def __getattr__(self, name: str) -> Any:
        """The steps that were registered after this module was imported."""
        if name.endswith("_setup") and (kind := name[1:-6]) in STEPS:
            return MethodType(_method(kind), self)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def is_custom(self, kind: str) -> bool:
        """Whether a method of the user's does this step."""
        method = getattr(self, f"_{kind}_setup", None)
        return method is not None and not (kind in STEPS and getattr(method, "__func__", None) is _method(kind))

    def setup(self, config: Sequence[Object], use_proxy: bool = False) -> bool:
        self.use_proxy = use_proxy
        self.context.proxy |= use_proxy
        self.play(config, lenient=False)
        return True

    def play(self, config: Sequence[Object], *, lenient: bool) -> None:
        """Run the steps. If `lenient`, one that the desktop's state defeats does not stop the later ones."""
        for step in config:
            if not hasattr(self, f"_{step['type']}_setup"):
                raise Malformed(f"Unknown step {step['type']!r}.{nearest(step['type'], STEPS)}")
        for number, step in enumerate(config, start=1):
            place = f"Step {number} ({step['type']}) failed"
            try:
                getattr(self, f"_{step['type']}_setup")(**copy.deepcopy(step["parameters"]))
            except GuestError as error:
                if not lenient:
                    raise HarnessError(f"{place}: {error}") from error
                logger.warning("%s: %s", place, error)
            except DeskgymError as error:
                raise type(error)(f"{place}: {error}") from error
            except Exception as error:
                raise HarnessError(f"{place}: {type(error).__name__}: {error}") from error


for _kind in STEPS:  # On the class, so that `super()` finds them and programs can wrap them.
    setattr(SetupController, f"_{_kind}_setup", _method(_kind))

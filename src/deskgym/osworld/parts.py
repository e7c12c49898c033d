"""The three kinds of part that a task file names: steps, getters and metrics."""

import pkgutil
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from deskgym.core.errors import Unavailable
from deskgym.osworld.assets import Assets

Object = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Extra:
    """An optional part of the install, and a module that it brings."""

    name: str
    module: str

    def require(self, user: str) -> None:
        if find_spec(self.module) is None:
            raise Unavailable(f"{user} needs an extra: pip install 'deskgym[{self.name}]'")


@dataclass(frozen=True)
class Part:
    """`web` and `prepare` are given the step's parameters or the getter's object, before any desktop starts."""

    name: str
    function: Callable[..., Any]
    group: str = ""
    """The module in which OSWorld has it."""
    extra: Extra | None = None
    web: Callable[[Object], bool] | None = None
    """Whether the desktop must reach the internet."""
    prepare: Callable[[Assets, Object], object] | None = None
    """Fetches assets and checks accounts. Raises `Unavailable` to skip the task."""
    late: float = 0
    """For how many seconds the application may hold back a change to what the getter reads, with no sign of it."""


class Parts(Mapping[str, Part]):
    """The parts of one kind by name. Those of a package's modules are imported on first use."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._parts: dict[str, Part] = {}
        self._loaded = False
        self._lock = threading.RLock()

    def _all(self) -> dict[str, Part]:
        with self._lock:
            if not self._loaded:
                package = import_module(f"deskgym.osworld.{self.kind}s")
                for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                    import_module(module.name)
                self._loaded = True
        return self._parts

    def __getitem__(self, name: str) -> Part:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def replace(self, part: Part) -> None:
        """Add a user's part. It wins over a built-in one of the same name."""
        self._all()[part.name] = part

    def register(
        self,
        group: str = "",
        *,
        name: str = "",
        extra: Extra | None = None,
        web: Callable[[Object], bool] | None = None,
        prepare: Callable[[Assets, Object], object] | None = None,
        late: float = 0,
    ) -> Callable[[Function], Function]:
        """The decorator of a built-in part, which is named as its function unless `name` is given."""

        def decorate(function: Function) -> Function:
            part = Part(name or function.__name__, function, group, extra, web, prepare, late)
            self._parts[part.name] = part
            return function

        return decorate


STEPS, GETTERS, METRICS = Parts("step"), Parts("getter"), Parts("metric")

step = STEPS.register
"""`function(context, **parameters)`"""
getter = GETTERS.register
"""`function(context, **keys)` returns plain data, in which a file is its path. It must take unknown keys."""
metric = METRICS.register
"""`function(result[, expected], **options)` returns a `Verdict`."""

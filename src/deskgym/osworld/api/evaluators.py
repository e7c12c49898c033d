"""Metrics and getters with OSWorld's calling conventions, and the modules that hold them."""

import copy
import inspect
import sys
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from deskgym.osworld.checking import with_numbers
from deskgym.osworld.context import Context
from deskgym.osworld.evaluation import as_rules, verdict
from deskgym.osworld.parts import GETTERS, METRICS, Object, Parts

Function = Callable[..., Any]
_METRIC_GROUPS = "basic_os chrome docs general gimp libreoffice others pdf slides table thunderbird utils vlc vscode"


def _named(function: Function, name: str, module: str) -> Function:
    function.__name__ = function.__qualname__ = name
    function.__module__ = module
    return function


def _metric(name: str) -> Function:
    def metric(*values: Any, **options: Any) -> float:
        part = METRICS[name]
        signature = inspect.signature(part.function)
        # OSWorld also takes some options by position.
        places = sum(each.kind < each.VAR_POSITIONAL for each in signature.parameters.values())
        named = [each.name for each in signature.parameters.values() if each.kind == each.KEYWORD_ONLY]
        if 0 < len(values) - places <= len(named):
            values, options = values[:places], dict(**dict(zip(named, values[places:], strict=False)), **options)
        signature.bind(*values, **options)  # A wrong call is no score of 0.
        if part.extra:
            part.extra.require(f"The metric {name}")
        return float(verdict(part.function, [*values[:1], *map(as_rules, values[1:])], options).score)

    return metric


def _context(env: Any) -> Context:
    """That of a `DesktopEnv`, or one for anything that has `vm_ip`, `server_port` and `cache_dir`."""
    # Late, since the steps are slow to import and a program that only calls metrics needs none.
    from deskgym.osworld.api.links import PORTS
    from deskgym.osworld.api.python_controller import Controller
    from deskgym.osworld.api.setup_controller import SetupController

    folder = getattr(env, "cache_dir", "cache")
    if isinstance(own := getattr(env, "setup_controller", None), SetupController) and own.cache_dir == folder:
        return own.context
    if isinstance(controller := getattr(env, "controller", None), Controller) and not hasattr(env, "vm_ip"):
        return SetupController(controller.link, cache_dir=folder).context
    ports = {name: getattr(env, name) for name in PORTS if name != "vnc_port" and hasattr(env, name)}
    return SetupController(getattr(env, "vm_ip", ""), cache_dir=folder, **ports).context


def _getter(name: str) -> Function:
    def getter(env: Any, config: Object | None = None) -> Any:
        keys = {key: value for key, value in (config or {}).items() if key != "type"}
        function = GETTERS[name].function
        return function(_context(env), **with_numbers(function, copy.deepcopy(keys)))

    return getter


def infeasible() -> None:
    """Only a name: such a task is graded by the agent's last action."""


def get_unique_train_ids(initial_file: str | None) -> tuple[set[str], int]:
    from deskgym.osworld.metrics.documents import text

    return text.get_unique_train_ids(initial_file)


def compare_urls(url1: str | None, url2: str | None) -> bool:
    from deskgym.osworld.metrics.apps.chrome import normal_url

    return normal_url(url1) == normal_url(url2)


_NO_METRICS = {each.__name__: each for each in (infeasible, get_unique_train_ids, compare_urls)}
"""Functions that OSWorld has among its metrics, and that give no score."""


class Package:
    """`desktop_env.evaluators.metrics` or `.getters`. What a user sets on that module wins over a registered part."""

    def __init__(self, parts: Parts, prefix: str, wrap: Callable[[str], Function], groups: str) -> None:
        self.parts, self._prefix, self._groups = parts, prefix, groups.split()
        self._module = f"desktop_env.evaluators.{parts.kind}s"
        self._wrapped = cache(lambda name: _named(wrap(name), prefix + name, self._module))

    def find(self, name: str) -> Function | None:
        """The function that a task means by `name`."""
        own = vars(sys.modules[self._module]).get(self._prefix + name) if self._module in sys.modules else None
        return own if callable(own) else self._wrapped(name) if name in self.parts else None

    def registered(self, function: Function) -> str | None:
        """The name of the part that `function` stands for, unless it is a user's."""
        name = getattr(function, "__name__", "").removeprefix(self._prefix)
        return name if name in self.parts and function is self._wrapped(name) else None

    def is_custom(self, name: str) -> bool:
        return (function := self.find(name)) is not None and self.registered(function) != name

    def install(self) -> None:
        """Fill the module, which is being imported, and give it OSWorld's submodules."""
        package = sys.modules[self._module]
        self._fill(package, "")
        for group in self._groups:
            module = ModuleType(f"{self._module}.{group}")
            sys.modules[module.__name__] = module
            self._fill(module, group)
            setattr(package, group, module)

    def _fill(self, module: ModuleType, group: str) -> None:
        def names() -> list[str]:
            return [self._prefix + name for name, part in self.parts.items() if group in ("", part.group)]

        def attribute(name: str) -> object:
            if name == "__all__":
                return names()
            if name in _NO_METRICS and self.parts is METRICS:
                return _NO_METRICS[name]
            if name.startswith(self._prefix) and name[:2] != "__" and name.removeprefix(self._prefix) in self.parts:
                return self._wrapped(name.removeprefix(self._prefix))
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        vars(module).update(__getattr__=attribute, __dir__=lambda: [*vars(module), *names()])


metrics = Package(METRICS, "", _metric, _METRIC_GROUPS)
getters = Package(GETTERS, "get_", _getter, "calc chrome file general gimp impress info misc replay vlc vscode")

"""Fingerprints of what one seed makes of a task, which show whether a stored episode is still of that task.

A scenario consists of functions, so they are computed from the data that those functions can reach. Nothing is run:
a set-up step may act on the host. An object can name the data that counts with a method `fingerprinted(part)`.
"""

import dataclasses
import gzip
import inspect
import io
import os
import re
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from functools import lru_cache, partial
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Literal

import numpy as np
from PIL import Image

from deskgym.core.grade import Alternative, Check, NearMiss, Probe
from deskgym.core.sources import combined, is_installed, is_library, module_of
from deskgym.core.task import Scenario, Task
from deskgym.runs.records import Fingerprints

_PLAIN = (str, Number, date, time, timedelta, Enum, range)
_STAMPED_MEMBERS = ("docProps/core.xml", "meta.xml")
_PDF_STAMPS = re.compile(rb"/(CreationDate|ModDate) ?\([^)]*\)|/ID\s*\[[^\]]*\]")
_MAX_DEPTH = 60


def _without_stamps(data: bytes) -> str:
    """Hash a file's content. Libraries write the present time into the archives and documents that they make."""
    with suppress(zipfile.BadZipFile, RuntimeError, OSError, EOFError, ValueError, zlib.error):  # It is damaged.
        if data.startswith(b"PK\3\4"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                names = sorted(name for name in archive.namelist() if name not in _STAMPED_MEMBERS)
                return combined(*names, *(_without_stamps(archive.read(name)) for name in names))
        if data.startswith(b"\x1f\x8b"):
            return _without_stamps(gzip.decompress(data))
    return combined(_PDF_STAMPS.sub(b"", data) if data.startswith(b"%PDF") else data)


@lru_cache(maxsize=4096)
def _stored(file: Path, _stamp: tuple[int, int]) -> str:
    return combined(file.read_bytes())


def _of_file(file: Path) -> str:
    """Hash a file of the host by its content alone, so that a task can be moved."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK) or not (status := file.stat()).st_size:
        return ""
    return _stored(file, (status.st_mtime_ns, status.st_size))


def _is_users(module: str, own_package: str) -> bool:
    """Return whether a module's code belongs to the task, and not to deskgym or to another installed package."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if is_library(module) or not file:
        return False
    return module.partition(".")[0] == own_package or not is_installed(file)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _names(function: FunctionType) -> list[str]:
    """List the globals and attributes that a function's code names."""
    return sorted({name for code in _codes(function.__code__) for name in code.co_names if not name.startswith("__")})


def _files_named(function: FunctionType, values: list[object]) -> list[Path]:
    """List the files beside a function's module that it may open by one of these names when it is called."""
    texts = [value for value in values if isinstance(value, str) and len(value) < 256 and "\0" not in value]
    folders = [Path(function.__code__.co_filename).parent, *(value for value in values if isinstance(value, Path))]
    folders += [folders[0] / text for text in texts if os.path.isdir(folders[0] / text)]
    return [folder / text for folder in folders for text in texts if not os.path.isabs(text)]


def _unordered(hashes: Iterable[str]) -> str:
    return combined(*found) if (found := sorted(set(hashes) - {""})) else ""


class _Hasher:
    """Gives an empty hash for what holds no data, so that a new, unused attribute in the library changes nothing."""

    def __init__(self, part: Literal["content", "grading"], own_package: str) -> None:
        self._part, self._own_package = part, own_package
        self._ignored = (type, ModuleType, NearMiss, Alternative, *((Probe, Check) if part == "content" else ()))
        self._known: dict[int, tuple[object, str]] = {}
        """By id. The object is kept, so that its id is not used again."""
        self._depth = 0

    def of(self, value: object) -> str:
        if value is None or isinstance(value, self._ignored) or self._depth > _MAX_DEPTH:
            return ""
        if isinstance(value, _PLAIN):
            return combined(repr(value))
        if id(value) not in self._known:
            self._known[id(value)] = value, ""  # This ends a cycle.
            self._depth += 1
            self._known[id(value)] = value, self._of_compound(value)
            self._depth -= 1
        return self._known[id(value)][1]

    def _of_all(self, values: Iterable[object]) -> str:
        return combined(*hashes) if (hashes := list(filter(None, map(self.of, values)))) else ""

    def _of_compound(self, value: object) -> str:
        match value:
            case bytes() | bytearray():
                return _without_stamps(bytes(value))
            case Path():
                return _of_file(value)
            case re.Pattern():
                return self.of(value.pattern)
            case Image.Image() | np.ndarray():
                return combined(value.tobytes())
            case io.BytesIO() | io.StringIO():
                return "" if value.closed else self.of(value.getvalue())
            case dict():
                return _unordered(combined(self.of(key), self.of(item)) for key, item in list(value.items()))
            case set() | frozenset():
                return _unordered(map(self.of, list(value)))
            case list() | tuple() | deque():
                return combined(*map(self.of, list(value))) if value else ""
            case partial():
                return self.of([value.func, value.args, value.keywords])
            case FunctionType():
                return self._of_function(value)
            case MethodType():
                return self._of_method(value.__func__, value.__self__)
        return self._of_object(value)

    def _of_function(self, function: FunctionType) -> str:
        values: list[object] = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has not been set.
                values.append(cell.cell_contents)
        if _is_users(function.__module__, self._own_package):
            names, codes = _names(function), _codes(function.__code__)
            values += [function.__globals__.get(name) for name in names]
            for module in [value for value in values if isinstance(value, ModuleType)]:
                if _is_users(module.__name__, self._own_package):
                    values += [vars(module).get(name) for name in names]
            constants = {item for code in codes for item in code.co_consts if item is not function.__doc__}
            values += [constants, set(_files_named(function, [*values, *constants]))]
        return self._of_all(values)

    def _of_method(self, function: object, owner: object) -> str:
        """Count also the other methods that it calls."""
        functions: list[Any] = [function]
        for current in functions:
            named = _names(current) if isinstance(current, FunctionType) else ()
            found = (inspect.getattr_static(type(owner), name, None) for name in named)
            functions += [method for method in found if isinstance(method, FunctionType) and method not in functions]
        return self._of_all([owner, *functions])

    def _of_object(self, value: Any) -> str:
        kind = type(value)
        if hasattr(kind, "fingerprinted"):
            return self.of(value.fingerprinted(self._part))
        if dataclasses.is_dataclass(kind):
            fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(kind)}
            return self.of({name: item for name, item in fields.items() if item is not False and self.of(item)})
        if is_library(kind.__module__) or _is_users(kind.__module__, self._own_package):
            return self._of_all(item for item in list(getattr(value, "__dict__", {}).values()) if item is not False)
        if isinstance(views := inspect.getattr_static(value, "view_functions", None), Mapping):
            return self._of_all(views.values())  # It is a Flask application.
        return ""


def fingerprints(task: Task, scenario: Scenario) -> Fingerprints:
    """Return the fingerprints of a scenario that has just been built, and has not been set up."""
    own_package = module_of(task.build).partition(".")[0]
    content = {
        "start": [scenario.instruction, scenario.clock, task.image, task.initial_state and Path(task.initial_state)],
        "set-up": [scenario.setup, scenario.services],
        "story": [[event.fire for event in scenario.events], [fact.answer for fact in scenario.facts]],
    }
    grading = {
        "limits": [task.version, task.max_steps, scenario.feasible],
        "checks": [scenario.checks, scenario.combine, scenario.hazards, scenario.preferences],
        "story": [scenario.events, scenario.facts, scenario.breakpoints],
    }
    return Fingerprints(
        content=_Hasher("content", own_package).of(content)[:16],
        grading=_Hasher("grading", own_package).of(grading)[:16],
    )

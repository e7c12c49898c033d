"""Fingerprints of the data that one seed makes of a task.

A task's digest changes with any of its code. These add what it cannot tell: that a file of data has changed, and
whether a change reaches what the agent met or only the grading.

A scenario consists of functions, so they are hashes of the data that those functions can reach. No set-up step is run.
An object can name the data that counts with a method `_fingerprinted(part)`.
"""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Literal

from deskgym.core.grade import Alternative, Check, NearMiss, Probe
from deskgym.core.sources import combined, is_library, is_users, module_of
from deskgym.core.task import Scenario, Task
from deskgym.runs.records import Fingerprints

_PLAIN = (str, Number, date, time, timedelta, Enum, range, re.Pattern)
_STAMPED_MEMBERS = ("docProps/core.xml", "meta.xml")
_PDF_STAMPS = re.compile(rb"/(CreationDate|ModDate) ?\([^)]*\)|/ID\s*\[[^\]]*\]")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_MAX_DEPTH = 60


def _without_stamps(data: bytes) -> str:
    """Hash a file's content. Libraries write the present time into the archives and documents that they make."""
    if data.startswith(b"PK\3\4"):
        # A task's archive may be damaged or locked on purpose, and is then hashed as it is.
        with suppress(*_UNREADABLE), zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = sorted(name for name in archive.namelist() if name not in _STAMPED_MEMBERS)
            return combined(*names, *(_without_stamps(archive.read(name)) for name in names))
    return combined(_PDF_STAMPS.sub(b"", data) if data.startswith(b"%PDF") else data)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _named_by(function: FunctionType, enclosed: list[object]) -> list[object]:
    """List what a function's code names: variables of modules, constants, and files that it may open by those."""
    codes = list(_codes(function.__code__))
    names = sorted({name for code in codes for name in code.co_names if not name.startswith("__")})
    values = [function.__globals__.get(name) for name in names]
    modules = [value for value in values if isinstance(value, ModuleType) and is_users(value.__name__)]
    values += [vars(module).get(name) for module in modules for name in names]
    constants = {item for code in codes for item in code.co_consts if item is not function.__doc__}
    known = [*enclosed, *values, *constants]
    texts = [text for text in known if isinstance(text, str) and text and not os.path.isabs(text)]
    folders = [Path(function.__code__.co_filename).parent, *(path for path in known if isinstance(path, Path))]
    folders += [folders[0] / text for text in texts if os.path.isdir(folders[0] / text)]
    return [names, values, constants, {folder / text for folder in folders for text in texts}]


class _Hasher:
    """What holds no data has an empty hash, so that a new and unused attribute in the library changes nothing."""

    def __init__(self, part: Literal["content", "grading"], package: str) -> None:
        self._part, self._package = part, package
        self._ignored = (type, ModuleType, NearMiss, Alternative, *((Probe, Check) if part == "content" else ()))
        self._known: dict[int, tuple[object, str]] = {}
        """By id. The object is kept, so that its id is not used again."""

    def of(self, value: object, depth: int = 0) -> str:
        if value is None or isinstance(value, self._ignored) or depth > _MAX_DEPTH:
            return ""
        if isinstance(value, _PLAIN):
            return combined(repr(value))
        if isinstance(value, bytes):
            return _without_stamps(value)
        if isinstance(value, Path):  # Only its content counts, so that a task can be moved.
            return combined(value.read_bytes()) if os.path.isfile(value) and os.access(value, os.R_OK) else ""
        if id(value) not in self._known:
            self._known[id(value)] = value, ""  # This ends a cycle.
            hashes = list(filter(None, (self.of(part, depth + 1) for part in self._parts(value))))
            hashes = sorted(hashes) if isinstance(value, set | frozenset | dict) else hashes
            self._known[id(value)] = value, combined(*hashes) if hashes else ""
        return self._known[id(value)][1]

    def _is_tasks(self, module: str) -> bool:
        return is_users(module) or (module.partition(".")[0] == self._package and not is_library(module))

    def _parts(self, value: object) -> list[object]:
        match value:
            case dict():
                return list(value.items())
            case list() | tuple() | set() | frozenset():
                return list(value)
            case partial():
                return [value.func, value.args, value.keywords]
            case MethodType():
                return [value.__func__, value.__self__]
            case FunctionType():
                enclosed: list[object] = [*(value.__defaults__ or ()), value.__kwdefaults__]
                for cell in value.__closure__ or ():
                    with suppress(ValueError):  # The variable has not been set.
                        enclosed.append(cell.cell_contents)
                return enclosed + (_named_by(value, enclosed) if self._is_tasks(value.__module__ or "") else [])
        kind = type(value)
        if chosen := getattr(kind, "_fingerprinted", None):
            return [chosen(value, self._part)]
        if is_library(kind.__module__) or self._is_tasks(kind.__module__):
            names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
            return [item for name in names if (item := getattr(value, name, None)) is not False]
        if hasattr(kind, "tobytes"):  # It is a picture or an array.
            return [kind.tobytes(value)]
        views = vars(value).get("view_functions") if hasattr(kind, "wsgi_app") else None  # It is a Flask application.
        return list(views.values()) if isinstance(views, Mapping) else []


def fingerprints(task: Task, scenario: Scenario) -> Fingerprints:
    """Return the fingerprints of a scenario that has just been built, and has not been set up."""
    package = module_of(task.build).partition(".")[0]
    content = [
        [scenario.instruction, scenario.clock, task.image, task.initial_state and Path(task.initial_state)],
        [scenario.setup, scenario.services],
        [[event.fire for event in scenario.events], [fact.answer for fact in scenario.facts]],
    ]
    grading = [
        [task.version, task.max_steps, scenario.feasible],
        [scenario.checks, scenario.combine, scenario.hazards, scenario.preferences],
        [scenario.events, scenario.facts, scenario.breakpoints],
    ]
    return Fingerprints(
        content=_Hasher("content", package).of(content)[:16], grading=_Hasher("grading", package).of(grading)[:16]
    )


def is_built_in(task: Task) -> bool:
    """Return whether it is one of deskgym's own tasks, whose data follows from their code and the seed alone."""
    return module_of(task.build).startswith("deskgym.suite.")


def are_repeatable(earlier: Fingerprints, task: Task, seed: int) -> bool:
    """Return whether building the task again gives the same. A task that writes a log or draws a token does not."""
    return is_built_in(task) or fingerprints(task, task.scenario(seed)) == earlier

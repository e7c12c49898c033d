"""Files from the desktop, from the task's assets and from earlier steps."""

import os
import posixpath
from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from deskgym.core.errors import BadResult
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask, Reference, plain_name
from deskgym.osworld.parts import Object, getter

T = TypeVar("T")
Names = str | list[str]


def _pairs(path: Names, dest: Names, multi: object) -> list[tuple[str, str]]:
    if multi and isinstance(path, list) and isinstance(dest, list):
        return [(source, plain_name(name)) for source, name in zip(path, dest, strict=False)]
    if not multi and isinstance(path, str) and isinstance(dest, str):
        return [(path, plain_name(dest))]
    raise BadTask("`path` and `dest` must be lists with `multi`, and strings without it.")


def _given(files: list[T], gives: Sequence[int]) -> T | list[T]:
    chosen = [file for index, file in enumerate(files) if index in gives]
    return chosen[0] if len(chosen) == 1 else chosen


def base_name(path: str) -> str:
    """Of a path on any system."""
    return posixpath.basename(path.replace("\\", "/"))


def copy(context: Context, path: str, dest: str) -> str | None:
    """Bring a file from the desktop to the host."""
    return context.save(dest, context.machine.read_file(path))


def _check(_: Assets, config: Object) -> None:
    _pairs(config["path"], config["dest"], config.get("multi"))


@getter("file", prepare=_check)
def vm_file(
    context: Context,
    *,
    path: str | list[str],
    dest: str | list[str],
    multi: object = False,
    gives: Sequence[int] = (0,),
    time_suffix: object = False,
    time_format: str = "%Y%m%d_%H%M%S",
    **_: object,
) -> str | list[str | None] | None:
    """Every file is fetched, given or not: metrics look for the others beside the first."""
    if time_suffix and isinstance(dest, str):
        stem, extension = os.path.splitext(dest)
        dest = f"{stem}_{datetime.now().strftime(time_format)}{extension}"
    return _given([copy(context, *pair) for pair in _pairs(path, dest, multi)], gives)


def _fetch(assets: Assets, config: Object) -> None:
    for url, name in _pairs(config["path"], config["dest"], config.get("multi")):
        assets.fetch(url, name)


@getter("file", prepare=_fetch)
def cloud_file(
    context: Context,
    *,
    path: str | list[str],
    dest: str | list[str],
    multi: object = False,
    gives: Sequence[int] = (0,),
    **_: object,
) -> Reference | list[Reference]:
    pairs = _pairs(path, dest, multi)
    return _given([context.reference(name, context.assets.fetch(url, name)) for url, name in pairs], gives)


@getter("file")
def cache_file(context: Context, *, path: str, **_: object) -> str:
    file = context.folder / plain_name(path)
    if not file.is_file():
        raise BadResult(f"No step left the file {path}.")
    return str(file)

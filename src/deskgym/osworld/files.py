"""Files as metrics get them, and whose fault it is if one cannot be read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from deskgym.core.errors import BadResult, HarnessError
from deskgym.grading.readers import parsing

T = TypeVar("T")
File = str | Path | None
"""A path on the host, or None if the desktop had no such file."""
MAX_TEXT_BYTES = 16 << 20
MAX_NAME_BYTES = 200
_FOLDER: ContextVar[Path | None] = ContextVar("folder", default=None)


class Reference(str):
    """The path of a file that comes with the task, as opposed to one from the desktop."""


class BadTask(HarnessError):
    """The task's own rules, options or reference are unusable, so there can be no score."""


@contextmanager
def blaming(file: File, kind: str = "file") -> Iterator[None]:
    """Any failure in the block is laid to the file: a `BadResult`, or for a reference `BadTask`."""
    try:
        with parsing(kind):
            yield
    except BadResult as bad:
        if isinstance(file, Reference):
            raise BadTask(f"The reference {Path(file).name} cannot be used. {bad}") from bad
        raise


@contextmanager
def reading(file: File, kind: str = "file") -> Iterator[bytes]:
    """The file's bytes, under `blaming`. A file that is there and cannot be read is the host's fault."""
    try:
        data = Path(file).read_bytes() if file is not None and os.path.isfile(Path(file)) else None
    except OSError as error:
        raise HarnessError(f"The host cannot read {file}: {error}") from error
    with blaming(file, kind):
        if data is None:
            raise BadResult(f"There is no {f'file {Path(file).name}' if file else 'such file on the desktop'}.")
        yield data


def load(file: File, reader: Callable[[bytes], T], kind: str = "file") -> T:
    """What `reader` makes of the file."""
    with reading(file, kind) as data:
        return reader(data)


def limited(data: bytes, most: int = MAX_TEXT_BYTES) -> bytes:
    """A text, unless it is so large that its parsed form could fill the host's memory."""
    if len(data) > most:
        raise BadResult(f"The file has more than {most >> 20} MiB.")
    return data


def beside(file: str | Path, path: str | Path) -> str:
    """`path`, which is relative to the folder of `file` or absolute, with the same origin as `file`."""
    return (Reference if isinstance(file, Reference) else str)(Path(file).parent / path)


def is_name(name: object) -> bool:
    """Whether it names one file or folder, and is no path."""
    if not isinstance(name, str) or len(name.encode(errors="replace")) > MAX_NAME_BYTES:
        return False
    return name not in ("", ".", "..") and not set(name) & set("/\\\0")


def plain_name(name: str) -> str:
    """A task's name for a file, which must stay inside the task's folder."""
    path = Path(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
        raise BadTask(f"The file name {name!r} leads outside the task's folder.")
    return name


@contextmanager
def grading_in(folder: Path) -> Iterator[None]:
    """Metrics in the block get their arguments from a task or a desktop, and `folder` is that task's."""
    token = _FOLDER.set(folder.resolve())
    try:
        yield
    finally:
        _FOLDER.reset(token)


def confined(path: Path) -> Path:
    """While a task is graded, `path` is taken from its folder and must stay inside. A program may name any."""
    if (folder := _FOLDER.get()) is None:
        return path
    if not (resolved := (folder / path).resolve()).is_relative_to(folder):
        raise BadTask(f"The path {str(path)!r:.200} leads outside the task's folder.")
    return resolved

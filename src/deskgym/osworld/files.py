"""Files as metrics get them, and whose fault it is if one cannot be read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from deskgym.core.errors import BadResult, HarnessError
from deskgym.grading.readers import parsing

T = TypeVar("T")
File = str | Path | None
"""A path on the host, or None if the desktop had no such file."""


class Reference(str):
    """The path of a file that comes with the task, as opposed to one from the desktop."""


class BadTask(HarnessError):
    """The task's own rules, options or reference are unusable, so there can be no score."""


@contextmanager
def reading(file: File, kind: str = "file") -> Iterator[bytes]:
    """The file's bytes. Any failure in the block is laid to the file: a `BadResult`, or for a reference `BadTask`."""
    try:
        if file is None or not Path(file).is_file():
            raise BadResult(f"There is no {f'file {Path(file).name}' if file else 'such file on the desktop'}.")
        data = Path(file).read_bytes()
        with parsing(kind):
            yield data
    except BadResult as bad:
        if isinstance(file, Reference):
            raise BadTask(f"The reference {Path(file).name} cannot be used. {bad}") from bad
        raise


def load(file: File, reader: Callable[[bytes], T], kind: str = "file") -> T:
    """What `reader` makes of the file."""
    with reading(file, kind) as data:
        return reader(data)


def beside(file: str | Path, path: str | Path) -> str:
    """`path`, which is relative to the folder of `file` or absolute, with the same origin as `file`."""
    return (Reference if isinstance(file, Reference) else str)(Path(file).parent / path)


def plain_name(name: str) -> str:
    """A task's name for a file, which must stay inside the task's folder."""
    path = Path(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
        raise BadTask(f"The file name {name!r} leads outside the task's folder.")
    return name

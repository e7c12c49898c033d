"""The form of the cases in `cases_*.py`: inputs for a metric, and the score that they must get."""

from collections.abc import Callable
from dataclasses import dataclass, field

from deskgym.osworld.files import Reference


@dataclass(frozen=True)
class Doc:
    """A file. `content` is bytes, text, or a function that returns bytes. `beside` are files to put next to it."""

    name: str
    content: bytes | str | Callable[[], bytes]
    beside: tuple["Doc", ...] = ()

    def write(self, folder):
        for other in self.beside:
            other.write(folder)
        data = self.content() if callable(self.content) else self.content
        (path := folder / self.name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return str(path)


@dataclass(frozen=True)
class Case:
    """`arguments` are JSON values, `Doc`s or lists of `Doc`s. Files after the first argument are references."""

    metric: str
    about: str
    score: float | None
    """None if the task is at fault, so that there is an error and no score."""
    arguments: tuple
    options: dict = field(default_factory=dict)
    corrected: float | None = None
    """If it is not `score`."""
    peer: bool = True
    """Whether desktop-env 1.0.2 gives `score` too. Where that is 0 it may raise instead."""

    def values(self, folder):
        def place(value, side):
            if isinstance(value, Doc):
                return (Reference if side else str)(value.write(folder / str(side)))
            return [place(item, side) for item in value] if isinstance(value, list) else value

        return [place(value, side) for side, value in enumerate(self.arguments)]

"""For documents that libraries read bit by bit, long after they were opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deskgym.core.errors import BadResult
from deskgym.grading.readers import parsing
from deskgym.osworld.files import BadTask, File, Reference


@contextmanager
def blaming(file: File, kind: str) -> Iterator[None]:
    """As `files.reading`, for a file that is loaded already."""
    try:
        with parsing(kind):
            yield
    except BadResult as bad:
        if isinstance(file, Reference):
            raise BadTask(f"The reference {Path(file).name} cannot be used. {bad}") from bad
        raise

"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from deskgym.core.errors import UsageError


@contextmanager
def needing(what: str, install: str) -> Iterator[None]:
    """Around the imports of an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(f"{what} needs {error.name}: pip install {install}.") from None

"""What all readers share. It imports no library, so that a confined reader starts quickly."""

from collections.abc import Iterator
from contextlib import contextmanager

from deskgym.core.errors import BadResult, HarnessError, Unavailable

MAX_PIXELS = 64_000_000


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Wrap only a library's work on the agent's bytes: parsers raise anything at all on damaged input."""
    try:
        yield
    except (BadResult, HarnessError, Unavailable, ImportError):
        raise
    except Exception as error:
        raise BadResult(f"The file is not a readable {kind}: {type(error).__name__}: {error}") from error


def at_most(limit: int, data: bytes) -> bytes:
    """The data, unless it has more than `limit` bytes."""
    if len(data) > limit:
        raise BadResult(f"The file is larger than {f'{limit >> 20} MiB' if limit >> 20 else f'{limit >> 10} KiB'}.")
    return data

"""Marks a folder as in use for as long as some process lives, so that cleaning up can tell."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path


def hold(folder: Path) -> int:
    """Returns a descriptor. The mark lasts until all copies of it are closed."""
    import fcntl  # Absent on Windows, where the package must still import.

    descriptor = os.open(folder, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def unused(folders: Iterable[Path]) -> Iterator[Path]:
    """Those that nobody holds. Nobody can take one until the next is asked for."""
    import fcntl

    for folder in folders:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            continue  # Its owner has just removed it.
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        else:
            yield folder
        finally:
            os.close(descriptor)
